"""A column's type: decided once from some rows, then applied to any."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacre.columns.bounds import bound_values
from lacre.columns.centuries import from_year, have_short_years
from lacre.columns.dates import as_dates, serial_dates
from lacre.columns.doubts import settled
from lacre.columns.durations import seconds_in
from lacre.columns.frames import cells_of, frame_of
from lacre.columns.names import Missing, missing_in
from lacre.columns.numbers import CODE, DASH, LONE_FOOTNOTE, as_numbers, times_ten_to
from lacre.columns.periods import only_look_like_months
from lacre.columns.prose import words_per_text
from lacre.columns.spelling import PLAIN as PLAIN
from lacre.columns.spelling import Spelling as Spelling
from lacre.columns.text import (
    NOT_AVAILABLE,
    arrow,
    as_text,
    by_value,
    folded,
    is_date,
    is_number,
    plain_dtype,
    say_unknown,
    truths,
)
from lacre.columns.values import blank_out, commonest_spellings

Kind = Literal["number", "category", "date", "text"]
UNIQUE_SHARE = 0.98
# Learners count in 32-bit floats. A number beyond those is some program's mark for "missing".
LARGEST = 1e38
_NO_WORDS = pd.Series(dtype="str")


@dataclass(frozen=True)
class Typed:
    values: pd.Series
    strange_cells: pd.Series = field(default_factory=lambda: _NO_WORDS)
    """Cells that held something, but no readable number or date, or no known category."""

    @property
    def strange(self) -> int:
        return len(self.strange_cells)


@dataclass(frozen=True)
class ColumnType:
    kind: Kind
    levels: list[str] = field(default_factory=list)
    bounds: bool = False
    """Whether a bound such as "<1" is a number. Stored models that took it for a blank still do."""
    above_one: bool = False
    """Whether most of its numbers are, so that a cell that shows 55% stands for 55, not 0.55."""

    def __getstate__(self) -> dict[str, Any]:
        """Only plain values: a cached pandas object would tie the pickle to pandas' internals."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of format 1 also hold such cached objects, which are left behind."""
        vars(self).update(
            {each.name: state[each.name] for each in fields(self) if each.name in state}
        )

    def apply(self, raw: pd.Series, spelling: Spelling = PLAIN, name: str = "") -> Typed:
        """Each cell's result depends on that cell alone. An unknown category keeps its text.

        `name` finds what `spelling` knows about this column in particular.
        """
        if self.kind == "number" and _are_plain_numbers(raw):
            return Typed(raw)
        raw = plain_dtype(raw)
        if self.kind == "text":
            return Typed(as_text(raw))
        if self.kind == "category":
            return self._categories(raw, spelling, name)
        values = (
            _numbers(raw, spelling, name, self.bounds)
            if self.kind == "number"
            else _dates(raw, spelling, name)
        )
        return Typed(values, words_in(raw, values))

    @cached_property
    def _levels(self) -> pd.Series:
        return pd.Series(self.levels, dtype="str")

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(pd.Index(self._levels))

    @cached_property
    def _folded(self) -> pd.Index:
        return pd.Index(folded(self._levels))

    @cached_property
    def _by_number(self) -> pd.Series:
        return _positions(as_numbers(self._levels).fillna(truths(self._levels)))

    @cached_property
    def _by_date(self) -> pd.Series:
        return _positions(as_dates(self._levels))

    def _categories(self, raw: pd.Series, spelling: Spelling, name: str) -> Typed:
        if raw.dtype == "category" and raw.cat.categories.equals(pd.Index(self._levels)):
            return Typed(raw)
        if raw.dtype == "str":
            places = pc.index_in(arrow(raw), pa.array(self.levels, pa.large_string()))
            if places.null_count == raw.isna().sum():  # each cell is spelt just as its level is
                exact = pd.Categorical.from_codes(
                    places.fill_null(-1).to_numpy(), dtype=self._dtype
                )
                return Typed(pd.Series(exact, raw.index))
        codes, distinct = pd.factorize(as_text(raw))
        text = pd.Series(distinct, dtype="str")
        found = self._folded.get_indexer(folded(text))
        if (unknown := found < 0).any():
            found[unknown] = self._spelt_otherwise(text[unknown], spelling, name)
        unknown = found < 0
        found[unknown] = len(self.levels) + np.arange(unknown.sum())
        levels = pd.Index([*self.levels, *text[unknown]], dtype="str")
        positions = np.append(found, -1)[codes]
        values = pd.Series(pd.Categorical.from_codes(positions, levels), index=raw.index)
        return Typed(values, values[positions >= len(self.levels)])

    def _spelt_otherwise(self, text: pd.Series, spelling: Spelling, name: str) -> np.ndarray:
        """Other tools read "01" as 1, write 1 as "1.0" or TRUE, and give a code for its label."""
        found = pd.Series(np.nan, index=text.index)
        if (labels := spelling.of(name).labels) and not labels.scale:
            places = self._folded.get_indexer(folded(text.map(labels.by_code).astype("str")))
            found[places >= 0] = places[places >= 0]
        if len(self._by_number):
            short = text.mask((text.str.len() > 15) & text.str.fullmatch(r"[\d.]+"))
            found = found.fillna(_numbers(short, spelling, name).map(self._by_number))
        if len(self._by_date):
            dates = as_dates(text, spelling.date_order, spelling.date_format)
            found = found.fillna(dates.map(self._by_date))
        return found.fillna(-1).to_numpy(int)

    def relearned(self, column: pd.Series) -> "ColumnType":
        """The same kind, with the categories that these rows hold."""
        if self.kind != "category":
            return self
        return replace(self, levels=list(commonest_spellings(as_text(column)).values()))


def _are_plain_numbers(raw: pd.Series) -> bool:
    return raw.dtype == np.float64 and not (np.abs(raw.to_numpy()) > LARGEST).any()


def _positions(values: pd.Series) -> pd.Series:
    """From each value that stands once to its position."""
    values = values.dropna().drop_duplicates(keep=False)
    return pd.Series(values.index, index=values.to_numpy())


def _numbers(raw: pd.Series, spelling: Spelling, name: str, bounds: bool = False) -> pd.Series:
    own, decimal = spelling.of(name), spelling.decimal_in(name) or "."

    def from_words(text: pd.Series) -> pd.Series:
        numbers = truths(text)
        if spelling.dash == "zero":
            numbers[text.str.match(DASH)] = 0.0
        if bounds:
            numbers = numbers.fillna(bound_values(text, decimal))
        if own.duration:
            numbers = numbers.fillna(pd.Series(seconds_in(text, own.duration)))
        if own.labels:
            codes = {label: code for code, label in own.labels.by_code.items()}
            numbers = numbers.fillna(as_numbers(text.map(codes).astype("str")))
        return numbers

    values = as_numbers(raw, decimal, footnotes=True)
    unread = pd.isna(values.array) & ~pd.isna(raw.array)
    if unread.any():
        values = values.copy()
        values[unread] = by_value(as_text(raw[unread]), from_words).to_numpy()
    if own.percent == "fraction" and not is_number(raw):
        signed = as_text(raw).str.contains("%").to_numpy(dtype=bool)
        values = values.mask(signed, times_ten_to(-2, values))
    if own.footnoted and not is_number(raw):
        values = values.mask(as_text(raw).str.match(LONE_FOOTNOTE).to_numpy(dtype=bool))
    huge = np.abs(values.to_numpy()) > LARGEST
    return values.mask(huge) if huge.any() else values


def _dates(raw: pd.Series, spelling: Spelling, name: str) -> pd.Series:
    values = as_dates(raw, spelling.date_order, spelling.date_format, spelling.zone)
    if (first := spelling.of(name).first_year) and not is_date(raw):
        short = have_short_years(as_text(raw), spelling.date_format)
        values = pd.Series(from_year(first, values.to_numpy(), short), raw.index)
    unread = pd.isna(values.array) & ~pd.isna(raw.array)
    if unread.any():
        values = values.copy()
        values[unread] = serial_dates(as_text(raw[unread]))
    return values


def words_in(raw: pd.Series, values: pd.Series) -> pd.Series:
    """The cells that were lost in reading `raw` as `values`, other than the usual blanks."""
    unread = pd.isna(values.array) & ~pd.isna(raw.array)
    if not unread.any():
        return _NO_WORDS
    lost = as_text(raw[unread]).dropna()
    return lost[~folded(lost).isin(NOT_AVAILABLE)]


def decide_type(column: pd.Series, *, categorical: bool = False) -> ColumnType:
    kind = "category" if categorical else _kind(column)
    if kind != "number":
        return ColumnType(kind).relearned(column)
    sizes = np.abs(as_numbers(column).to_numpy())
    return ColumnType(kind, bounds=True, above_one=bool((sizes > 1).sum() * 2 > (sizes > 0).sum()))


def are_long_codes(column: pd.Series) -> bool:
    """Whether it holds whole numbers that would lose digits as floats."""
    return column.dtype.kind in "iu" and bool((column.astype("float64").abs() >= 2**53).any())


def _kind(column: pd.Series) -> Kind:
    if (is_number(column) and not are_long_codes(column)) or column.isna().all():
        return "number"
    if is_date(column):
        return "date"
    counts = as_text(column).value_counts()
    text = pd.Series(counts.index, dtype="str")
    real = ~folded(text).isin(NOT_AVAILABLE).to_numpy(dtype=bool)
    text, cells = text[real], counts.to_numpy()[real]
    if not len(text):
        return "number"
    if text.str.contains(r"\d").any() and not too_wordy(text, cells):
        known, numbers = ~say_unknown(text), as_numbers(text).notna().to_numpy()
        exact = known.copy()
        exact[~numbers] &= bound_values(text[~numbers]).isna().to_numpy()
        coded = text.str.fullmatch(CODE).any()
        if numbers.any() and not coded and mostly(numbers[exact], cells[exact]):
            return "number"
        dates = as_dates(text[known]).notna().to_numpy()
        if dates.any() and mostly(dates, cells[known]) and not only_look_like_months(text[known]):
            return "date"
    words = words_per_text(text)
    unique = len(text) >= max(10, UNIQUE_SHARE * cells.sum())
    varied = len(text) > max(100, 0.2 * cells.sum()) and words >= 2
    return "text" if unique or varied or (words >= 6 and len(text) > 100) else "category"


def mostly(read: np.ndarray, cells: np.ndarray) -> bool:
    """Nearly all cells read; or many values do, beside a word or two that stand for "unknown"."""
    share = cells[read].sum() / cells.sum()
    return bool(share >= 0.9 or (read.sum() > 10 and (~read).sum() <= 3 and share >= 0.2))


def too_wordy(text: pd.Series, cells: np.ndarray) -> bool:
    """Whether sentences without a digit are so many that no reading could pass `mostly`."""
    long = (text.str.len() > 30) & text.str.contains(r"[a-zA-Z]") & ~text.str.contains(r"\d")
    return bool(long.sum() > 3 and cells[long.to_numpy(dtype=bool)].sum() > 0.1 * cells.sum())


@dataclass(frozen=True)
class Schema:
    """The types of a table's columns, and what is needed to read raw rows into them."""

    types: dict[str, ColumnType]
    missing: Missing = field(default_factory=list)
    spelling: Spelling = PLAIN

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.types.items()}

    def only(self, names: list[str]) -> "Schema":
        return replace(self, types={name: self.types[name] for name in names})

    def relearned(self, rows: pd.DataFrame) -> "Schema":
        return replace(self, types={n: t.relearned(rows[n]) for n, t in self.types.items()})

    def apply(self, raw: pd.DataFrame, spelling: Spelling) -> tuple[pd.DataFrame, dict[str, int]]:
        """The typed columns, and for each the count of its strange cells, where it has any."""
        typed = {name: self.typed(raw[name], spelling, name) for name in self.types}
        values = {name: cells_of(column.values) for name, column in typed.items()}
        strange = {name: column.strange for name, column in typed.items() if column.strange}
        return frame_of(values, raw.index), strange

    def typed(self, raw: pd.Series, spelling: Spelling, name: str) -> Typed:
        column, missing = self.types[name], missing_in(self.missing, name)
        if labels := spelling.of(name).labels:
            missing = [*missing, *labels.blank, *(labels.by_code[code] for code in labels.blank)]
        cells = blank_out(plain_dtype(raw), missing)
        typed = column.apply(cells, settled(spelling, name, column.kind, cells), name)
        if column.kind != "number" or is_number(cells):
            return typed
        # The code -9.5 may have been written as "-9,500".
        return replace(typed, values=blank_out(typed.values, missing))
