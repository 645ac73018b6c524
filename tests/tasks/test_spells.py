"""Durations: the metrics, the periods and the censoring, against sums done another way."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

import lacre
from lacre.columns.target import Target
from lacre.judging.metrics import METRICS
from lacre.judging.scored import Scored
from lacre.tasks.task import task_of

TASK = task_of(Target("years", "survival", [1, 2, 4, ">4"], event="fell"))


def spells(count=300, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"a": rng.normal(size=count).round(1), "start": np.arange(count) % 30 + 1990}
    )
    whole, watched = np.ceil(rng.exponential(4 * np.exp(-rows["a"]))), rng.integers(1, 15, count)
    return rows.assign(years=np.minimum(whole, watched), fell=whole <= watched)


def scored(rows):
    hazards = np.outer(1 / (1 + np.exp(-rows["a"])), [0.4, 0.5, 0.8])
    return Scored(TASK, TASK.truth(rows), TASK.from_steps(hazards), spells=TASK.spells(rows))


def test_the_metrics_are_those_of_scikit_survival():
    """The figures are from its integrated_brier_score and concordance_index_censored, in 0.28."""
    found = scored(spells())
    assert METRICS["integrated_brier"].value(found) == pytest.approx(0.1892392461, abs=1e-9)
    assert METRICS["concordance"].value(found) == pytest.approx(0.7539235291, abs=1e-9)


@pytest.mark.parametrize("name", ["integrated_brier", "concordance"])
def test_a_weight_of_two_is_a_repeated_spell(name):
    once, times = scored(spells()), np.arange(300) % 3
    weighted = Scored(TASK, once.truth, once.predicted, weight=times, spells=once.spells)
    repeated = once.take(np.repeat(np.arange(300), times))
    assert METRICS[name].value(weighted) == pytest.approx(METRICS[name].value(repeated))


def test_the_baseline_is_kaplan_meier():
    rows = spells()
    task = task_of(Target("years", "survival", [1, 2, 3, 4, ">4"], event="fell"))
    guess = task.baseline(task.truth(rows), None, None)
    expected = SurvfuncRight(rows["years"], rows["fell"]).surv_prob[:4]
    assert task.survival(guess[None])[0] == pytest.approx(expected)


def test_the_median_is_where_the_curve_crosses_a_half():
    curves = pd.DataFrame([[0.25, 0.2, 0.1], [0.9, 0.6, 0.4], [0.9, 0.8, 0.5**0.5]])
    curves.columns = ["survival_1", "survival_2", "survival_4"]
    columns = TASK.prediction_columns(TASK.predicted_in(curves), None)
    assert columns["prediction"].tolist() == pytest.approx([2 / 3, 3, 8])
    assert columns["risk"].is_monotonic_decreasing
    pd.testing.assert_frame_equal(columns[list(curves)], curves)


def test_a_champion_with_other_times_is_read_at_ours():
    other = task_of(Target("years", "survival", [1.5, 3, ">3"], event="fell"))
    theirs = other.predicted_in(pd.DataFrame({"survival_1.5": [0.8**1.5], "survival_3": [0.8**3]}))
    assert TASK.survival(TASK.adopt(theirs, other))[0] == pytest.approx([0.8, 0.8**2, 0.8**4])


def test_unfinished_spells_are_not_taken_as_finished_without_a_word(home):
    def codes(**keys):
        return {
            each.code
            for each in lacre.check(lacre.Study(target="years", **keys), spells()).findings
        }

    assert "unfinished_spells" in codes(features={"include": ["a"]})
    assert "unfinished_spells" not in codes(features={"trusted": ["fell"]})
    assert "unfinished_spells" not in codes(event="fell")


def test_a_column_that_tells_whether_a_spell_ended_is_a_leak(home):
    rows = spells()
    rows["how"] = np.where(rows["fell"], np.where(rows.index % 2, "coup", "vote"), None)
    found = lacre.check(lacre.Study(target="years", event="fell"), rows).findings
    assert [each.columns for each in found if each.code == "target_leak"] == [["how"]]


@pytest.mark.parametrize(
    ("keys", "change", "message"),
    [
        ({"task": "survival"}, {}, "needs event"),
        ({"event": "fell"}, {"fell": lambda rows: rows["fell"] + 1}, "event 'fell' holds '?2"),
        ({"event": "fell"}, {"years": lambda rows: rows["years"] - 2}, "0 or more"),
        ({"event": "fell", "times": [99]}, {}, "outlast 99"),
        ({"event": "fell", "features": {"include": ["fell"]}}, {}, "cannot be a feature"),
        ({"event": "fell", "split": {"by": "time", "column": "start"}}, {}, "Set unit"),
    ],
)
def test_what_cannot_be_known_stops_the_study(home, keys, change, message):
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(lacre.Study(target="years", **keys), spells().assign(**change))


@pytest.mark.slow
def test_nothing_after_a_cut_off_reaches_a_model(home):
    split = {"by": "time", "column": "start", "test_from": 2005, "validation_from": 2012}
    keys = {"target": "years", "event": "fell", "unit": "years", "times": [1, 2, 4], "split": split}
    keys |= {"models": ["logistic"], "effects": "years ~ a", "slices": ["side"]}
    rows = spells(600).assign(side=lambda rows: rows["a"] > 0)
    later = (rows["start"] < 2005) & (rows["start"] + rows["years"] > 2005)
    changed = rows.assign(years=rows["years"] + 20 * later, fell=rows["fell"] ^ later)
    study = lacre.Study(**keys)
    result, other = (
        lacre.run(study, rows),
        lacre.explore(lacre.Study(name="other", **keys), changed),
    )

    ours, theirs = (
        pd.read_parquet(f"{r.run_dir}/test_predictions.parquet") for r in (result, other)
    )
    pd.testing.assert_series_equal(ours["survival_2"], theirs["survival_2"])
    assert (ours["start"] + ours["years"]).max() == 2012
    assert result.verdict.outcome == "promoted"
    assert result.metric == "integrated_brier"

    from statsmodels.duration.hazard_regression import PHReg

    cox = PHReg(rows["years"], rows[["a"]], rows["fell"], ties="efron").fit()
    assert result.effects[0].estimate == pytest.approx(cox.params[0], rel=1e-5)
    predicted = lacre.predict(study, pd.DataFrame({"a": [-1, 1], "side": [False, True]}), reasons=1)
    assert predicted["risk"].is_monotonic_increasing
    assert predicted["prediction"].is_monotonic_decreasing
    assert np.sign(predicted["reason_1_effect"]).tolist() == [-1, 1]
