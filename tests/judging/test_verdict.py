import numpy as np
import pytest
from scipy.special import expit
from support.tasks import BINARY

from lacre.judging.challenge import Anchor, ChampionComparison, level_after, wear_of
from lacre.judging.metrics import METRICS, metrics_for
from lacre.judging.result import Finding
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.judging.verdict import Evidence, judge
from lacre.study.sections.gate import Gate

RNG = np.random.default_rng(0)
X = RNG.normal(size=600)
TRUTH = (RNG.random(600) < expit(2 * X)).astype(int)


def model(logit, truth=TRUTH):
    return Scored(BINARY, truth, np.column_stack([expit(-logit), expit(logit)]), 0.5)


GOOD, FLAT = model(2 * X), model(0 * X)
WEAK, WRONG = model(X + RNG.normal(size=600)), model(-X)
AUC = estimates(GOOD, [METRICS["roc_auc"]])["roc_auc"]


def outcome(scored=GOOD, promotion="better", gate=None, metric="log_loss", baseline=FLAT, **more):
    found = estimates(scored, metrics_for(BINARY))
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
        ({"holding": (Finding(code="target_leak", message="", remedy=""),)}, "held"),
        ({"scored": WEAK, "persistence": GOOD, "metric": "roc_auc"}, "held"),
        ({"persistence": WEAK}, "promoted"),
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
