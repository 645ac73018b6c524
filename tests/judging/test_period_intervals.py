from dataclasses import replace

import numpy as np
import pytest
from support.tasks import REGRESSION

from lacre.judging.metrics import METRICS
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored


def shocked(rng, periods, shock):
    period = np.repeat(np.arange(periods), 30)
    errors = shock * rng.normal(size=periods)[period] + rng.normal(size=len(period))
    return Scored(REGRESSION, errors, np.zeros(len(period)), period=period)


def rmse(scored):
    return estimates(scored, [METRICS["rmse"]])["rmse"]


def test_an_interval_covers_the_truth_when_periods_share_shocks():
    rng, truth = np.random.default_rng(0), np.hypot(2, 1)
    samples = [shocked(rng, 30, 2) for _ in range(100)]

    def covered(found):
        return sum(each.low <= truth <= each.high for each in found)

    assert covered(rmse(each) for each in samples) >= 88
    assert covered(rmse(replace(each, period=None)) for each in samples) < 50


def test_periods_that_share_nothing_seldom_change_an_interval():
    rng = np.random.default_rng(1)
    samples = [shocked(rng, 30, 0) for _ in range(100)]
    assert sum(rmse(each) == rmse(replace(each, period=None)) for each in samples) >= 80


@pytest.mark.parametrize("periods", [1, 3, 8])
def test_an_interval_from_few_periods_is_marked(periods):
    found = rmse(shocked(np.random.default_rng(2), periods, 0))
    assert found.approximate
    assert "periods" in found.reason


@pytest.mark.parametrize("periods", [2, 3])
def test_a_few_periods_borrow_their_variation_from_earlier_ones(periods):
    rng, truth, covered = np.random.default_rng(3), np.hypot(2, 1), np.zeros(2)
    for _ in range(100):
        history = shocked(rng, 12 + periods, 2)
        final = history.take(history.period >= 12)
        both = (estimates(final, [METRICS["rmse"]], each)["rmse"] for each in (history, None))
        covered += [each.low <= truth <= each.high for each in both]
    assert covered[0] >= 88
    assert covered[1] < 50


def test_calm_earlier_periods_seldom_widen_an_interval():
    rng, same = np.random.default_rng(4), 0
    for _ in range(100):
        history = shocked(rng, 14, 0)
        final = history.take(history.period >= 12)
        same += estimates(final, [METRICS["rmse"]], history)["rmse"] == rmse(final)
    assert same >= 80
