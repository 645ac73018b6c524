"""What one period is: the step that a table's times suggest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Unit = Literal["number", "year_month", "month", "day", "second"]
DAY = 86_400
_MONDAY = 4  # days from 1 January 1970
_DAY_STEPS = (1, 7, 14)
_MONTH_STEPS = (1, 2, 3, 4, 6, *range(12, 121, 12))
_MOST_PHASES = 120
# Of an entity's consecutive times, the share that may fall into one period, and the share that
# must fall into neighbouring periods, for a step to count as the table's.
_MOST_TWINS, _FEWEST_NEIGHBOURS = 0.02, 0.3


@dataclass(frozen=True)
class EvenSteps:
    """Periods of one length: `step` units each, with one of them beginning at `origin`."""

    unit: Unit
    step: float
    origin: float

    def periods(self, moments: np.ndarray) -> np.ndarray:
        return np.floor((_ticks(moments, self.unit) - self.origin) / self.step + 1e-6)


@dataclass(frozen=True)
class ListedTimes:
    """Times that keep to no step, such as a survey's waves. Each is a period."""

    times: np.ndarray

    def periods(self, moments: np.ndarray) -> np.ndarray:
        longest = np.diff(self.times).max() if len(self.times) > 1 else np.inf
        beyond = np.ceil((moments - self.times[-1]) / longest) - 1
        return np.searchsorted(self.times, moments) + np.maximum(beyond, 0)


Calendar = EvenSteps | ListedTimes


def infer_calendar(moments: np.ndarray, dated: bool, entities: np.ndarray | None) -> Calendar:
    """`moments` are numbers, or dates in seconds, and `entities` says whose each one is."""
    times = np.unique(moments)
    shared = _even_steps(times, dated) or ListedTimes(times)
    pairs = np.empty((0, 2)) if entities is None else _consecutive(moments, entities)
    if not len(pairs) or (as_listed := _fit(ListedTimes(times), pairs)) == 1:
        return shared
    # Entities that are seen on different dates share no times, but may still share a rhythm.
    best = max(_rhythms(times, dated, pairs), key=lambda steps: _fit(steps, pairs))
    return best if _fit(best, pairs) > max(as_listed, _FEWEST_NEIGHBOURS) else shared


def _ticks(moments: np.ndarray, unit: Unit) -> np.ndarray:
    if unit == "year_month":
        return moments // 100 * 12 + moments % 100 - 1
    if unit == "month":
        return moments.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) + 0.0
    return moments // DAY if unit == "day" else moments


def _even_steps(times: np.ndarray, dated: bool) -> EvenSteps | None:
    """The step that parts most of the times, if all the others lie whole steps apart."""
    if len(times) < 2 or (_working_days(times) if dated else _coded_parts_of_years(times)):
        return None
    for unit, size in _scales(times, dated):
        ticks = _ticks(times, unit) // size * size if size else _ticks(times, unit)
        gaps = np.diff(ticks).round(9)
        steps = gaps / gaps.min() if gaps.min() else gaps
        if gaps.min() and np.allclose(steps, steps.round()) and np.mean(steps < 1.5) > 0.5:
            return EvenSteps(unit, float(np.diff(ticks).min()), float(ticks[0]))
    return None


def _scales(times: np.ndarray, dated: bool) -> list[tuple[Unit, int]]:
    """The units to try, each with the size that its ticks are rounded down to."""
    if not dated:
        return [("year_month" if _year_months(times) else "number", 0)]
    shortest = np.diff(times).min() / DAY
    if shortest < 0.5:
        return [("second", 0)]
    months: list[tuple[Unit, int]] = [
        ("month", size) for size in (12, 3, 1) if shortest > 20 * size
    ]
    return [*months, ("day", 0)]


def _year_months(times: np.ndarray) -> bool:
    """Whether the numbers are months written as 202403."""
    in_range = times[0] > 150_000 and times[-1] < 220_000
    return bool(in_range and np.isin(times % 100, np.arange(1, 13)).all())


def _coded_parts_of_years(times: np.ndarray) -> bool:
    """Numbers such as 2024.1, 20242 or 20240131 jump at each new year, which is no missing period."""
    if _year_months(times):
        return False
    if (times % 1).any():
        return bool(times[0] > 1500 and times[-1] < 2200)
    return any(1500 * size < times[0] and times[-1] < 2200 * size for size in (10, 100, 10_000))


def _working_days(times: np.ndarray) -> bool:
    """In a table that rests at weekends, Monday follows Friday."""
    weekdays = (times // DAY - _MONDAY) % 7
    return bool(np.median(np.diff(times)) <= DAY and weekdays.max() < 6 and _weeks(times) > 1)


def _weeks(times: np.ndarray) -> int:
    return len(np.unique((times // DAY - _MONDAY) // 7))


def _consecutive(moments: np.ndarray, entities: np.ndarray, most: int = 20_000) -> np.ndarray:
    """Pairs of times that follow each other in one entity; of a large table, for some entities."""
    last = min(most, len(entities) - 1)
    some = entities <= np.partition(entities, last)[last]
    moments, entities = moments[some], entities[some]
    order = np.lexsort((moments, entities))
    moments, entities = moments[order], entities[order]
    follows = (entities[1:] == entities[:-1]) & (moments[1:] > moments[:-1])
    return np.column_stack([moments[:-1], moments[1:]])[follows]


def _fit(calendar: Calendar, pairs: np.ndarray) -> float:
    apart = calendar.periods(pairs[:, 1]) - calendar.periods(pairs[:, 0])
    return float(np.mean(apart == 1)) if np.mean(apart == 0) <= _MOST_TWINS else 0.0


def _rhythms(times: np.ndarray, dated: bool, pairs: np.ndarray) -> Iterator[EvenSteps]:
    """Likely steps, each begun where the calendar begins it, or else where it fits much better."""
    usual = np.quantile(pairs[:, 1] - pairs[:, 0], [0.25, 0.5], method="lower")
    if dated or _year_months(times):
        unit: Unit = "month" if dated else "year_month"
        january = float(_ticks(times[:1], unit)[0] // 12 * 12)
        likely = [EvenSteps(unit, step, january) for step in _MONTH_STEPS]
        likely += [EvenSteps("day", step, _MONDAY) for step in _DAY_STEPS if dated]
    else:
        likely = [EvenSteps("number", float(step), float(times[0] // 1)) for step in set(usual)]
    few = pairs[:: len(pairs) // 1000 + 1]
    for steps in likely:
        ticks = _ticks(few, steps.unit)
        if not steps.step / 2 <= np.median(ticks[:, 1] - ticks[:, 0]) <= steps.step * 3:
            yield steps
            continue
        shifts = range(max(1, min(int(steps.step), _MOST_PHASES)))
        phases = [replace(steps, origin=steps.origin + shift) for shift in shifts]
        best = max(phases, key=lambda phase: _fit(phase, few))
        yield best if _fit(best, few) > _fit(steps, few) + 0.1 else steps
