"""Times that are written as numbers: 2005, 200503, 2016.03, 201933, 20230221 or epoch seconds.

Each code turns its numbers into seconds from 1970, with NaN for a number that it cannot be, and
back. A number that names a period stands for that period's start.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lacre.columns.errors import StudyError
from lacre.columns.spans import DAY, Duration

MONDAY = 4  # days from 1 January 1970
_YEARS = 1500, 2200


def months_of(seconds: np.ndarray) -> np.ndarray:
    """Whole months from January 1970."""
    return _converted(np.floor(seconds), "s", "M")


def start_of_month(months: np.ndarray) -> np.ndarray:
    return _converted(months, "M", "s")


def _converted(values: np.ndarray, unit: str, into: str) -> np.ndarray:
    finite = np.isfinite(values)
    whole = np.where(finite, values, 0).astype(np.int64).astype(f"datetime64[{unit}]")
    return np.where(finite, whole.astype(f"datetime64[{into}]").astype(np.int64), values)


def _start_of_year(years: np.ndarray, bounds: tuple[int, int] = _YEARS) -> np.ndarray:
    likely = (years >= bounds[0]) & (years <= bounds[1])
    return start_of_month(np.where(likely, (years - 1970) * 12, np.nan))


@dataclass(frozen=True)
class Years:
    """2005, or with a fraction of the year, as R writes February in 2005.083."""

    bounds: tuple[int, int] = _YEARS
    names = Duration(months=12)

    def seconds(self, numbers: np.ndarray) -> np.ndarray:
        year, months = np.floor(numbers), (numbers - 1970) * 12
        start, end = _start_of_year(year, self.bounds), start_of_month((year - 1969) * 12)
        on_a_month = (np.abs(months - months.round()) < 0.05) & ~np.isnan(start)
        within = start + (numbers - year) * (end - start)
        return np.where(on_a_month, start_of_month(months.round()), within)

    def numbers(self, seconds: np.ndarray) -> np.ndarray:
        return (1970 + months_of(seconds) / 12).round(3)


@dataclass(frozen=True)
class YearParts:
    """A year and then the number of its month, quarter or half: 200503, 20241 or 2024.1."""

    digits: int
    decimal: bool
    months: int
    """In each part."""

    @property
    def names(self) -> Duration:
        return Duration(months=self.months)

    def seconds(self, numbers: np.ndarray) -> np.ndarray:
        year, part = _year_and_part(numbers, self.digits, self.decimal)
        valid = (part >= 1) & (part * self.months <= 12) & ~np.isnan(_start_of_year(year))
        return start_of_month(
            np.where(valid, (year - 1970) * 12 + (part - 1) * self.months, np.nan)
        )

    def numbers(self, seconds: np.ndarray) -> np.ndarray:
        year, month = np.divmod(months_of(seconds), 12)
        return _joined(year + 1970, month // self.months + 1, self.digits, self.decimal)


@dataclass(frozen=True)
class YearWeeks:
    """201933 or 2019.33. ISO weeks begin on Monday, and epidemiological weeks on Sunday."""

    decimal: bool
    first_day: int
    names = Duration(seconds=7 * DAY)

    def _first_week(self, year: np.ndarray) -> np.ndarray:
        """It is the one that holds 4 January."""
        day = _start_of_year(year) // DAY + 3
        return (day - (day - self.first_day) % 7) * DAY

    def seconds(self, numbers: np.ndarray) -> np.ndarray:
        year, week = _year_and_part(numbers, 2, self.decimal)
        start = self._first_week(year) + (week - 1) * 7 * DAY
        return np.where((week >= 1) & (start < self._first_week(year + 1)), start, np.nan)

    def numbers(self, seconds: np.ndarray) -> np.ndarray:
        middle = (seconds // DAY - (seconds // DAY - self.first_day) % 7 + 3) * DAY
        year = months_of(middle) // 12 + 1970
        return _joined(year, (middle - self._first_week(year)) // (7 * DAY) + 1, 2, self.decimal)


def _year_and_part(numbers: np.ndarray, digits: int, decimal: bool) -> tuple[np.ndarray, ...]:
    scaled = numbers * 10**digits if decimal else numbers
    return np.divmod(
        np.where(np.abs(scaled - scaled.round()) < 0.02, scaled.round(), np.nan), 10**digits
    )


def _joined(year: np.ndarray, part: np.ndarray, digits: int, decimal: bool) -> np.ndarray:
    return (year * 10**digits + part) / (10**digits if decimal else 1)


@dataclass(frozen=True)
class DateDigits:
    """20230221, perhaps followed by two digits each for the hour, the minute and the second."""

    clock_parts: int

    @property
    def names(self) -> Duration:
        return Duration(seconds=(DAY, 3600, 60, 1)[self.clock_parts])

    def seconds(self, numbers: np.ndarray) -> np.ndarray:
        date, clock = np.divmod(numbers * 100 ** (3 - self.clock_parts), 10**6)
        month = YearParts(2, False, 1).seconds(date // 100)
        seconds = month + (date % 100 - 1) * DAY
        seconds += clock // 10**4 * 3600 + clock // 100 % 100 * 60 + clock % 100
        return np.where(self.numbers(seconds) == numbers, seconds, np.nan)

    def numbers(self, seconds: np.ndarray) -> np.ndarray:
        day, rest = np.divmod(seconds - start_of_month(months_of(seconds)), DAY)
        date = YearParts(2, False, 1).numbers(seconds) * 100 + day + 1
        clock = rest // 3600 * 10**4 + rest // 60 % 60 * 100 + rest % 60
        return (date * 10**6 + clock) // 100 ** (3 - self.clock_parts)


@dataclass(frozen=True)
class Epoch:
    """Seconds from 1970 in UTC, or thousandths of them, as programs write times."""

    per_second: int
    names = Duration()

    def seconds(self, numbers: np.ndarray) -> np.ndarray:
        seconds = numbers / self.per_second
        return np.where((seconds > 10**8) & (seconds < 4.2e9), seconds, np.nan)

    def numbers(self, seconds: np.ndarray) -> np.ndarray:
        return seconds * self.per_second


TimeCode = Years | YearParts | YearWeeks | DateDigits | Epoch


def code_of(name: str, numbers: np.ndarray, period: Duration | None = None) -> TimeCode | None:
    """How these numbers write times; None if they only count. `period` is what a study states."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if not len(distinct):
        return None
    hundredths = set((distinct % 1 * 100).round())
    in_years = _YEARS[0] <= distinct[0] and distinct[-1] <= _YEARS[1]
    if in_years and hundredths - {11, 12} == set(range(10, 100, 10)) != hundredths:
        raise StudyError(
            f"'{name}' writes January as .1 and October as .10, which are one number. Write its "
            "months with two digits, as in 2016.01, or as 2016-01."
        )
    fitting = [code for code in _codes(distinct) if not np.isnan(code.seconds(distinct)).any()]
    if not fitting and period and period.months % 12 == 0 < period.months:
        return Years((1, 9999))
    if stated := [code for code in fitting if code.names == period]:
        fitting = stated
    if fitting and isinstance(fitting[0], YearWeeks):
        # Only the years with a week 53 tell the two kinds of week apart.
        weeks = [code for code in fitting if isinstance(code, YearWeeks)]
        return min(weeks, key=lambda code: (np.diff(code.seconds(distinct)) > 7 * DAY).sum())
    return fitting[0] if fitting else None


def _codes(distinct: np.ndarray) -> Iterator[TimeCode]:
    """The likeliest first."""
    decimal = bool((distinct % 1).any())
    year, part = _year_and_part(distinct, 1, decimal)
    if np.ptp(year) and part.max() in (2, 3):
        yield YearParts(1, decimal, 12 // int(part.max()))
    yield YearParts(1, decimal, 3)
    yield YearParts(2, decimal, 1)
    yield from (YearWeeks(decimal, day) for day in (MONDAY, MONDAY - 1))
    yield Years()
    yield from map(DateDigits, range(4))
    yield from (Epoch(1000**power) for power in range(4))
