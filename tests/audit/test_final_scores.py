import numpy as np
import pandas as pd
import pytest
from support.tables import study
from support.tasks import REGRESSION

from lacre.audit.catalogue import findings_about
from lacre.audit.far_values import ScoredRows
from lacre.audit.final_scores import FinalScores, JudgedScores
from lacre.judging.metrics import METRICS
from lacre.judging.result import ValidationScores
from lacre.judging.scored import Scored

PREDICTED = np.linspace(1, 10, 1000)
NOISE = np.random.default_rng(0).normal(size=1000)


@pytest.mark.parametrize(
    ("errors", "half_width", "words"),
    [
        (NOISE, 1.645, None),
        (NOISE * PREDICTED, 1.645 * PREDICTED, None),
        (NOISE, 1.9, None),
        (NOISE, 2.7, "90% of the time. It did so for 99."),
        (NOISE, 1.0, "but it did so for only"),
        (NOISE * PREDICTED, np.quantile(np.abs(NOISE * PREDICTED), 0.9), "from 8.2"),
    ],
)
def test_intervals_that_cover_too_few_rows_or_too_many_are_reported(errors, half_width, words):
    scores = ValidationScores(rows=1000, metrics={}, looks=1, baseline={})
    bounds = PREDICTED - half_width, PREDICTED + half_width
    found = findings_about(
        FinalScores(study(), scores, Scored(REGRESSION, PREDICTED + errors, PREDICTED), bounds, [])
    )
    assert [each.code for each in found] == ["coverage_missed"] * bool(words)
    assert not words or words in found[0].message


def judged(errors, **more):
    scored = Scored(REGRESSION, errors, np.zeros(len(errors)), **more)
    rows = ScoredRows("validation", pd.DataFrame(index=range(len(errors))), [])
    return findings_about(JudgedScores(study(), scored, METRICS["rmse"], rows))


@pytest.mark.parametrize("metric", ["rmse", "mae"])
@pytest.mark.parametrize(("slope", "named"), [(100, ["area"]), (0, [])], ids=["used", "ignored"])
def test_one_mistyped_value_is_named_if_it_decides_the_score(metric, slope, named):
    area = np.linspace(500, 4000, 1000).round()
    typed = np.where(np.arange(1000) == 7, 1_500_000, area)
    scored = Scored(REGRESSION, slope * area + 900 * NOISE, slope * typed)
    rows = ScoredRows("validation", pd.DataFrame({"area": typed}), [pd.DataFrame({"area": area})])
    found = findings_about(JudgedScores(study(), scored, METRICS[metric], rows))
    assert [name for each in found for name in each.columns] == named
    assert all("1,500,000" in each.message and "500 and 4,000" in each.message for each in found)
    assert [each.columns for each in findings_about(rows)] == [["area"]]


def test_two_rows_that_hold_most_of_the_error_are_pointed_out():
    (found,) = judged(np.array([10.0, 10.0, *[1.0] * 100]))
    assert found.message.startswith("Just 2 of the 102 scored rows hold 66.7% of the error.")
    assert judged(NOISE[:102]) == []


def test_a_score_from_one_period_says_so():
    assert [each.code for each in judged(NOISE, period=np.zeros(1000))] == ["few_periods"]
    assert judged(NOISE, period=np.arange(1000) // 100) == []
