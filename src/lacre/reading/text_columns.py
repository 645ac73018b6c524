"""Whether a column of text holds numbers or dates, and each way in which it can be read."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lacre.audit.reading import Rule
from lacre.columns.bounds import bounds_in
from lacre.columns.centuries import have_short_years
from lacre.columns.dates import (
    DateReadings,
    completed,
    read_dates,
    serial_dates,
    with_periods,
    with_times,
)
from lacre.columns.durations import Lead, lead_of, seconds_in
from lacre.columns.names import fold
from lacre.columns.numbers import (
    CODE,
    DASH,
    FOOTNOTES,
    LONE_FOOTNOTE,
    NEGATIVES,
    SPACES,
    Readings,
    with_spellings,
)
from lacre.columns.periods import only_look_like_months
from lacre.columns.spelling import ColumnSpelling, Dash
from lacre.columns.text import NOT_AVAILABLE, folded, say_unknown
from lacre.columns.types import mostly, too_wordy
from lacre.columns.values import holds
from lacre.reading.request import Request

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_NO_NUMBER = r"\d[-/]\d|[A-Za-z]{2}(?:[^$]|$)"
_ERA = pd.Timedelta(days=30 * 365)
_DOTS = ["..", "...", "\N{HORIZONTAL ELLIPSIS}"]
# Only in a statistical table: elsewhere X may be a draw, or a class.
_WITHHELD = ["X", "x", "(X)", "(x)"]


@dataclass(frozen=True)
class TextColumn:
    """A column's distinct values. Each array but `codes` has one entry for each."""

    codes: np.ndarray
    text: pd.Series
    cells: np.ndarray
    """How many cells hold the value."""
    blank: np.ndarray
    real: np.ndarray
    """Neither blank nor a code for "missing"."""
    readings: Readings | DateReadings
    rules: dict[Rule, np.ndarray] = field(default_factory=dict)
    """The values that each rule interpreted."""
    duration: Lead | None = None

    @property
    def numeric(self) -> bool:
        return isinstance(self.readings, Readings)

    @property
    def doubtful(self) -> pd.Series:
        return self.text[self.readings.ambiguous & self.real]

    @property
    def mostly_read(self) -> bool:
        """Bounds and words for "unknown" count neither for nor against."""
        read = self.readings.readable
        real = self.real & ~self.rules.get("bound", np.False_)
        real[~read] &= ~say_unknown(self.text[~read])
        return bool(real.any()) and mostly(read[real], self.cells[real])

    @property
    def dash_is_zero(self) -> bool:
        """Accounts write zero as a dash, and so do tables that have another sign for unknown."""
        rules = self.rules
        signs = rules.get("negative", False) | rules.get("dash_unclear", False)
        accounts = np.any(signs) and self.text[signs].str.contains(r"[($€£]").any()
        return "symbol" in rules or bool(accounts)


def spread(values: pd.Series, codes: np.ndarray) -> pd.Series:
    return pd.Series(values.array.take(codes, allow_fill=True), copy=False)


def examine(
    name: str, column: pd.Series, request: Request, dash: Dash | None
) -> TextColumn | pd.Series:
    """A `TextColumn` if there are numbers or dates to read; otherwise the finished column."""
    codes, distinct = pd.factorize(column)
    text, kind = pd.Series(distinct, dtype="str"), request.kind_of(name)
    if kind != "date" and len(text) and text.str.fullmatch(_WHOLE).all():
        return spread(text.astype("int64[pyarrow]").astype("int64"), codes).set_axis(column.index)
    lenient = fold(name) not in request.labels
    digits = text.str.contains(r"\d").to_numpy(dtype=bool)
    if not digits.any() and not (lenient and dash == "zero" and text.str.match(DASH).any()):
        return column
    cells = np.bincount(codes[codes >= 0], minlength=len(text))
    blank = np.zeros(len(text), dtype=bool)
    blank[~digits] = folded(text[~digits]).isin(NOT_AVAILABLE)
    missing = request.options.missing_in(name)
    real = ~blank & ~holds(text, missing) if missing else ~blank
    if not real.any() or (kind is None and too_wordy(text[real], cells[real])):
        return column

    def seen_as(readings: Readings | DateReadings) -> TextColumn:
        return TextColumn(codes, text, cells, blank, real, readings)

    if lenient and kind is None and (serials := _with_serials(text.where(real), request)):
        found = seen_as(serials)
        if found.mostly_read:
            return found
    if not lenient and kind is None and text.str.fullmatch(r"\d+[Ee]\d+").any():
        return column  # the key "1E5" is not 100000
    if kind == "number" or (kind is None and _may_be_numbers(text[real], cells[real])):
        found = seen_as(Readings.of(text))
        if lenient and not found.readings.readable[real].all():
            found = _with_rewrites(found, request.fallback.of(name) if kind else None)
            found = _with_bounds(_with_signs(found, dash))
        if kind and (lead := request.fallback.of(name).duration):
            found = _with_durations(found, lead)
        if kind or found.mostly_read:
            return found
    if lenient and kind is None and (lead := lead_of(text[real])):
        nothing = np.full(len(text), np.nan)
        found = _with_signs(_with_durations(seen_as(Readings(nothing, nothing)), lead), dash)
        if found.mostly_read:
            return found
    dates = with_times(DateReadings.of(text, request.options.date_format), text)
    unread = real & ~dates.readable
    if lenient and unread.any() and (dates.readable.any() or have_short_years(text[real]).all()):
        dates = with_periods(dates, text)
    # A column of periods alone, with years in full, keeps their names, which filters and joins may use.
    found = seen_as(dates)
    dated = found.mostly_read and not only_look_like_months(text[real])
    return found if kind or dated else column


def _with_serials(text: pd.Series, request: Request) -> DateReadings | None:
    """The readings, if there are dates and numbers that as serials are dates of the same era."""
    if np.isnat(serials := serial_dates(text)).all():
        return None
    if not (written := text.str.contains(r"\d[-/.]\d+[-/.]\d|[A-Za-z].*\d|\d[-/]\d")).any():
        return None
    readings = read_dates(text.where(written), request.options.date_format)
    dates, middle = pd.Series(readings.under("day")), pd.Series(serials).median()
    near = dates.min() - _ERA <= middle <= dates.max() + _ERA
    return completed(readings, serials) if near else None


def _may_be_numbers(text: pd.Series, cells: np.ndarray) -> bool:
    possible = ~text.str.contains(_NO_NUMBER).to_numpy(dtype=bool)
    if possible.any() and not possible.all():
        words = text.reset_index(drop=True)[~possible]
        possible[[*words.index[say_unknown(words)], *bounds_in(words).index]] = True
    return mostly(possible, cells) and not text.str.fullmatch(CODE).any()


def _with_rewrites(column: TextColumn, trained: ColumnSpelling | None) -> TextColumn:
    """With odd spaces, negatives and footnote marks. `trained` is set if a model knows the column."""
    plain, text = column.readings, column.text.where(column.real)
    assert isinstance(plain, Readings)
    spaced = with_spellings(plain, text, SPACES)
    signed = with_spellings(spaced, text, NEGATIVES)
    noted = with_spellings(signed, text, FOOTNOTES)
    marked = noted.readable & ~signed.readable
    # Where most cells have a mark, it is part of the value, as in "3*" for a hotel.
    if not trained and column.cells[marked].sum() * 2 >= column.cells[column.real].sum():
        noted, marked = signed, np.zeros_like(marked)
    negative = signed.readable & ~spaced.readable
    column = replace(column, readings=noted)
    if trained.footnoted if trained else marked.any():
        lone = negative & text.str.match(LONE_FOOTNOTE).to_numpy(dtype=bool)
        column, negative = _blanked(column, lone), negative & ~lone
    return _noting(_noting(column, "negative", negative), "footnote", marked)


def _with_signs(column: TextColumn, dash: Dash | None) -> TextColumn:
    """With the signs that statistical tables use for zero and for unknown."""
    text, real = column.text, column.real
    dashes = text.str.match(DASH).to_numpy(dtype=bool) & real
    unknown = text.isin(_DOTS).to_numpy() & real
    if dash or unknown.any():
        unknown = text.isin(_DOTS + _WITHHELD).to_numpy() & real
    column = _blanked(column, unknown | (dashes & (dash == "missing")))
    if dash == "zero":
        return _noting(_holding(column, dashes, 0.0), "dash_zero", dashes)
    if dash is None:
        return _noting(replace(column, real=column.real & ~dashes), "dash_unclear", dashes)
    return column


def _with_bounds(column: TextColumn) -> TextColumn:
    """With the limit of each bound, whose marks are read like those of the other numbers."""
    before = column.readings
    assert isinstance(before, Readings)
    bounds = bounds_in(column.text[column.real & ~before.readable])
    limits = Readings.of(bounds["limit"].reindex(column.text.index))
    bounded = limits.readable
    readings = Readings(np.fmax(before.point, limits.point), np.fmax(before.comma, limits.comma))
    return _noting(replace(column, readings=readings), "bound", bounded)


def _with_durations(column: TextColumn, lead: Lead) -> TextColumn:
    seconds = seconds_in(column.text, lead)
    timed = ~np.isnan(seconds) & column.real
    return _noting(replace(_holding(column, timed, seconds), duration=lead), "duration", timed)


def _holding(column: TextColumn, where: np.ndarray, values: np.ndarray | float) -> TextColumn:
    before = column.readings
    assert isinstance(before, Readings)
    point, comma = (np.where(where, values, each) for each in (before.point, before.comma))
    return replace(column, readings=Readings(point, comma))


def _blanked(column: TextColumn, where: np.ndarray) -> TextColumn:
    emptied = _holding(column, where, np.nan)
    emptied = replace(emptied, blank=column.blank | where, real=column.real & ~where)
    return _noting(emptied, "symbol", where | column.rules.get("symbol", False))


def _noting(column: TextColumn, rule: Rule, values: np.ndarray) -> TextColumn:
    if not values.any():
        return column
    return replace(column, rules={**column.rules, rule: values})
