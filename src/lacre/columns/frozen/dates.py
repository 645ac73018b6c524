"""Dates from text, in either day-month order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lacre.columns.text import arrow

_ISO = (
    r"\d{4}(?:-\d\d|[-/]\d\d?[-/]\d\d?(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-][\d:]+)?)?)"
)
_LOCAL = (
    r"^(?P<a>\d\d?)(?P<mark>[/.-])(?P<b>\d\d?)[/.-](?P<year>\d{4}|\d\d)"
    r"(?:,? (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? ?(?P<half>[AaPp][Mm])?)?$"
)
_DAY, _MONTH = r"(?P<day>\d\d?)", r"(?P<month>[a-zç]{3,9})\.?"
_NAMED = (
    rf"^{_DAY}(?:[ /-]?| de ){_MONTH}(?:[ /-]?|, | de )(?P<year>\d{{4}}|\d\d)$",
    rf"^{_MONTH} {_DAY},? (?P<year>\d{{4}})$",
)
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}
_LAST_SHORT_YEAR = 39


def naive(dates: pd.Series) -> pd.Series:
    if isinstance(dates.dtype, pd.DatetimeTZDtype):
        dates = dates.dt.tz_convert(None)
    return dates.astype("datetime64[us]")


def _parsed(text: pd.Series, pattern: str) -> np.ndarray:
    return naive(pd.to_datetime(text, format=pattern, errors="coerce", utc=True)).to_numpy().copy()


@dataclass(frozen=True)
class DateReadings:
    """Each text as a date with the day first and with the month first; NaT where it is not."""

    day_first: np.ndarray
    month_first: np.ndarray

    @classmethod
    def of(cls, text: pd.Series, pattern: str | None = None) -> "DateReadings":
        text = text.reset_index(drop=True)
        plain = _parsed(text.where(text.str.fullmatch(_ISO)), "ISO8601")
        if pattern:
            plain = np.where(np.isnat(plain), _parsed(text, pattern), plain)
        plain = np.where(np.isnat(plain), _with_month_names(text.str.lower()), plain)
        local = text.str.match(_LOCAL).to_numpy(dtype=bool) & np.isnat(plain)
        readings = plain.copy(), plain.copy()
        if local.any():
            parts = pd.DataFrame(pc.extract_regex(arrow(text[local]), _LOCAL).to_pylist())
            for reading, day, month in zip(readings, "ab", "ba", strict=True):
                reading[local] = _assemble(parts, day, month)
        return cls(*readings)

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnat(self.day_first) | ~np.isnat(self.month_first)

    @property
    def ambiguous(self) -> np.ndarray:
        both = ~np.isnat(self.day_first) & ~np.isnat(self.month_first)
        return both & (self.day_first != self.month_first)

    @property
    def marks(self) -> set[str]:
        """The orders, "day" or "month" first, that some text leaves no doubt about."""
        proofs = {"day": np.isnat(self.month_first), "month": np.isnat(self.day_first)}
        return {order for order, proof in proofs.items() if (proof & self.readable).any()}

    def under(self, order: str | None) -> np.ndarray:
        """With no `order`, text that is two dates is none."""
        if order is None:
            return np.where(self.ambiguous, np.datetime64("NaT", "us"), self.under("day"))
        both = self.day_first, self.month_first
        first, second = both if order == "day" else both[::-1]
        return np.where(np.isnat(first), second, first)


def _full_year(digits: pd.Series) -> pd.Series:
    year = digits.astype(int)
    return year + (digits.str.len() == 2) * np.where(year > _LAST_SHORT_YEAR, 1900, 2000)


def _with_month_names(text: pd.Series) -> np.ndarray:
    dates = np.full(len(text), np.datetime64("NaT", "us"))
    for form in _NAMED:
        if (found := text.str.match(form).to_numpy(dtype=bool)).any():
            parts = text[found].str.extract(form)
            calendar = parts.assign(
                year=_full_year(parts["year"]), month=parts["month"].map(_MONTHS)
            )
            dates[found] = naive(pd.to_datetime(calendar, errors="coerce")).to_numpy()
    return dates


def _assemble(parts: pd.DataFrame, day: str, month: str) -> np.ndarray:
    fields = parts.drop(columns=["mark", "half"]).replace("", "0").astype(int)
    short = (parts["year"].str.len() == 2).to_numpy()
    year = _full_year(parts["year"])
    half = parts["half"].str.lower()
    hour = fields["hour"].where(half == "", fields["hour"] % 12 + 12 * (half == "pm"))
    calendar = pd.DataFrame({"year": year, "month": fields[month], "day": fields[day]})
    seconds = hour * 3600 + fields["minute"] * 60 + fields["second"]
    dates = pd.to_datetime(calendar, errors="coerce") + pd.to_timedelta(seconds, unit="s")
    # "1.2.10" is far more often a version or a section than a date.
    return naive(dates.mask(short & (parts["mark"] == "."))).to_numpy()
