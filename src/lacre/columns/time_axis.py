"""The time axis: how a column writes its times, and what one period is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.calendar import Calendar, EvenSteps, Instants, ListedTimes, shifted
from lacre.columns.dates import offsets_at, offsets_in
from lacre.columns.numbers import as_numbers
from lacre.columns.spans import DAY, Duration, Span
from lacre.columns.spelling import PLAIN, Spelling
from lacre.columns.text import cell_text, is_date, is_number
from lacre.columns.time_codes import Epoch, TimeCode, code_of, months_of, start_of_month
from lacre.columns.types import ColumnType, decide_type


@dataclass(frozen=True)
class Times:
    clock: np.ndarray
    """Seconds from 1970 on the local clock, or a number that only counts; NaN for a blank."""
    offset: np.ndarray | None
    """The seconds by which that clock is ahead of UTC, if the times have a zone."""
    written: np.ndarray
    """The number that the cell holds; for a date, its `clock`."""

    @property
    def instants(self) -> np.ndarray:
        return self.clock if self.offset is None else self.clock - self.offset

    @property
    def of_the_day(self) -> bool:
        """Whether any has a time of day. Otherwise they name days, in whatever zone."""
        return bool((self.clock % DAY > 0).any())

    def beside(self, other: "Times") -> "Times":
        """On the scale of the other's `instants`. A time without a zone is on the other's clock."""
        if other.offset is None:
            return replace(self, offset=None)
        own = np.full(len(self.clock), np.nan) if self.offset is None else self.offset.copy()
        if (lacking := np.isnan(own)).any():
            zoned = np.flatnonzero(~np.isnan(other.offset))
            zoned = zoned[np.lexsort((-other.offset[zoned], other.clock[zoned]))]
            nearest = np.searchsorted(other.clock[zoned], self.clock[lacking]).clip(
                max=len(zoned) - 1
            )
            own[lacking] = other.offset[zoned[nearest]]
        return replace(self, offset=own)


@dataclass(frozen=True)
class TimeScale:
    """How a column writes its times: as dates, as numbers in a `code`, or as a plain count."""

    dates: bool
    code: TimeCode | None = None
    zone: str | None = None

    @classmethod
    def of(
        cls, name: str, cells: pd.Series, zone: str | None, period: Duration | None = None
    ) -> "TimeScale | None":
        """None if the cells are no times."""
        if is_date(cells) or (not is_number(cells) and decide_type(cells).kind == "date"):
            return cls(True, None, zone)
        numbers = as_numbers(cells)
        if numbers.count() < 0.9 * cells.count():
            return None
        return cls(False, code_of(name, numbers.to_numpy(), period), zone)

    @property
    def dated(self) -> bool:
        return self.dates or self.code is not None

    def read(self, cells: pd.Series, spelling: Spelling = PLAIN) -> Times:
        spelling = replace(spelling, zone=self.zone)
        if self.dates or (self.dated and is_date(cells)):
            dates = ColumnType("date").apply(cells, spelling).values
            clock = (dates - pd.Timestamp(0, unit="s")).dt.total_seconds().to_numpy()
            written = self.code.numbers(clock) if self.code else clock
            times = Times(clock, offsets_in(cells, spelling.date_order, self.zone), written)
        else:
            numbers = ColumnType("number").apply(cells, spelling).values.to_numpy()
            times = Times(self.code.seconds(numbers) if self.code else numbers, None, numbers)
            if isinstance(self.code, Epoch):
                offset = offsets_at(times.clock, self.zone or "UTC")
                times = Times(times.clock + offset, offset, numbers)
        if self.zone and self.dated and times.offset is None:
            return replace(times, offset=offsets_at(times.clock, self.zone, local=True))
        return times.beside(times)

    def last_moments(self, times: Times) -> np.ndarray:
        """The end of what each names: something that is dated 5 March may come late on that day."""
        names = self.code.names if self.code else Duration(seconds=DAY * (not times.of_the_day))
        if not self.dated or not names.usual_seconds:
            return times.instants
        return times.instants + shifted(times.clock, names) - times.clock - JUST_BEFORE

    def cells(self, times: Times) -> pd.Series:
        """Times as the column writes them."""
        if self.dates:
            micro = (times.clock * 1e6).round()
            return pd.Series(pd.to_datetime(micro, unit="us")).astype("datetime64[us]")
        seconds = times.instants if isinstance(self.code, Epoch) else times.clock
        numbers = pd.Series(self.code.numbers(seconds) if self.code else seconds.round(9))
        return numbers if (numbers % 1).any() else numbers.astype("Int64")

    def label(self, written: float) -> int | float | str:
        if self.dates:
            return cell_text(pd.Timestamp(np.datetime64(round(written * 1e6), "us")))
        return int(written) if written % 1 == 0 else float(written)


JUST_BEFORE = 1e-3
"""In seconds: what is over when a period begins was over this long before it."""


@dataclass(frozen=True)
class TimeAxis:
    column: str
    scale: TimeScale
    calendar: Calendar
    local: bool = True
    """Whether periods follow the local clock, as days do. Hours go on when the clock is changed."""

    def in_periods(self, span: Span) -> Span:
        """A duration that is a whole number of months and of periods, as that number."""
        steps = self.calendar
        if isinstance(span, Duration) and isinstance(steps, EvenSteps) and steps.unit == "month":
            return (
                int(span.months / steps.step)
                if span.months % steps.step == 0 < span.months
                else span
            )
        return span


@dataclass(frozen=True)
class Timeline:
    """Some rows, placed on the axis."""

    axis: TimeAxis
    times: Times

    @property
    def _shift(self) -> np.ndarray | float:
        """From `times.instants` to the scale on which periods are counted."""
        offset = self.times.offset
        return offset if offset is not None and self.axis.local else 0.0

    @cached_property
    def periods(self) -> np.ndarray:
        return self.axis.calendar.periods(
            self.times.clock if self.axis.local else self.times.instants
        )

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.times.clock)

    def starts(self, periods: np.ndarray) -> np.ndarray:
        """For each row, the instant at which that period begins."""
        return self.axis.calendar.starts(periods) - self._shift

    def periods_at(self, instants: np.ndarray) -> np.ndarray:
        """For each row, the last period that has begun by that instant."""
        periods = self.axis.calendar.periods(instants + self._shift)
        listed = isinstance(self.axis.calendar, ListedTimes)
        return periods - (self.starts(periods) > instants) if listed else periods

    def after(self, instants: np.ndarray, span: Span, direction: int = 1) -> np.ndarray:
        """For each row, an instant that much later or earlier."""
        steps, by = self.axis.calendar, span
        if isinstance(by, int):
            if not (isinstance(steps, EvenSteps) and steps.unit == "month"):
                periods = self.periods_at(instants)
                return instants + self.starts(periods + direction * by) - self.starts(periods)
            by = Duration(months=int(by * steps.step))
        offset = 0.0 if self.times.offset is None else self.times.offset
        return shifted(instants + offset, by, direction) - offset

    def periods_on(self, span: Span, direction: int = 1) -> np.ndarray:
        """Each row's period, that much later or earlier; never its own."""
        if isinstance(span := self.axis.in_periods(span), int):
            return self.periods + direction * span
        there = self.periods_at(self.after(self.times.instants, span, direction))
        return self.periods + direction * np.maximum(direction * (there - self.periods), 1)

    def on_clock(self, instants: np.ndarray) -> np.ndarray:
        return instants if self.times.offset is None else instants + self.times.offset

    @property
    def period_starts(self) -> np.ndarray:
        """On the local clock. Folds, backtests and intervals go by these."""
        return self.on_clock(self.starts(self.periods))

    @property
    def counts_periods(self) -> bool:
        return not isinstance(self.axis.calendar, Instants)

    def label(self, rows: np.ndarray, end: str = "min") -> int | float | str:
        """The earliest time among these rows, as the table writes it; or the latest."""
        return self.axis.scale.label(getattr(np, f"nan{end}")(self.times.written[rows]))

    @property
    def span(self) -> str:
        first, last = (self.label(self.placed, end) for end in ("min", "max"))
        return f"'{self.axis.column}' runs from {first} to {last}"


def forecast_columns(
    axis: TimeAxis, reach: Span | np.ndarray, cells: pd.Series, spelling: Spelling = PLAIN
) -> dict[str, pd.Series]:
    """For rows at these times: the period that is predicted, and how many periods on it lies.

    `reach` may be a number of periods for each row.
    """
    line = Timeline(axis, axis.scale.read(cells, spelling))
    later = line.periods + reach if isinstance(reach, np.ndarray) else line.periods_on(reach)
    calendar, clock = axis.calendar, line.times.clock
    then = clock + line.starts(later) - line.starts(line.periods)
    if isinstance(calendar, EvenSteps) and calendar.unit == "month":
        month = months_of(clock)
        there = month + (later - line.periods) * calendar.step
        same_day = start_of_month(there) + clock - start_of_month(month)
        last_day = start_of_month(there + 1) - DAY + clock % DAY
        then = np.where(months_of(clock + DAY) > month, last_day, np.minimum(same_day, last_day))
    elif isinstance(calendar, ListedTimes):
        # Nobody knows when the next wave of a survey will come.
        then = np.where(later < len(calendar.times), line.starts(later), np.nan)
    return {
        "target_time": axis.scale.cells(replace(line.times, clock=then)).set_axis(cells.index),
        "ahead": pd.Series(later - line.periods, cells.index).astype("Int64"),
    }
