"""Calendars: which period a time falls in, and when a period begins.

Times are seconds from 1970, or plain numbers. Periods are numbered so that the next is 1 more.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lacre.columns.spans import DAY, Duration
from lacre.columns.time_codes import months_of, start_of_month

Unit = Literal["number", "month", "day", "second"]
_NAMES = {"3 months": "quarter"} | {f"1 {n}": n for n in ("year", "month", "week", "day", "hour")}


def ticks(times: np.ndarray, unit: Unit) -> np.ndarray:
    return months_of(times) if unit == "month" else times // DAY if unit == "day" else times


def shifted(times: np.ndarray, duration: Duration, direction: int = 1) -> np.ndarray:
    """A month after 31 January is the last day of February."""
    if not duration.months:
        return times + direction * duration.seconds
    month = months_of(times)
    days, time_of_day = np.divmod(times - start_of_month(month), DAY)
    start, end = (start_of_month(month + direction * duration.months + more) for more in (0, 1))
    return np.minimum(start + days * DAY, end - DAY) + time_of_day


@dataclass(frozen=True)
class EvenSteps:
    """Periods of one length: `step` units each, with one of them beginning at `origin`."""

    unit: Unit
    step: float
    origin: float

    def periods(self, times: np.ndarray) -> np.ndarray:
        slack = 1e-6 if self.unit == "number" else 0
        return np.floor((ticks(times, self.unit) - self.origin) / self.step + slack)

    def starts(self, periods: np.ndarray) -> np.ndarray:
        start = self.origin + periods * self.step
        return start_of_month(start) if self.unit == "month" else start * self._unit_seconds

    @property
    def _unit_seconds(self) -> int:
        return DAY if self.unit == "day" else 1

    @property
    def length(self) -> Duration:
        if self.unit == "month":
            return Duration(months=int(self.step))
        return Duration(seconds=self.step * self._unit_seconds)

    @property
    def name(self) -> str:
        text = f"{self.step:g}" if self.unit == "number" else str(self.length)
        return _NAMES.get(text, text)


@dataclass(frozen=True)
class WorkingDays:
    """Monday follows Friday, and the day after a holiday follows the day before it."""

    weekmask: str
    holidays: tuple[int, ...] = ()
    name = "working_day"

    @cached_property
    def _days(self) -> np.busdaycalendar:
        return np.busdaycalendar(self.weekmask, np.array(self.holidays, "datetime64[D]"))

    def periods(self, times: np.ndarray) -> np.ndarray:
        """A day of rest belongs to the working day before it."""
        days = np.nan_to_num(times // DAY).astype(np.int64).astype("datetime64[D]")
        days = np.busday_offset(days, 0, "backward", busdaycal=self._days)
        return np.where(
            np.isnan(times), np.nan, np.busday_count(self._first, days, busdaycal=self._days)
        )

    def starts(self, periods: np.ndarray) -> np.ndarray:
        steps = np.nan_to_num(periods).astype(np.int64)
        days = np.busday_offset(self._first, steps, busdaycal=self._days).astype(np.int64)
        return np.where(np.isnan(periods), np.nan, days * float(DAY))

    @property
    def _first(self) -> np.datetime64:
        return np.busday_offset("1500-01-01", 0, "forward", busdaycal=self._days)


@dataclass(frozen=True)
class ListedTimes:
    """Times that keep to no step, such as a survey's waves. Each is a period.

    Beyond the last, periods are as long as the longest gap.
    """

    times: tuple[float, ...]
    name = "irregular"

    @cached_property
    def _times(self) -> np.ndarray:
        return np.array(self.times)

    @property
    def _longest(self) -> float:
        return float(np.diff(self._times).max()) if len(self.times) > 1 else 1e18

    def periods(self, times: np.ndarray) -> np.ndarray:
        beyond = np.ceil((times - self.times[-1]) / self._longest) - 1
        return np.searchsorted(self._times, times) + np.maximum(beyond, 0)

    def starts(self, periods: np.ndarray) -> np.ndarray:
        listed = np.clip(periods, 0, len(self.times) - 1)
        return self._times[np.nan_to_num(listed).astype(int)] + (periods - listed) * self._longest


@dataclass(frozen=True)
class Instants:
    """Times that run on without periods, such as those of flights or purchases."""

    name = "none"

    def periods(self, times: np.ndarray) -> np.ndarray:
        return times

    def starts(self, periods: np.ndarray) -> np.ndarray:
        return periods


Calendar = EvenSteps | WorkingDays | ListedTimes | Instants
