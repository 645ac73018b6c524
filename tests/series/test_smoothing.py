import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel

from lacre.columns.calendar import EvenSteps, WorkingDays
from lacre.series.seasons import season_of
from lacre.series.smoothing import Seasons, Smoother, ets, matrices, theta

TIME = np.arange(48)
NOISE = np.random.default_rng(0).normal(size=48)


@pytest.mark.parametrize(
    "model", [Smoother(0.3), Smoother(0.5, 0.1, 0.9), Smoother(0.3, 0.05, 0.9, 0.2, 4)]
)
def test_a_model_gives_the_errors_and_forecasts_of_statsmodels(model):
    values = pd.Series(50 + 0.5 * TIME + 4 * (TIME % 4 == 1) * (model.season > 1) + NOISE)
    stated = {"smoothing_level": model.alpha}
    stated |= {"smoothing_trend": model.beta, "damping_trend": model.phi} if model.phi else {}
    stated |= {"smoothing_seasonal": model.gamma} if model.gamma else {}
    theirs = ETSModel(
        values,
        trend="add" if model.phi else None,
        damped_trend=bool(model.phi),
        seasonal="add" if model.gamma else None,
        seasonal_periods=model.season,
    ).fit_constrained(stated, disp=False)
    errors, forecasts = (each[0] @ values.to_numpy() for each in matrices([model], 48, 6))
    assert errors == pytest.approx(theirs.resid.to_numpy(), abs=0.02)
    assert forecasts == pytest.approx(theirs.forecast(6).to_numpy(), abs=0.02)


def test_theta_is_near_that_of_statsmodels():
    values = 100 + np.cumsum(0.8 + NOISE)
    theirs = ThetaModel(pd.Series(values), deseasonalize=False).fit(use_mle=False).forecast(6)
    assert theta(values[None], 6)[0] == pytest.approx(theirs.to_numpy(), abs=0.3)


def test_exact_patterns_are_carried_on_whatever_their_size_and_sign():
    time = np.arange(60)
    line, pattern = 3.0 - 0.5 * time, np.tile([5.0, 0, -2, 9], 15)
    whole = np.array(
        [line + pattern, 1e9 * np.exp(0.01 * time + pattern / 20), 0 * time, 7 + 0 * time]
    )
    assert ets(whole[:, :48], 4, 12)[0] == pytest.approx(whole[:, 48:], rel=1e-3, abs=1e-3)


def test_the_standard_error_of_a_random_walk_grows_with_the_root_of_the_horizon():
    walks = np.random.default_rng(1).normal(size=(200, 56)).cumsum(axis=1)
    spread = ets(walks, 1, 9)[1].mean(axis=0)
    assert spread[[0, 3, 8]] == pytest.approx([1, 2, 3], rel=0.15)


def test_noise_has_hardly_any_season():
    noise = np.random.default_rng(2).normal(size=(200, 48))
    unshrunk = (1 / 3) ** 0.5  # the mean of three values
    assert Seasons.of(noise, 12, 0).shift.std() < unshrunk / 2.5


@pytest.mark.parametrize(
    ("calendar", "season"),
    [
        (EvenSteps("month", 1, 0), 12),
        (EvenSteps("month", 3, 0), 4),
        (EvenSteps("month", 12, 0), 1),
        (EvenSteps("month", 48, 0), 1),
        (EvenSteps("day", 1, 0), 7),
        (EvenSteps("day", 7, 0), 52),
        (EvenSteps("second", 3600, 0), 24),
        (EvenSteps("number", 1, 0), 1),
        (WorkingDays("1111100"), 5),
    ],
)
def test_the_season_follows_from_the_period(calendar, season):
    assert season_of(calendar) == season
