"""A column's type: decided once from some rows, then applied to any."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from lacre.columns.dates import as_dates
from lacre.columns.names import Missing, missing_in
from lacre.columns.numbers import CODE, as_numbers
from lacre.columns.text import NOT_AVAILABLE, as_text, folded, is_date, is_number
from lacre.columns.values import blank_out, commonest_spellings

Kind = Literal["number", "category", "date", "text"]
UNIQUE_SHARE = 0.98
_NO_WORDS = pd.Series(dtype="str")


@dataclass(frozen=True)
class Spelling:
    """How a file writes numbers and dates; None where nothing in it shows."""

    decimal: str | None = None
    date_order: str | None = None
    date_format: str | None = None


PLAIN = Spelling()


@dataclass(frozen=True)
class Typed:
    values: pd.Series
    strange: int
    """Cells that held something, but no readable number or date, or no known category."""


@dataclass(frozen=True)
class ColumnType:
    kind: Kind
    levels: list[str] = field(default_factory=list)

    def apply(self, raw: pd.Series, spelling: Spelling = PLAIN) -> Typed:
        """Each cell's result depends on that cell alone. An unknown category keeps its text."""
        if self.kind == "text":
            return Typed(as_text(raw), 0)
        if self.kind == "category":
            return self._categories(raw, spelling)
        if self.kind == "number":
            values = as_numbers(raw, spelling.decimal or ".")
        else:
            values = as_dates(raw, spelling.date_order, spelling.date_format)
        return Typed(values, len(words_in(raw, values)))

    @cached_property
    def _levels(self) -> pd.Index:
        return pd.Index(self.levels, dtype="str")

    @cached_property
    def _known(self) -> tuple[pd.Index, pd.Series]:
        """The levels' folded texts, and their positions by numeric value where that is one."""
        levels = pd.Series(self.levels, dtype="str")
        numbers = as_numbers(levels).dropna().drop_duplicates(keep=False)
        return pd.Index(folded(levels)), pd.Series(numbers.index, index=numbers.to_numpy())

    def _categories(self, raw: pd.Series, spelling: Spelling) -> Typed:
        if raw.dtype == "category" and raw.cat.categories.equals(self._levels):
            return Typed(raw, 0)
        codes, distinct = pd.factorize(as_text(raw))
        text = pd.Series(distinct, dtype="str")
        by_text, by_number = self._known
        found = by_text.get_indexer(folded(text))
        if (found < 0).any() and len(by_number):
            # Other tools read the code "01" as 1, and write 1 as "1.0".
            numbers = as_numbers(text.mask(text.str.len() > 15), spelling.decimal or ".")
            found = np.where(found < 0, numbers.map(by_number).fillna(-1).to_numpy(int), found)
        unknown = found < 0
        found[unknown] = len(self.levels) + np.arange(unknown.sum())
        levels = pd.Index([*self.levels, *text[unknown]], dtype="str")
        positions = np.append(found, -1)[codes]
        values = pd.Series(pd.Categorical.from_codes(positions, levels), index=raw.index)
        return Typed(values, int((positions >= len(self.levels)).sum()))

    def relearned(self, column: pd.Series) -> "ColumnType":
        """The same kind, with the categories that these rows hold."""
        if self.kind != "category":
            return self
        return replace(self, levels=list(commonest_spellings(as_text(column)).values()))


def words_in(raw: pd.Series, values: pd.Series) -> pd.Series:
    """The cells that were lost in reading `raw` as `values`, other than the usual blanks."""
    unread = pd.isna(values.array) & ~pd.isna(raw.array)
    if not unread.any():
        return _NO_WORDS
    lost = as_text(raw[unread]).dropna()
    return lost[~folded(lost).isin(NOT_AVAILABLE)]


def decide_type(column: pd.Series, *, categorical: bool = False) -> ColumnType:
    return ColumnType("category" if categorical else _kind(column)).relearned(column)


def _kind(column: pd.Series) -> Kind:
    if column.isna().all():
        return "number"
    if is_date(column):
        return "date"
    if is_number(column):
        return "number"
    counts = as_text(column).value_counts()
    text = pd.Series(counts.index, dtype="str")
    real = ~folded(text).isin(NOT_AVAILABLE).to_numpy(dtype=bool)
    text, cells = text[real], counts.to_numpy()[real]
    if not len(text):
        return "number"
    if not text.str.fullmatch(CODE).any() and mostly(as_numbers(text).notna().to_numpy(), cells):
        return "number"
    if mostly(as_dates(text).notna().to_numpy(), cells):
        return "date"
    words = text.str.count(" ").mean() + 1
    unique = len(text) >= max(10, UNIQUE_SHARE * cells.sum())
    varied = len(text) > max(100, 0.2 * cells.sum()) and words >= 2
    return "text" if unique or varied or (words >= 6 and len(text) > 100) else "category"


def mostly(read: np.ndarray, cells: np.ndarray) -> bool:
    """Nearly all cells read; or many values do, beside a word or two that stand for "unknown"."""
    share = cells[read].sum() / cells.sum()
    return bool(share >= 0.9 or (read.sum() > 10 and (~read).sum() <= 3 and share >= 0.2))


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
        typed = {
            name: column.apply(blank_out(raw[name], missing_in(self.missing, name)), spelling)
            for name, column in self.types.items()
        }
        values = {name: column.values.array for name, column in typed.items()}
        strange = {name: column.strange for name, column in typed.items() if column.strange}
        return pd.DataFrame(values, index=raw.index, copy=False), strange
