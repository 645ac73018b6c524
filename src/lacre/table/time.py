"""When a row is asked, and when its target becomes known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.columns.calendar import EvenSteps, Instants, ListedTimes, WorkingDays
from lacre.columns.errors import StudyError, listing
from lacre.columns.keys import group_hashes
from lacre.columns.series_names import AHEAD
from lacre.columns.spans import DAY, Duration, Span, span_of
from lacre.columns.spelling import PLAIN, Spelling
from lacre.columns.text import as_text, cell_text
from lacre.columns.time_axis import (
    JUST_BEFORE,
    TimeAxis,
    Timeline,
    Times,
    TimeScale,
    forecast_columns,
)
from lacre.columns.values import blank_out
from lacre.study.schema import Study
from lacre.study.sections.base import as_list
from lacre.table.periods import inferred_axis, stated_axis
from lacre.table.windows import Records

_HOUR = 3600


def scale_of(study: Study, key: str, name: str, cells: pd.Series) -> TimeScale:
    period = study.split.period if name == study.time_column else None
    length = Duration.parse(period) if isinstance(period, str) and period != "working_day" else None
    if (scale := TimeScale.of(name, cells, study.split.zone, length)) is None:
        found = listing(as_text(cells).dropna().unique(), 3)
        raise StudyError(f"{key} '{name}' must hold numbers or dates, not {found}.")
    return scale


def timeline_of(
    study: Study, rows: pd.DataFrame, axis: TimeAxis | None = None, among: np.ndarray | None = None
) -> Timeline:
    """The rows on the axis. Without one, it is worked out from the rows `among` them."""
    name = study.time_column
    assert name is not None
    cells = blank_out(rows[name], study.missing_in(name))
    scale = axis.scale if axis else scale_of(study, "split.column", name, cells)
    times = scale.read(cells)
    if times.offset is not None and not times.of_the_day:
        times = replace(times, offset=None)
    if axis:
        return Timeline(axis, times)
    used = ~np.isnan(times.clock) & (True if among is None else among)
    if not used.any():
        raise StudyError(f"no row that takes part has a time in '{name}'.")
    offset = None if times.offset is None else times.offset[used]
    own = Times(times.clock[used], offset, times.written[used])
    if period := study.split.period or (study.snapshots.every if study.snapshots else None):
        return Timeline(stated_axis(name, scale, own, period), times)
    named = study.entity and all(each in rows for each in study.entity)
    entities = group_hashes(rows, study.entity)[used] if named else None
    return Timeline(inferred_axis(name, scale, own, entities), times)


def beside(line: Timeline, cells: pd.Series, spelling: Spelling = PLAIN) -> Timeline:
    """Other rows, on the same axis and the same clock."""
    return Timeline(line.axis, line.axis.scale.read(cells, spelling).beside(line.times))


def stated_time(line: Timeline, key: str, stated: float | str) -> float:
    """A time that the study names, on the line's local clock."""
    scale, cells = line.axis.scale, pd.Series([cell_text(stated)], dtype="str")
    clock = scale.read(cells).clock[0] if scale.code or not scale.dated else np.nan
    own = TimeScale.of(key, cells, scale.zone) if scale.dated and np.isnan(clock) else None
    if own and own.dated:
        clock = own.read(cells).clock[0]
    if np.isnan(clock):
        kind = "a time such as 2020 or 2020-12-31" if scale.dated else "a number"
        raise StudyError(
            f"{key} '{stated}' must be {kind}, like the values of '{line.axis.column}'."
        )
    return float(clock)


def with_forecast_columns(study: Study, axis: TimeAxis | None, rows: pd.DataFrame) -> pd.DataFrame:
    """A forecast's rows with `target_time` and `ahead`, unless they have such columns of their own."""
    if not (axis and study.reach):
        return rows
    reach = rows[AHEAD].to_numpy(float) if study.by_horizon else study.reach
    columns = forecast_columns(axis, reach, rows[axis.column])
    return rows.assign(**{name: cells for name, cells in columns.items() if name not in rows})


def arrivals(study: Study, line: Timeline, rows: pd.DataFrame) -> np.ndarray:
    """Under `known_after` or `known_at`: the last instant at which each target is still unknown."""
    assert study.forecast is not None
    if study.outcome:
        return line.after(line.times.instants, span_of(study.outcome.within)) - JUST_BEFORE
    if name := study.known_at:
        cells = blank_out(rows[name], study.missing_in(name))
        scale = scale_of(study, "forecast.known_at", name, cells)
        if scale.dated != line.axis.scale.dated and cells.notna().any():
            raise StudyError(
                f"forecast.known_at '{name}' must hold times like those of '{line.axis.column}', "
                f"not {listing(as_text(cells).dropna().unique(), 3)}."
            )
        known = scale.last_moments(scale.read(cells).beside(line.times))
        # A flight may leave early, but its own delay is never among what was known beforehand.
        return np.maximum(known, line.times.instants)
    assert study.forecast.known_after is not None
    span = line.axis.in_periods(span_of(study.forecast.known_after))
    if isinstance(span, int):
        start, before = (line.starts(line.periods + n) for n in (span, span - 1))
        return start - np.minimum(JUST_BEFORE, (start - before) / 2)
    return line.after(line.times.instants, span) - JUST_BEFORE * names_periods(line.axis)


def names_periods(axis: TimeAxis) -> bool:
    """Whether a time stands for an hour or more, and not for a moment."""
    steps = axis.calendar
    fine = isinstance(steps, EvenSteps) and steps.unit == "second" and steps.step < _HOUR
    return not fine and not isinstance(steps, Instants)


def known_from(study: Study, line: Timeline, rows: pd.DataFrame) -> np.ndarray:
    """From when each row's target may be learned, on the scale of `line.period_starts`.

    A fit that predicts the period that starts at m may learn from the earlier rows where it is m or less.
    """
    if not study.forecast:
        return line.period_starts
    if study.reach:
        return line.on_clock(line.starts(_predicted_periods(study, line, rows)))
    known = line.on_clock(arrivals(study, line, rows))
    return np.where(np.isnan(known), np.inf, np.nextafter(known, np.inf))


def _predicted_periods(study: Study, line: Timeline, rows: pd.DataFrame) -> np.ndarray:
    if study.by_horizon:
        return line.periods + rows[AHEAD].to_numpy(float)
    return line.periods_on(study.reach) if study.reach else line.periods


def last_known(study: Study, line: Timeline, rows: pd.DataFrame, season: int = 1) -> np.ndarray:
    """For each row, the position of its entity's latest earlier row with a known target, or -1.

    With a `season`, that row's target must belong to the same point in the season.
    """
    entities = group_hashes(rows, [*study.entity, *[AHEAD] * study.by_horizon])
    if season > 1:
        entities = entities ^ pd.util.hash_array(_predicted_periods(study, line, rows) % season)
    starts = line.period_starts
    known = np.maximum(known_from(study, line, rows), np.nextafter(starts, np.inf))
    records = Records(entities, known)
    window = records.window(entities, np.full(len(rows), -np.inf), np.nextafter(starts, np.inf))
    return records.last(window, np.argsort(line.times.instants, kind="stable"))


def continued(decided: TimeAxis | None, today: TimeAxis, clock: np.ndarray) -> TimeAxis:
    """A model keeps its period as the table grows. Holidays and waves are those of today's table.

    A model of format 1 or 2 has no axis, and counted irregular times one by one.
    """
    if decided is None and isinstance(today.calendar, Instants):
        listed = ListedTimes(tuple(np.unique(clock[~np.isnan(clock)]).tolist()))
        return replace(today, calendar=listed, local=True)
    if decided is None or decided.scale.dated != today.scale.dated:
        return today
    grows = isinstance(decided.calendar, ListedTimes | WorkingDays)
    same_kind = type(decided.calendar) is type(today.calendar)
    return today if grows and same_kind else replace(decided, scale=today.scale)


def vet_time(study: Study, line: Timeline) -> None:
    """Stop where the study's periods or durations could be read in more than one way."""
    axis, calendar = line.axis, line.axis.calendar
    clock = np.unique(line.times.clock[line.placed])
    if axis.scale.dated and set(clock % DAY) == {0, DAY - _HOUR} and np.diff(clock).min() > DAY / 2:
        raise StudyError(
            f"some times in '{axis.column}' are at midnight and the others an hour before it, as "
            "when a local midnight is written in UTC. Name the local clock, as in "
            "split.zone: Europe/London."
        )
    for key, span, counts in _spans(study):
        if isinstance(span, Duration) and not axis.scale.dated:
            raise StudyError(
                f"{key} is {span}, but '{axis.column}' only counts, in no unit that Lacre knows. "
                "Give a number of periods."
            )
        if isinstance(calendar, Instants) and (counts or isinstance(span, int)):
            remedy = "" if counts else "Write a duration such as 3 hours, or else "
            raise StudyError(
                f"{key} counts periods, but the times in '{axis.column}' keep to no step. "
                f"{remedy}{'say' if remedy else 'Say'} what a period is, as in split.period: day."
            )
        if counts and isinstance(span, Duration) and not _is_whole(span, axis):
            raise StudyError(
                f"{key} is {span}, which is no whole number of periods; the period of "
                f"'{axis.column}' is {calendar.name}. Give a number of periods, or set split.period."
            )


def _spans(study: Study) -> Iterator[tuple[str, Span, bool]]:
    """Each length of time in the study, and whether it must lead to one period."""
    for _, span in study.lag_columns.values():
        yield "features.lags", span, True
    for name, history in study.features.history.items():
        for key in ("over", "half_life"):
            if given := getattr(history, key):
                yield f"features.history.{name}.{key}", span_of(given), False
    if study.outcome:
        yield "outcome.within", span_of(study.outcome.within), False
    for key, given in study.forecast or ():
        for each in as_list(given) if given and key != "known_at" else ():
            yield f"forecast.{key}", span_of(each), key != "known_after"
    if study.backtest and study.backtest.gap:
        yield "backtest.gap", span_of(study.backtest.gap), False


def _is_whole(span: Duration, axis: TimeAxis) -> bool:
    """A year back from a day or a week is the one that holds the same date."""
    steps = axis.calendar
    if isinstance(steps, WorkingDays):
        return not span.seconds % DAY
    if not isinstance(steps, EvenSteps):
        return False
    if steps.unit == "month":
        return isinstance(axis.in_periods(span), int)
    return not span.seconds % steps.length.seconds
