"""Dates from text, as people write them: either day-month order, any clock, a time zone."""

import numpy as np
import pandas as pd

from lacre.columns.frozen.dates import DateReadings as DateReadings
from lacre.columns.frozen.dates import naive
from lacre.columns.periods import period_starts
from lacre.columns.text import as_text, by_value, is_date, plain_dtype

# Hours ahead of UTC. A name with no one usual meaning, such as IST, is left unread.
_ZONES = {
    "": 0,
    "z": 0,
    "gmt": 0,
    "utc": 0,
    "brt": -3,
    "brst": -2,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
}
_LAST_SERIAL = 73051
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun|seg|ter|qua|qui|sex|sáb|dom)[a-zç-]*\.?,? )?"
_TIMED = (
    rf"^{_WEEKDAY}(?P<date>.{{6,30}}?)(?:,? |t| às | at | - )"
    r"(?P<hour>[01]?\d|2[0-3])[:h](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]\.? ?m\.?|da manhã|da tarde|da noite)?"
    rf" ?(?P<zone>{'|'.join(filter(None, _ZONES))})?"
    r" ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)


def with_times(readings: DateReadings, text: pd.Series) -> DateReadings:
    """The readings of `text`, and those of its unread cells that are a date and then a time."""
    unread = text.reset_index(drop=True)[~readings.readable]
    unread = unread[unread.str.contains(r"\d[:h]\d\d")].str.lower()
    if not len(unread):
        return readings
    unread = unread.str.replace("[\u00a0\u202f ]+", " ", regex=True)
    parts = unread.str.replace("\N{MINUS SIGN}", "-").str.extract(_TIMED).dropna(subset="date")
    if not len(parts):
        return readings
    days, times = DateReadings.of(parts["date"]), _since_midnight(parts.fillna(""))
    day_first, month_first = readings.day_first.copy(), readings.month_first.copy()
    day_first[parts.index] = days.day_first + times
    month_first[parts.index] = days.month_first + times
    return DateReadings(day_first, month_first)


def _since_midnight(parts: pd.DataFrame) -> np.ndarray:
    """The time of day in UTC."""
    clock = parts[["hour", "minute", "second", "hours", "minutes"]].replace("", "0").astype(float)
    afternoon = parts["half"].str.contains("^p|tarde|noite")
    hour = clock["hour"].where(parts["half"] == "", clock["hour"] % 12 + 12 * afternoon)
    offset = (clock["hours"] + clock["minutes"] / 60) * np.where(parts["sign"] == "-", -1, 1)
    ahead = offset.where(parts["sign"] != "", parts["zone"].map(_ZONES))
    seconds = (hour - ahead) * 3600 + clock["minute"] * 60 + clock["second"]
    return (seconds * 1e6).round().to_numpy(np.int64).astype("timedelta64[us]")


def completed(readings: DateReadings, dates: np.ndarray) -> DateReadings:
    """The readings, with these dates in the places that they leave unread."""
    both = readings.day_first, readings.month_first
    return DateReadings(*(np.where(readings.readable, each, dates) for each in both))


def with_periods(readings: DateReadings, text: pd.Series) -> DateReadings:
    return completed(readings, period_starts(text.mask(readings.readable)))


def serial_dates(text: pd.Series) -> np.ndarray:
    """The dates that a spreadsheet writes as numbers of five digits, from 1927 to 2099."""
    days = text.where(text.str.fullmatch(r"[1-7]\d{4}(?:[.,]\d+)?")).str.replace(",", ".")
    seconds = (days.astype(float) * 86400).round().where(lambda s: s < _LAST_SERIAL * 86400)
    return naive(pd.to_datetime(seconds, unit="s", origin="1899-12-30")).to_numpy()


def read_dates(text: pd.Series, pattern: str | None = None) -> DateReadings:
    return with_periods(with_times(DateReadings.of(text, pattern), text), text)


def as_dates(column: pd.Series, order: str | None = None, pattern: str | None = None) -> pd.Series:
    """Dates without a time zone, with NaT for whatever is not one or, with no `order`, is two."""
    column = plain_dtype(column)
    if is_date(column):
        return naive(column)
    return by_value(as_text(column), lambda text: pd.Series(read_dates(text, pattern).under(order)))
