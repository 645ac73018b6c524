"""The columns that describe a series at an origin, for each step ahead.

Two are in the target's units: the `expected` value, which is the mean of ETS and Theta, and the
series' `usual_change`. The others say by how many usual changes something differs from the expected
value, and so mean the same for a large series and for a small one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lacre.columns.series_names import DESCRIPTIVE, ESSENTIAL, IN_UNITS, WINDOWS
from lacre.series.histories import Histories, Origins
from lacre.series.plans import PlanEffects
from lacre.series.smoothing import Seasons, ets, slopes, theta

_CELLS_AT_ONCE = 150_000
_FARTHEST = 50

Forecaster = Callable[[np.ndarray, int], np.ndarray]
"""From histories with gaps to a forecast for each step."""


@dataclass(frozen=True)
class Describer:
    histories: Histories
    cycles: list[int]
    steps: int
    summed: bool = False
    """Whether the target is the sum over the steps, as under `forecast.within`."""
    chronos: Forecaster | None = None
    plans: Sequence[Histories] = ()
    """The past of each number that is known ahead, for the same series."""

    @property
    def season(self) -> int:
        return next(iter(self.cycles), 1)

    @property
    def window(self) -> int:
        """The most periods that the models of one series look back."""
        return min(max(8 * self.season, 112 if len(self.cycles) > 1 else 56), 208)

    def columns(
        self, origins: Origins, origin: np.ndarray, ahead: np.ndarray, planned: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Each column, for questions that are given by their `origin` and how far `ahead` they look.

        `planned` has a column for each of the plans, with its value in the predicted period.
        """
        names = [*IN_UNITS, *ESSENTIAL, *DESCRIPTIVE, *["chronos"] * bool(self.chronos)]
        found = {name: np.full(len(origin), np.nan) for name in names}
        lengths = self._lengths(origins.period - self.histories.first[origins.series] + 1)
        order = np.argsort(lengths, kind="stable")
        place = np.argsort(order)[origin]
        questions = np.argsort(place, kind="stable")
        most = _CELLS_AT_ONCE // max(self.window, 4 * self.steps) + 1
        edges = np.union1d(
            np.unique(lengths[order], return_index=True)[1], range(0, len(order), most)
        )
        for start, end in zip(
            edges.astype(int), [*edges[1:].astype(int), len(order)], strict=False
        ):
            rows = questions[slice(*np.searchsorted(place[questions], [start, end]))]
            these, own = origins.take(order[start:end]), place[rows] - start
            values = self.histories.filled(these, int(lengths[order[start]]), self.season)
            past = self._past_plans(these, values.shape[1])
            effects = PlanEffects.of(values, past, self.season)
            for name, path in self._paths(these, effects.applied(values, past, -1)).items():
                found[name][rows] = path[own, ahead[rows] - 1]
            as_usual = found["expected"][rows, None]
            found["expected"][rows] = effects.take(own).applied(as_usual, planned[rows, None])[:, 0]
        return found

    def _past_plans(self, origins: Origins, length: int) -> np.ndarray:
        periods = origins.period[:, None] - np.arange(length)[::-1]
        found = np.empty((*periods.shape, len(self.plans)))
        for place, plan in enumerate(self.plans):
            found[:, :, place] = plan.at(origins.series[:, None], periods)
        return found

    def _lengths(self, known: np.ndarray) -> np.ndarray:
        """Long histories lose a few of their oldest values, so that many share one length."""
        rungs = np.r_[1:21, np.round(20 * 1.12 ** np.arange(25)), np.array([2, 3]) * self.season]
        rungs = np.union1d(rungs[rungs < self.window], [self.window]).astype(int)
        return rungs[np.searchsorted(rungs, np.maximum(known, 1), "right") - 1]

    def _paths(self, origins: Origins, values: np.ndarray) -> dict[str, np.ndarray]:
        season, steps, ahead = self.season, self.steps, np.arange(1, self.steps + 1)
        seasons = Seasons.of(values, season, steps)
        adjusted = seasons.removed(values)
        smoothed, spread = ets(values, season, steps)
        forecasts = {"ets": smoothed, "theta": seasons.restored(theta(adjusted, steps))}
        expected = (forecasts["ets"] + forecasts["theta"]) / 2
        unit = _usual_change(values, season)
        per_unit = np.divide(1, unit, out=np.zeros_like(unit), where=unit > 0)
        naive = self._a_season_earlier(origins)

        forecasts |= {"latest": values[:, -1:], "season_ago": naive}
        forecasts |= {n: seasons.restored(v + 0 * ahead) for n, v in self._levels(adjusted).items()}
        forecasts |= self._earlier_seasons(values, expected)
        if self.chronos:
            forecasts["chronos"] = self.chronos(
                self.histories.back(origins, np.arange(4 * self.window)[::-1]), steps
            )
        changes = {name: each - expected for name, each in forecasts.items()}
        changes |= {name: each * ahead for name, each in self._slopes(adjusted).items()}
        changes |= {
            "uncertainty": spread,
            "season_then": forecasts["recent1"] - adjusted[:, -1:],
            "season_now": values[:, -1:] - adjusted[:, -1:],
            "cycle_ago": self._a_cycle_earlier(origins, values),
        }
        paths = {n: (each * per_unit).clip(-_FARTHEST, _FARTHEST) for n, each in changes.items()}
        paths |= self._character(values, adjusted, per_unit)
        paths |= {
            "volatility": 1 / (1 + np.abs(expected) * per_unit),
            "place_in_season": (origins.period[:, None] + ahead) % season,
        }
        in_units = dict(zip(IN_UNITS, (expected, unit, origins.value[:, None], naive), strict=True))
        whole = {n: np.broadcast_to(v, expected.shape) for n, v in (paths | in_units).items()}
        if self.summed:
            whole = {
                n: v.cumsum(axis=1) / (1 if n in IN_UNITS else ahead) for n, v in whole.items()
            }
            whole["persistence"] = values[:, np.maximum(values.shape[1] - ahead, 0)].cumsum(axis=1)
        # The last digits of a product of matrices depend on how many rows it has.
        return {name: each if name in IN_UNITS else each.round(5) for name, each in whole.items()}

    def _stretch(self, seasons: float) -> int:
        return int(max(self.season, 4) * seasons) + (seasons < 1)

    def _levels(self, adjusted: np.ndarray) -> dict[str, np.ndarray]:
        length = adjusted.shape[1]
        levels = {f"recent{back}": adjusted[:, -min(back, length)] for back in range(1, 7)}
        for name, seasons in WINDOWS.items():
            levels[f"level_{name}"] = adjusted[:, -self._stretch(seasons) :].mean(axis=1)
        levels |= {"highest": adjusted.max(axis=1), "lowest": adjusted.min(axis=1)}
        levels["median"] = np.median(adjusted[:, -self._stretch(1) :], axis=1)
        return {name: each[:, None] for name, each in levels.items()}

    def _slopes(self, adjusted: np.ndarray) -> dict[str, np.ndarray]:
        found = {f"slope_{n}": slopes(adjusted[:, -self._stretch(s) :]) for n, s in WINDOWS.items()}
        found["median_slope"] = np.median(_steps(adjusted)[:, -self._stretch(3) :], axis=1)
        return {name: each[:, None] for name, each in found.items()}

    def _earlier_seasons(self, values: np.ndarray, expected: np.ndarray) -> dict[str, np.ndarray]:
        """What happened from this point of each earlier season on, carried to today's level."""
        season, last, ahead = self.season, values.shape[1] - 1, np.arange(1, self.steps + 1)
        found: dict[str, np.ndarray] = {}
        for back in range(1, 4):
            then = last - season * (-(-ahead // season) + back - 1)
            known, start, later = then >= 0, then.clip(0), values[:, (then + ahead).clip(0, last)]
            means = np.column_stack(
                [
                    values[:, max(end + 1 - season, 0) : end + 1].mean(axis=1)
                    for end in (last, *start)
                ]
            )
            base, today = values[:, start], values[:, -1:] + 0 * ahead
            growth = np.divide(today, base, out=np.ones_like(base), where=(base > 0) & (today > 0))
            carried = {"shifted": later + means[:, :1] - means[:, 1:]}
            carried["grown"] = later * growth.clip(0.3, 3)
            found |= {f"season{back}_{n}": np.where(known, v, expected) for n, v in carried.items()}
        return found

    def _a_season_earlier(self, origins: Origins) -> np.ndarray:
        """The latest value of the same point in the season; for want of one, the latest of all."""
        lags = -np.arange(1, self.steps + 1) % self.season
        found = np.repeat(origins.value[:, None], self.steps, axis=1)
        for seasons in range(4, -1, -1):
            earlier = self.histories.back(origins, lags + seasons * self.season)
            found = np.where(np.isnan(earlier), found, earlier)
        return found

    def _a_cycle_earlier(self, origins: Origins, values: np.ndarray) -> np.ndarray:
        """How the series moved a week earlier if it is hourly, or a year earlier if it is daily."""
        if len(self.cycles) < 2:
            return np.zeros_like(values[:, :1])
        lags = -np.arange(1, self.steps + 1) % self.cycles[1]
        before = self.histories.back(origins, np.r_[lags, self.cycles[1] + np.arange(self.season)])
        then, level = before[:, : self.steps], before[:, self.steps :].mean(axis=1, keepdims=True)
        return np.nan_to_num(then - level)

    def _character(
        self, values: np.ndarray, adjusted: np.ndarray, per_unit: np.ndarray
    ) -> dict[str, np.ndarray]:
        steps = _steps(adjusted) * per_unit
        centred = steps - steps.mean(axis=1, keepdims=True)
        reversal = (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / (
            (centred**2).sum(axis=1) + 1e-9
        )
        found = {
            "periods_seen": np.full(len(values), values.shape[1]),
            "noise": np.abs(steps).mean(axis=1),
            "recent_noise": np.abs(steps[:, -self._stretch(1) :]).mean(axis=1),
            "reversal": -reversal,
            "rises": (steps[:, -self._stretch(3) :] > 1e-9).mean(axis=1),
            "zeros": (values[:, -self._stretch(2) :] == 0).mean(axis=1),
        }
        return {name: each[:, None] for name, each in found.items()}


def _steps(values: np.ndarray) -> np.ndarray:
    return np.diff(values) if values.shape[1] > 1 else np.zeros_like(values)


def _usual_change(values: np.ndarray, season: int) -> np.ndarray:
    """From one season to the next; or from one period to the next, while seasons are too few."""
    if values.shape[1] < 1.5 * season + 0.5:
        return np.abs(_steps(values)).mean(axis=1, keepdims=True)
    return np.abs(values[:, season:] - values[:, :-season]).mean(axis=1, keepdims=True)
