"""The values of many series, and what was known of each at an origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.series.smoothing import Seasons


@dataclass(frozen=True)
class Origins:
    """The periods from which forecasts are made, each with its series and the value in it."""

    series: np.ndarray
    period: np.ndarray
    value: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: np.ndarray) -> "Origins":
        return Origins(self.series[rows], self.period[rows], self.value[rows])


class Histories:
    """Each series is known by a hash, and has at most one value in a period."""

    def __init__(self, hashes: np.ndarray, periods: np.ndarray, values: np.ndarray) -> None:
        self._hashes, series = np.unique(hashes, return_inverse=True)
        order = np.lexsort((periods, series))
        self.series, self.values = series[order], values[order]
        self.periods = periods[order].astype(np.int64)
        self.first = self.periods[np.searchsorted(self.series, np.arange(len(self._hashes)))]
        self._least, self._span = self.periods.min(), np.ptp(self.periods) + 1
        self._keys = self.series * self._span + self.periods - self._least

    def codes(self, hashes: np.ndarray) -> np.ndarray:
        """-1 stands for a series that has no value."""
        return pd.Index(self._hashes).get_indexer(hashes)

    def latest(self, series: np.ndarray, periods: np.ndarray) -> np.ndarray:
        """The place of each series' last value up to that period, or -1."""
        keys = series * self._span + np.clip(periods - self._least, -1, self._span - 1)
        places = np.searchsorted(self._keys, keys, "right") - 1
        return np.where(self.series[places] == series, places, -1)

    def at(self, series: np.ndarray, periods: np.ndarray) -> np.ndarray:
        places = self.latest(series, periods)
        found = (places >= 0) & (self.periods[places] == periods)
        return np.where(found, self.values[places], np.nan)

    def back(self, origins: Origins, lags: np.ndarray) -> np.ndarray:
        """For each origin, the values so many periods before it. A gap is NaN."""
        found = self.at(origins.series[:, None], origins.period[:, None] - lags)
        return np.where(lags == 0, origins.value[:, None], found)

    def filled(self, origins: Origins, length: int, season: int) -> np.ndarray:
        """The last values up to each origin, with gaps bridged by a line that keeps the season."""
        values = self.back(origins, np.arange(length)[::-1])
        if (gaps := np.isnan(values).any(axis=1)).any():
            seasons = Seasons.of(_bridged(values[gaps]), season, 0)
            guessed = _bridged(seasons.removed(values[gaps])) * seasons.factor + seasons.shift
            values[gaps] = np.where(np.isnan(values[gaps]), guessed, values[gaps])
        return values

    def scale(self, series: np.ndarray, periods: np.ndarray, season: int) -> np.ndarray:
        """What MASE divides by: the mean change from one season to the next, up to that period.

        A series that has not yet seen a whole season has the mean change between its values.
        """
        changes = np.abs(self.values - self.at(self.series, self.periods - season))
        means = self._running_mean(changes)
        means = np.where(np.isnan(means), self._running_mean(self._steps), means)
        return np.append(means, np.nan)[self.latest(series, periods)]

    @cached_property
    def _steps(self) -> np.ndarray:
        return pd.Series(self.values).groupby(self.series).diff().abs().to_numpy()

    def _running_mean(self, values: np.ndarray) -> np.ndarray:
        parts = pd.DataFrame({"sum": np.nan_to_num(values), "count": ~np.isnan(values) * 1.0})
        running = parts.groupby(self.series).cumsum()
        return (running["sum"] / running["count"]).to_numpy()


def _bridged(values: np.ndarray) -> np.ndarray:
    """Each row's last value is there, so no gap is filled from beyond its origin."""
    times, known = np.arange(values.shape[1]), ~np.isnan(values)
    after = np.minimum.accumulate(np.where(known, times, times[-1])[:, ::-1], axis=1)[:, ::-1]
    before = np.maximum.accumulate(np.where(known, times, -1), axis=1)
    before = np.where(before < 0, after, before)
    left, right = (np.take_along_axis(values, each, axis=1) for each in (before, after))
    return left + (right - left) * (times - before) / np.maximum(after - before, 1)
