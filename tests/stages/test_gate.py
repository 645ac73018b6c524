import numpy as np
import pytest
from support.tables import panel, study, table

import lacre
from lacre.records.gate_store import GateStore
from lacre.records.study_store import StudyStore

pytestmark = pytest.mark.slow

ROWS = table(900).assign(id=range(900))
LEAKY = ROWS.assign(fee=np.where((ROWS["y"] == 1) & (ROWS["id"] % 5 > 0), ROWS["b"], np.nan))


@pytest.mark.parametrize(
    ("rows", "features"), [(LEAKY, {"exclude": "fee"}), (ROWS, {})], ids=["excluded", "removed"]
)
def test_a_repair_replaces_a_champion_that_rests_on_a_leak(home, rows, features):
    first = lacre.run(study(id="id", features={"trusted": "fee"}), LEAKY)
    repaired = lacre.run(study(id="id", features=features), rows)
    assert first.verdict.outcome == repaired.verdict.outcome == "promoted"
    assert repaired.validation.metrics["roc_auc"].value < first.validation.metrics["roc_auc"].value
    assert "'fee' gives part of the target away" in " ".join(repaired.verdict.reasons)


def test_dropping_an_honest_column_is_no_repair(home):
    rows = table(3000, signal=2)
    lacre.run(study(), rows)
    verdict = lacre.run(study(features={"exclude": "a"}), rows).verdict
    assert verdict.outcome == "held"
    assert "The champion also uses 'a'" in " ".join(verdict.reasons)


def test_a_champion_that_cannot_be_loaded_holds_the_verdict(home):
    lacre.run(study(), table(600))
    damaged = list(home.rglob("model/data/lacre/model/arrays.bin"))
    assert damaged
    for file in damaged:
        file.write_bytes(b"no arrays")
    verdict = lacre.run(study(seed=1), table(600)).verdict
    assert verdict.outcome == "held"
    assert "cannot be loaded" in verdict.reasons[0]


def test_small_losses_are_measured_from_the_first_champion(home):
    def run(strength):
        models = [{"learner": "logistic", "params": {"C": strength}}]
        gate = {"promote": "not_worse", "margin": 0.05}
        return lacre.run(study(id="id", models=models, gate=gate), ROWS).verdict

    assert [run(strength).outcome for strength in (1, 0.5)] == ["promoted", "promoted"]
    third = run(0.012)
    assert (third.outcome, third.champion_version) == ("held", 2)
    assert "fallen behind version 1" in third.reasons[0]


def test_a_challenge_that_is_repeated_keeps_its_place(home):
    gate, keys = GateStore(StudyStore("study")), np.arange(5)
    tries = [gate.challenge(1, keys, np.full(5, guess)) for guess in (0.1, 0.2, 0.1, 0.3, 0.2)]
    assert [len(earlier) for earlier in tries] == [0, 1, 0, 2, 1]
    assert gate.challenge(2, keys, np.full(5, 0.4)) == []


def test_a_model_that_last_years_value_beats_is_held_until_it_has_that_value(home):
    rows = panel(30, 20, task="regression")
    level = np.repeat(np.random.default_rng(0).normal(0, 3, 30), 20)
    rows["y"] = level + rows["a"].groupby(rows["unit"]).cumsum() / 2
    rows["y"] += np.random.default_rng(2).normal(0, 0.2, 600)
    rows["size"] = level + np.random.default_rng(1).normal(0, 2, 600)
    keys = {"entity": "unit", "split": {"by": "time", "column": "year"}, "models": ["linear"]}
    verdict = lacre.run(study(**keys), rows).verdict
    assert verdict.outcome == "held"
    assert "worse than `persistence`" in verdict.reasons[0]
    assert lacre.run(study(features={"lags": {"y": 1}}, **keys), rows).verdict.outcome == "promoted"


def test_a_champion_recodes_and_derives_in_its_own_way(home):
    def keys(sign, red):
        built = {"derive": {"lean": f"{sign} * a"}, "recode": {"colour": red}}
        return study(id="id", features={"exclude": "a"}, **built)

    first = lacre.run(keys(1, {"red": "warm"}), ROWS)
    again = lacre.run(keys(-1, {"red": "blue", "blue": "red"}), ROWS)
    loss = f"{first.validation.metrics['log_loss'].value:.3f}"
    assert f"log loss {loss} against {loss}" in again.verdict.reasons[0]


def test_two_validation_years_get_the_interval_of_a_score_that_varies_by_year(home):
    rows = panel(30, 20, task="regression")
    shocks = np.tile([4, 0, -1, 6, 0.5, -5, 0, 1, -7, 0], 2)
    shocks[-2:] = 0
    rows = rows.assign(y=rows["y"] + shocks[rows["year"] - 2001], half=rows["b"] > 0)
    keys = {"entity": "unit", "split": {"by": "time", "column": "year"}, "slices": ["half"]}
    result = lacre.run(
        study(models=["linear"], features={"include": ["a", "colour"]}, **keys), rows
    )
    usual = np.sqrt(np.mean(shocks**2) + np.pi**2 / 3)
    assert result.periods["validation"] == (2019, 2020)
    final = result.validation.metrics["rmse"]
    assert final.value < 0.6 * usual < usual < final.high
    halves = [each.metrics for each in result.slices if each.sample == "validation"]
    assert [found["rmse"].high > 1.7 * found["rmse"].value for found in halves] == [True, True]
    assert result.validation.persistence["rmse"].high > np.sqrt(2) * usual


def test_a_mistyped_value_in_validation_is_named_in_the_verdict(home):
    rows = table(1500, "regression").assign(sample=np.arange(1500) // 150)
    rows.loc[1499, "a"] = 25_000
    split = {"by": "time", "column": "sample"}
    verdict = lacre.run(study(models=["linear"], split=split), rows).verdict
    assert verdict.outcome == "held"
    assert "its 'a' is 25,000" in verdict.reasons[1]


def test_a_large_table_without_a_signal_is_not_sent_for_more_rows(home):
    rows = table(20_000).assign(y=np.random.default_rng(5).integers(0, 2, 20_000))
    assert "are enough rows" in " ".join(lacre.run(study(), rows).verdict.reasons)


def test_a_champion_with_the_opposite_event_is_compared_unless_it_makes_a_list(new_home):
    for keys, outcome, words in (
        ({}, "held", "not clearly better"),
        ({"ranking": {"top": 0.1}}, "promoted", "It looks for “0”, and the event is “1”"),
    ):
        new_home()
        lacre.run(study(positive=0, **keys), ROWS)
        verdict = lacre.run(study(**keys), ROWS).verdict
        assert verdict.outcome == outcome
        assert words in " ".join(verdict.reasons)
