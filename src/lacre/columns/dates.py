"""Dates from text, as people write them: either day-month order, any clock, a time zone."""

from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lacre.columns.frozen.dates import DateReadings as DateReadings
from lacre.columns.frozen.dates import naive
from lacre.columns.periods import period_starts
from lacre.columns.text import arrow, as_text, by_value, is_date, plain_dtype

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
_HALF = r"[ap]\.? ?m\.?|da manhã|da tarde|da noite"
_NAMED_ZONE = "|".join(filter(None, _ZONES))
_ZONE = rf"(?P<zone>{_NAMED_ZONE})? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
_TIMED = (
    rf"^{_WEEKDAY}(?P<date>.{{6,30}}?)(?:,? |t| às | at | - )"
    r"(?P<hour>[01]?\d|2[0-3])[:h](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    rf" ?(?P<half>{_HALF})? ?{_ZONE}"
)
_ENDING = (
    rf"\d[:h]\d\d(?::\d\d(?:\.\d+)?)?\pZ?(?:{_HALF})?\pZ?"
    rf"(?P<ending>(?:{_NAMED_ZONE})? ?(?:[+-]\d\d?:?(?:\d\d)?)?)$"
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
    clock = parts[["hour", "minute", "second"]].replace("", "0").astype(float)
    afternoon = parts["half"].str.contains("^p|tarde|noite")
    hour = clock["hour"].where(parts["half"] == "", clock["hour"] % 12 + 12 * afternoon)
    seconds = (hour - _ahead(parts)) * 3600 + clock["minute"] * 60 + clock["second"]
    return (seconds * 1e6).round().to_numpy(np.int64).astype("timedelta64[us]")


def _ahead(parts: pd.DataFrame) -> pd.Series:
    """The hours by which a zone, as `_ZONE` finds it, is ahead of UTC."""
    hours, minutes = (parts[name].replace("", "0").astype(float) for name in ("hours", "minutes"))
    offset = (hours + minutes / 60) * np.where(parts["sign"] == "-", -1, 1)
    return offset.where(parts["sign"] != "", parts["zone"].map(_ZONES))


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


def as_dates(
    column: pd.Series, order: str | None = None, pattern: str | None = None, zone: str | None = None
) -> pd.Series:
    """Dates on their local clock, with NaT for whatever is not one or, with no `order`, is two.

    A time with a zone is moved to the clock of `zone`, if that is given.
    """
    column = plain_dtype(column)
    utc = _in_utc(column, order, pattern)
    return _on_clock(utc, _offsets(column, utc, zone))


def offsets_in(
    column: pd.Series, order: str | None = None, zone: str | None = None
) -> np.ndarray | None:
    """The seconds by which `as_dates` is ahead of UTC, with NaN for a time that has no zone.

    None if no time has one.
    """
    column = plain_dtype(column)
    written = _offsets(column, None, None)
    return (
        _offsets(column, _in_utc(column, order, None), zone)
        if zone and written is not None
        else written
    )


def offsets_at(seconds: np.ndarray, zone: str, *, local: bool = False) -> np.ndarray:
    """How far a zone is ahead of UTC at these times, which are in UTC or else `local`."""
    times = pd.DatetimeIndex(pd.to_datetime(np.floor(seconds), unit="s"))
    if local:
        summer = np.ones(len(times), dtype=bool)
        zoned = times.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
    else:
        zoned = times.tz_localize("UTC").tz_convert(zone)
    return (zoned.tz_localize(None) - zoned.tz_convert(None)).total_seconds().to_numpy()


def with_offsets(utc: pd.Series, offsets: np.ndarray) -> pd.Series:
    """A column that keeps its zones. pandas holds only one in a column, so several make it text."""
    distinct = np.unique(offsets[utc.notna().to_numpy()])
    if len(distinct) == 1 and not np.isnan(distinct[0]):
        return utc.dt.tz_localize("UTC").dt.tz_convert(timezone(timedelta(seconds=distinct[0])))
    minutes = pd.Series(offsets // 60, utc.index)
    suffixes = {
        m: f"{'+-'[int(m < 0)]}{abs(m) // 60:02.0f}:{abs(m) % 60:02.0f}"
        for m in minutes.dropna().unique()
    }
    clock = _on_clock(utc, offsets).dt.strftime("%Y-%m-%d %H:%M:%S.%f").str.removesuffix(".000000")
    return (clock + minutes.map(suffixes).fillna("").astype("str")).astype("str")


def in_zone(column: pd.Series, zone: str | None) -> pd.Series:
    """A column of times with zones, on the clock of this one. Any other column stays as it is."""
    if zone and isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(zone)
    if not zone or column.dtype != "str" or (offsets := offsets_in(column, zone=zone)) is None:
        return column
    utc = _in_utc(column, None, None)
    return (
        with_offsets(utc, offsets).fillna(column)
        if utc.count() < column.count()
        else with_offsets(utc, offsets)
    )


def _in_utc(column: pd.Series, order: str | None, pattern: str | None) -> pd.Series:
    if is_date(column):
        return naive(column)
    return by_value(as_text(column), lambda text: pd.Series(read_dates(text, pattern).under(order)))


def _on_clock(utc: pd.Series, offsets: np.ndarray | None) -> pd.Series:
    return utc if offsets is None else utc + np.nan_to_num(offsets).astype("timedelta64[s]")


def _offsets(column: pd.Series, utc: pd.Series | None, zone: str | None) -> np.ndarray | None:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        offsets = (column.dt.tz_localize(None) - naive(column)).dt.total_seconds().to_numpy()
    elif column.dtype.kind in "Mmbiuf":
        return None
    else:
        offsets = by_value(as_text(column), _written_offsets).to_numpy(float)
    if np.isnan(offsets).all():
        return None
    if zone and utc is not None:
        seconds = (utc - pd.Timestamp(0, unit="s")).dt.total_seconds().to_numpy()
        return np.where(np.isnan(offsets), np.nan, offsets_at(seconds, zone))
    return offsets


def _written_offsets(text: pd.Series) -> pd.Series:
    ends = pc.extract_regex(arrow(text.str.lower().str.replace("\N{MINUS SIGN}", "-")), _ENDING)
    endings = pd.Series(pc.struct_field(ends, "ending"), dtype="str")
    return by_value(
        endings, lambda each: _ahead(each.str.extract(_ZONE).fillna("")).where(each != "") * 3600
    )
