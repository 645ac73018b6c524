"""What one period is: as the study states it, or as the table's times suggest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lacre.columns.calendar import (
    Calendar,
    EvenSteps,
    Instants,
    ListedTimes,
    Unit,
    WorkingDays,
    ticks,
)
from lacre.columns.errors import StudyError
from lacre.columns.spans import DAY, Duration
from lacre.columns.time_axis import TimeAxis, Times, TimeScale
from lacre.columns.time_codes import MONDAY

_DAY_STEPS = (1, 7, 14)
_MONTH_STEPS = (1, 2, 3, 4, 6, *range(12, 121, 12))
_MOST_PHASES = 120
_MOST_LISTED = 20_000
# More working days than this without a row are a gap in the table, and no holiday.
_LONGEST_HOLIDAY = 4
# Of an entity's consecutive times, the share that may fall into one period, and the share that
# must fall into neighbouring periods, for a step to count as the table's.
_MOST_TWINS, _FEWEST_NEIGHBOURS = 0.02, 0.3


def stated_axis(name: str, scale: TimeScale, times: Times, period: int | str) -> TimeAxis:
    if isinstance(period, int) == scale.dated:
        right = "such as month or 4 years" if scale.dated else "a number, since they only count"
        raise StudyError(
            f"split.period is {period}, but for the times in '{name}' it must be {right}."
        )
    clock = np.unique(times.clock)
    if isinstance(period, int):
        return TimeAxis(name, scale, EvenSteps("number", period, float(clock[0])))
    if period == "working_day":
        return TimeAxis(name, scale, _working_days(clock, _weekmask(clock) or "1111100"))
    length, days = Duration.parse(period), clock // DAY
    if length.months:
        january = ticks(clock[:1], "month")[0] // 12 * 12
        return TimeAxis(name, scale, EvenSteps("month", length.months, float(january)))
    if length.seconds % DAY:
        midnight = (times.instants - times.clock % DAY).min()
        return TimeAxis(name, scale, EvenSteps("second", length.seconds, float(midnight)), False)
    step = length.seconds // DAY
    by_weeks = step % 7 == 0 and np.ptp(days % 7)
    first = days[0] - (days[0] - MONDAY) % 7 if by_weeks else days[0]
    return TimeAxis(name, scale, EvenSteps("day", step, float(first)))


def inferred_axis(
    name: str, scale: TimeScale, times: Times, entities: np.ndarray | None
) -> TimeAxis:
    """`entities` says whose each time is."""
    instants = np.unique(times.instants)
    if scale.dated and len(instants) > 1 and np.diff(instants).min() < DAY / 2:
        hourly = _even_steps(instants, True)
        if hourly and np.diff(np.unique(times.clock)).min(initial=DAY) < DAY / 2:
            calendar = _by_entity(hourly, times.clock, True, entities)
            return TimeAxis(name, scale, calendar, calendar is not hourly)
    clock = np.unique(times.clock)
    weekmask = scale.dated and _weekmask(clock)
    shared = _working_days(clock, weekmask) if weekmask else _even_steps(clock, scale.dated)
    calendar = _by_entity(shared, times.clock, scale.dated, entities)
    if isinstance(calendar, ListedTimes):
        waves = entities is not None and len(times.clock) >= 2 * len(clock)
        waves = waves and _fit(calendar, _consecutive(times.clock, entities)) > 0.5
        if len(clock) > _MOST_LISTED or (scale.dated and times.of_the_day and not waves):
            return TimeAxis(name, scale, Instants(), False)
    return TimeAxis(name, scale, calendar)


def _by_entity(
    shared: Calendar | None, clock: np.ndarray, dated: bool, entities: np.ndarray | None
) -> Calendar:
    """Entities that are seen on different dates share no times, but may still share a rhythm."""
    times = np.unique(clock)
    listed, pairs = ListedTimes(tuple(times.tolist())), _consecutive(clock, entities)
    if not len(pairs) or (as_listed := _fit(listed, pairs)) == 1:
        return shared or listed
    best = max(_rhythms(times, dated, pairs), key=lambda steps: _fit(steps, pairs), default=listed)
    fits_better = _fit(best, pairs) > max(as_listed, _FEWEST_NEIGHBOURS)
    return best if fits_better else shared or listed


def _even_steps(times: np.ndarray, dated: bool) -> EvenSteps | None:
    """The step that parts most of the times, if all the others lie whole steps apart."""
    if len(times) < 2:
        return None
    best, most = None, 0.5
    for unit, size in _scales(times, dated):
        counted = ticks(times, unit) // size * size if size else ticks(times, unit)
        gaps = np.diff(counted).round(9)
        steps = gaps / gaps.min() if gaps.min() else gaps
        if gaps.min() and np.allclose(steps, steps.round()) and np.mean(steps < 1.5) > most:
            best = EvenSteps(unit, float(np.diff(counted).min()), float(counted[0]))
            most = float(np.mean(steps < 1.5))
    return best


def _scales(times: np.ndarray, dated: bool) -> list[tuple[Unit, int]]:
    """The units to try, each with the size that its ticks are rounded down to."""
    if not dated:
        return [("number", 0)]
    shortest = np.diff(times).min() / DAY
    if shortest < 0.5:
        return [("second", 0)]
    months: list[tuple[Unit, int]] = [("month", n) for n in (12, 3, 1) if shortest > 20 * n]
    weeks = (np.diff(times // DAY) % 7 == 0).all() and len(times) > 5
    return [("day", 0)] if weeks and shortest < 300 else [*months, ("day", 0)]


def _weekmask(times: np.ndarray) -> str | None:
    """The days of the week that are worked, if the table has a row a day and rests on the others."""
    days = times // DAY
    worked = np.isin(np.arange(7), (days - MONDAY) % 7)
    daily = len(days) > 1 and np.diff(days).min() == np.median(np.diff(days)) == 1
    if not daily or worked.all() or (np.ptp(days) < 7 and np.diff(days).max() == 1):
        return None
    worked[:5] |= not worked[5:].any() and np.ptp(days) < 21
    return "".join(str(int(day)) for day in worked)


def _working_days(times: np.ndarray, weekmask: str) -> WorkingDays:
    plain = WorkingDays(weekmask)
    periods = np.unique(plain.periods(times))
    closed = [
        periods[:-1][(np.diff(periods) > step) & (np.diff(periods) <= _LONGEST_HOLIDAY + 1)] + step
        for step in range(1, _LONGEST_HOLIDAY + 1)
    ]
    holidays = np.sort(plain.starts(np.concatenate(closed)) // DAY)
    return WorkingDays(weekmask, tuple(holidays.astype(int).tolist()))


def _consecutive(times: np.ndarray, entities: np.ndarray | None, most: int = 20_000) -> np.ndarray:
    """Pairs of times that follow each other in one entity; of a large table, for some entities."""
    if entities is None:
        return np.empty((0, 2))
    last = min(most, len(entities) - 1)
    some = entities <= np.partition(entities, last)[last]
    times, entities = times[some], entities[some]
    order = np.lexsort((times, entities))
    times, entities = times[order], entities[order]
    follows = (entities[1:] == entities[:-1]) & (times[1:] > times[:-1])
    return np.column_stack([times[:-1], times[1:]])[follows]


def _fit(calendar: Calendar, pairs: np.ndarray) -> float:
    apart = calendar.periods(pairs[:, 1]) - calendar.periods(pairs[:, 0])
    return float(np.mean(apart == 1)) if len(apart) and np.mean(apart == 0) <= _MOST_TWINS else 0.0


def _rhythms(times: np.ndarray, dated: bool, pairs: np.ndarray) -> Iterator[EvenSteps]:
    """Likely steps, each begun where the calendar begins it, or else where it fits much better."""
    if dated:
        january = float(ticks(times[:1], "month")[0] // 12 * 12)
        likely = [EvenSteps("month", step, january) for step in _MONTH_STEPS]
        likely += [EvenSteps("day", step, MONDAY) for step in _DAY_STEPS]
    else:
        usual = np.quantile(pairs[:, 1] - pairs[:, 0], [0.25, 0.5], method="lower")
        likely = [EvenSteps("number", float(step), float(times[0] // 1)) for step in set(usual)]
    few = pairs[:: len(pairs) // 1000 + 1]
    for steps in likely:
        counted = ticks(few, steps.unit)
        apart = np.quantile(counted[:, 1] - counted[:, 0], 0.5, method="lower")
        if not 0.8 * steps.step <= apart <= 3 * steps.step:
            continue
        shifts = range(max(1, min(int(steps.step), _MOST_PHASES)))
        phases = [replace(steps, origin=steps.origin + shift) for shift in shifts]
        best = max(phases, key=lambda phase: _fit(phase, few))
        yield best if _fit(best, few) > _fit(steps, few) + 0.1 else steps
