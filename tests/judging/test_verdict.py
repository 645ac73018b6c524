import numpy as np
import pytest
from scipy.special import expit

from lacre.judging.metrics import METRICS, metrics_for
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.judging.verdict import ChampionComparison, Evidence, judge
from lacre.study.sections.gate import Gate

RNG = np.random.default_rng(0)
X = RNG.normal(size=600)
TRUTH = (RNG.random(600) < expit(2 * X)).astype(int)


def model(logit, truth=TRUTH):
    return Scored(truth, np.column_stack([expit(-logit), expit(logit)]), 0.5)


GOOD, FLAT = model(2 * X), model(0 * X)
WEAK, WRONG = model(X + RNG.normal(size=600)), model(-X)
AUC = estimates(GOOD, [METRICS["roc_auc"]])["roc_auc"]


def outcome(scored=GOOD, promotion="better", gate=None, metric="log_loss", baseline=FLAT, **more):
    found = estimates(scored, metrics_for("binary"))
    evidence = Evidence(METRICS[metric], scored, found, baseline, **more)
    return judge(evidence, Gate(**(gate or {})), promotion).outcome


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, "promoted"),
        ({"metric": "mcc"}, "promoted"),
        ({"scored": FLAT}, "held"),
        ({"scored": WRONG}, "rejected"),
        ({"baseline_won": True}, "held"),
        ({"in_sample": True}, "held"),
        ({"leaks": ("votes",)}, "held"),
        ({"promotion": "never"}, "held"),
        ({"gate": {"at_least": {"roc_auc": AUC.value - 0.001}}}, "promoted"),
        ({"gate": {"at_least": {"roc_auc": AUC.value + 0.001}}}, "held"),
        ({"gate": {"at_least": {"roc_auc": AUC.high + 0.001}}}, "rejected"),
        ({"gate": {"at_most": {"log_loss": 0.1}}}, "rejected"),
        ({"contest": ChampionComparison(1, GOOD, WEAK)}, "promoted"),
        ({"contest": ChampionComparison(1, GOOD, GOOD)}, "held"),
        ({"contest": ChampionComparison(1, GOOD, GOOD), "promotion": "not_worse"}, "promoted"),
        ({"contest": ChampionComparison(1, WEAK, GOOD), "promotion": "not_worse"}, "held"),
        ({"contest": ChampionComparison(1, obstacle="no rows"), "promotion": "not_worse"}, "held"),
    ],
)
def test_the_verdict_follows_the_evidence(case, expected):
    assert outcome(**case) == expected


@pytest.mark.parametrize("metric", ["log_loss", "average_precision"])
def test_noise_is_rarely_promoted_even_when_the_event_rate_has_fallen(metric):
    """The noise guesses a rate nearer the new one than the baseline does, by no merit."""
    rng, promoted = np.random.default_rng(1), 0
    for _ in range(100):
        truth = rng.permutation(np.arange(500) < 20).astype(int)
        noise, baseline = model(rng.normal(-3, 0.3, 500), truth), model(np.full(500, -1.5), truth)
        evidence = Evidence(METRICS[metric], noise, {}, baseline)
        promoted += judge(evidence, Gate(), "better").outcome == "promoted"
    assert promoted <= 10
