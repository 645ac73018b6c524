from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from support.tasks import BINARY, REGRESSION

from lacre.judging.challenge import Anchor, ChampionComparison, level_after, wear_of
from lacre.judging.metrics import METRICS, metrics_for
from lacre.judging.result import Finding
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.judging.verdict import Evidence, judge
from lacre.model.ranking import Competition
from lacre.study.sections.gate import Gate

RNG = np.random.default_rng(0)
X = RNG.normal(size=600)
TRUTH = (RNG.random(600) < expit(2 * X)).astype(int)


def model(logit, truth=TRUTH):
    return Scored(BINARY, truth, np.column_stack([expit(-logit), expit(logit)]), 0.5)


GOOD, FLAT = model(2 * X), model(0 * X)
WEAK, WRONG = model(X + RNG.normal(size=600)), model(-X)
AUC = estimates(GOOD, [METRICS["roc_auc"]])["roc_auc"]


def verdict(scored=GOOD, promotion="better", gate=None, metric="log_loss", baseline=FLAT, **more):
    found = estimates(scored, metrics_for(scored.task))
    evidence = Evidence(METRICS[metric], scored, found, baseline, **more)
    return judge(evidence, Gate(**(gate or {})), promotion)


def outcome(*given, **keys):
    return verdict(*given, **keys).outcome


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, "promoted"),
        ({"metric": "mcc"}, "promoted"),
        ({"scored": FLAT}, "held"),
        ({"scored": WRONG}, "rejected"),
        ({"baseline_won": True}, "held"),
        ({"in_sample": True}, "held"),
        ({"holding": (Finding(code="target_leak", message="", remedy=""),)}, "held"),
        ({"scored": WEAK, "rules": {"persistence": GOOD}, "metric": "roc_auc"}, "held"),
        ({"rules": {"persistence": WEAK}}, "promoted"),
        ({"rules": {"persistence": GOOD}}, "held"),
        ({"rules": {"persistence": WEAK, "seasonal_naive": GOOD}}, "held"),
        ({"contest": ChampionComparison(1, WEAK, GOOD, flaw="a leak")}, "promoted"),
        ({"contest": ChampionComparison(1, obstacle="no such column", flaw="a leak")}, "promoted"),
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


def test_all_challenges_on_the_same_rows_share_a_risk_under_8_in_100():
    assert level_after(0) == 0.05
    assert sum(level_after(earlier) for earlier in range(10_000)) < 0.08


def test_an_earlier_challenge_counts_less_once_most_rows_are_new():
    today = np.arange(100)
    assert wear_of(today, [np.arange(60), np.arange(75, 500), np.arange(200, 300)]) == 1.5


def test_a_narrow_lead_wins_a_first_challenge_but_not_a_tenth():
    noise = np.random.default_rng(2).normal(size=600)

    def outcomes(wear):
        rivals = (model(2 * X + size * noise) for size in np.linspace(0.05, 2, 30))
        return [outcome(contest=ChampionComparison(1, GOOD, each, wear=wear)) for each in rivals]

    first, tenth = outcomes(0), outcomes(9)
    assert first.count("promoted") > tenth.count("promoted") > 0


@pytest.mark.parametrize(("margin", "expected"), [(0.0, "held"), (0.2, "promoted")])
def test_not_worse_is_measured_from_the_anchor(margin, expected):
    slightly = model(1.7 * X)
    assert METRICS["log_loss"].value(slightly) > METRICS["log_loss"].value(GOOD)
    contest = ChampionComparison(
        2, slightly, slightly, anchor=Anchor(1, slightly, GOOD, FLAT, margin)
    )
    assert outcome(slightly, "not_worse", contest=contest) == expected


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [([0.0] * 9, "promoted"), ([0.08] * 9, "held"), ([0.0] * 8 + [5.0], "promoted")],
    ids=["equals", "a slide", "one failure"],
)
def test_not_worse_holds_a_lucky_challenger_when_those_before_it_fell_short(earlier, expected):
    anchor = Anchor(1, GOOD, GOOD, FLAT, Gate().margin, tuple(earlier))
    contest = ChampionComparison(2, GOOD, GOOD, anchor=anchor)
    assert outcome(promotion="not_worse", contest=contest) == expected


def test_the_scores_of_a_comparison_come_in_the_order_of_its_sentence():
    good, weak, flat, wrong = (log_loss(TRUTH, m.predicted) for m in (GOOD, WEAK, FLAT, WRONG))
    lost = verdict(WEAK, contest=ChampionComparison(1, WEAK, GOOD)).reasons[0]
    assert (
        f"champion is better than the model (version 1; log loss {good:.3f} against {weak:.3f}"
        in lost
    )
    rejected = verdict(WRONG).reasons[0]
    assert f"baseline is better than the model (log loss {flat:.3f} against {wrong:.3f}" in rejected


def test_a_bound_is_said_to_be_met_only_if_the_whole_interval_meets_it():
    def said(bound):
        return verdict(gate={"at_least": {"roc_auc": bound}}).reasons[0]

    assert "meets" in said(AUC.low - 0.001)
    assert "meets" not in said(AUC.low + 0.001)
    assert f"from {AUC.low:.3f} to {AUC.high:.3f}" in said(AUC.low + 0.001)


def test_a_better_log_loss_does_not_promote_a_list_that_persistence_beats():
    rivals = Competition(np.zeros(600, int), np.full(600, 30.0), np.arange(600))
    incumbent = (TRUTH == 1) & (TRUTH.cumsum() <= 30)
    ours, theirs = (replace(m, competition=rivals) for m in (WEAK, model(3.0 * incumbent - 1)))
    assert outcome(WEAK, rules={"persistence": replace(theirs, competition=None)}) == "promoted"
    found = verdict(ours, rules={"persistence": theirs})
    hits = TRUTH[np.argsort(-WEAK.predicted[:, 1])[:30]].mean()
    assert found.outcome == "held"
    assert f"{hits:.1%} of the selected rows were right, against 100" in found.reasons[0]


def noise(rows, task, spread):
    rng = np.random.default_rng(rows)
    guess = spread * rng.normal(size=rows)
    if task is BINARY:
        return model(guess, np.arange(rows) % 2)
    return Scored(task, rng.normal(size=rows), guess)


@pytest.mark.parametrize("task", [BINARY, REGRESSION], ids=["classes", "values"])
@pytest.mark.parametrize("spread", [0, 0.01])
@pytest.mark.parametrize(("rows", "words"), [(50, "too few rows"), (4000, "are enough rows")])
def test_too_few_rows_are_told_from_no_signal(task, spread, rows, words):
    ours, flat = noise(rows, task, spread), noise(rows, task, 0)
    keys = {"baseline": flat, "metric": "log_loss" if task is BINARY else "rmse"}
    assert words in " ".join(verdict(ours, **keys).reasons)
    assert words in " ".join(verdict(flat, baseline_won=True, runner_up=ours, **keys).reasons)


def test_a_signal_that_the_metric_hides_is_not_called_absent():
    assert "do follow the target" in " ".join(verdict(model(2 * X + 4)).reasons)
