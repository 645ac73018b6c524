import numpy as np
import pytest
from sklearn import metrics as sk
from support.tasks import BINARY, REGRESSION

from lacre.judging.metrics import METRICS
from lacre.judging.scored import Scored
from lacre.study.sections.models import ThresholdAim
from lacre.training.blending import fit_mixture
from lacre.training.thresholds import choose_threshold

RNG = np.random.default_rng(0)
SCORE = RNG.beta(1, 4, 500).round(2)
TRUTH = (RNG.random(500) < SCORE).astype(int)
EVERY = [cut <= SCORE for cut in np.unique(SCORE)]


def flagged(wanted, metric="log_loss"):
    scored = Scored(BINARY, TRUTH, np.column_stack([1 - SCORE, SCORE]), 0.5)
    return choose_threshold(wanted, METRICS[metric], scored) <= SCORE


def test_the_default_is_a_half_unless_the_metric_is_computed_from_labels():
    assert (flagged(None) == (SCORE >= 0.5)).all()
    assert sk.f1_score(TRUTH, flagged(None, "f1")) == max(
        sk.f1_score(TRUTH, each) for each in EVERY
    )


def test_a_named_metric_is_maximised():
    best = max(sk.matthews_corrcoef(TRUTH, each) for each in EVERY)
    assert sk.matthews_corrcoef(TRUTH, flagged("mcc")) == pytest.approx(best)


def test_min_recall_flags_the_fewest_rows_that_reach_it():
    fewest = min(each.sum() for each in EVERY if sk.recall_score(TRUTH, each) >= 0.7)
    assert flagged(ThresholdAim(min_recall=0.7)).sum() == fewest


def test_min_precision_catches_the_most_events_that_it_allows():
    most = max(TRUTH[each].sum() for each in EVERY if TRUTH[each].mean() >= 0.4)
    chosen = flagged(ThresholdAim(min_precision=0.4))
    assert TRUTH[chosen].sum() == most
    assert TRUTH[chosen].mean() >= 0.4


def test_costs_are_minimised():
    def cost(each):
        return (each & (TRUTH == 0)).sum() + 9 * (~each & (TRUTH == 1)).sum()

    assert cost(flagged(ThresholdAim(cost_fp=1, cost_fn=9))) == min(map(cost, EVERY))


def test_a_blend_weights_opposite_errors_to_cancel_and_ignores_noise():
    truth, error = RNG.normal(size=(2, 2000))
    members = {"over": truth + error, "under": truth - 4 * error, "noise": RNG.normal(9, 1, 2000)}
    assert fit_mixture(REGRESSION, members, truth, None).weights == pytest.approx(
        {"over": 0.8, "under": 0.2}
    )


def test_calibration_undoes_overconfidence():
    logit = RNG.normal(size=5000)
    truth = (RNG.random(5000) < 1 / (1 + np.exp(-logit))).astype(int)
    bold = 1 / (1 + np.exp(-2 * logit))
    mixture = fit_mixture(BINARY, {"bold": np.column_stack([1 - bold, bold])}, truth, None)
    assert mixture.sharpness == pytest.approx(0.5, abs=0.06)
