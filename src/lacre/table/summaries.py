"""The summaries that history and outcomes can take of the rows in a window."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.keys import key_hashes
from lacre.columns.target import yes_or_no
from lacre.columns.text import as_text, by_value, is_date, is_number, say_unknown
from lacre.columns.types import decide_type
from lacre.table.forecast import happened
from lacre.table.steps.derive import Condition
from lacre.table.windows import Records, Window, taken

if TYPE_CHECKING:
    from lacre.table.rows import StudyRows

_FADED_AWAY = 1e-250


class Past:
    """Rows that others look back on: the study's own, or those of an event table."""

    def __init__(self, rows: "StudyRows") -> None:
        self.rows = rows
        self._amounts: dict[str, np.ndarray] = {}
        self._keys: dict[str, np.ndarray] = {}
        self._conditions: dict[str, Condition] = {}

    @property
    def kept(self) -> np.ndarray:
        return self.rows.counted

    def cells(self, column: str) -> pd.Series:
        return self.rows.today if self._is_target(column) else self.rows.present(column)

    def _is_target(self, column: str) -> bool:
        return column == self.rows.study.target

    def amounts(self, key: str, column: str) -> np.ndarray:
        """A column as numbers. A yes is 1, and so is the event of a target."""
        if column not in self._amounts:
            cells, event = self.cells(column), self._is_target(column) and self.rows.event
            if cells.dtype == np.float64 and not event:
                self._amounts[column] = cells.to_numpy()
            else:
                self._amounts[column] = np.full(len(cells), np.nan)
                counted = cells[self.kept]
                read = happened(counted, event) if event else _as_amounts(key, column, counted)
                self._amounts[column][self.kept] = read
        return self._amounts[column]

    def keys(self, column: str) -> np.ndarray:
        """A number for each different value, whatever the rows' order; NaN for a blank."""
        if column not in self._keys:
            cells = self.cells(column)
            blank = (cells if is_number(cells) or is_date(cells) else as_text(cells)).isna()
            self._keys[column] = np.where(blank, np.nan, key_hashes(cells) >> np.uint64(11))
        return self._keys[column]

    def condition(self, key: str, sql: str, columns: list[str] | None = None) -> Condition:
        if sql not in self._conditions:
            condition = Condition(self.rows, f"{key}.where", sql)
            condition.bind(columns or self.rows.lineage.names)
            self._conditions[sql] = condition
        return self._conditions[sql]


def _as_amounts(key: str, column: str, cells: pd.Series) -> np.ndarray:
    if pd.api.types.is_bool_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    if (decided := decide_type(cells)).kind == "number":
        return decided.apply(cells).values.to_numpy()
    if not is_date(cells):
        answers = by_value(as_text(cells), lambda words: words.map(yes_or_no).astype(float))
        if answers.count() >= max(1, 0.9 * cells[~say_unknown(as_text(cells))].count()):
            return answers.to_numpy()
    found = as_text(cells).dropna().unique()
    raise StudyError(
        f"{key} needs numbers, or yes and no, but '{column}' holds {listing(found, 3)}. Make such a "
        f"""column under derive, for example with the condition "{column} = '{found[0]}'"."""
    )


@dataclass(frozen=True)
class Summary:
    """One summary of one column, or of the rows themselves, over those that meet `where`."""

    past: Past
    key: str
    how: str
    column: str | None
    where: str | None
    half_life: float | None = None
    """In the units of the records' times."""

    def over(
        self, records: Records, window: Window, times: np.ndarray, now: np.ndarray, unit: float
    ) -> pd.Series:
        """`times` are those of the past rows and `now` those of the rows that ask.

        Lengths of time are given in multiples of `unit`.
        """
        records, window, at = records.around(window)
        values, times = self._values(at), times[at]
        if self.how == "share":
            values = values * self._met(at)
        elif self.where:
            values = np.where(self._met(at), values, np.nan)

        def total(amounts: np.ndarray) -> np.ndarray:
            if self.half_life:
                return records.faded(window, amounts, self.half_life)
            return records.reduce(window, amounts, "sum")

        def counted() -> np.ndarray:
            return (
                total(1.0 - np.isnan(values)) if self.half_life else records.count(window, values)
            )

        match self.how:
            case "min" | "max":
                found = records.reduce(window, values, "min" if self.how == "min" else "max")
            case "count":
                found = counted()
            case "distinct":
                found = records.distinct(window, values)
            case "last":
                return self._last(records, window, at, values, times)
            case "since" | "since_first" | "gap":
                happening = np.where(np.abs(values) > 0, times, np.nan)
                found = self._lapse(records, window, happening, now) / unit
            case "sum":
                found = np.where(counted() > 0, total(values), np.nan)
            case "mean" | "share":
                found = total(values) / _above(counted(), _FADED_AWAY)
            case "std":
                count, first = _above(counted(), 1), total(values)
                found = np.sqrt(_spread(total(values**2), first, count) / (count - 1))
            case _:
                # Counted from the year 2000, so that the squares of times keep their digits.
                x = np.where(np.isnan(values), np.nan, times / unit - 10_957 * (unit > 1))
                count, sum_x = _above(counted(), 1), total(x)
                spread = _above(_spread(total(x**2), sum_x, count), 0)
                found = (total(x * values) - sum_x * total(values) / count) / spread
        return pd.Series(found)

    def _values(self, at: np.ndarray | slice) -> np.ndarray:
        if self.column is None:
            return np.broadcast_to(1.0, len(self.past.rows))[at]
        if self.how in ("distinct", "last"):
            return self.past.keys(self.column)[at]
        if self.how in ("count", "share"):
            return self.past.keys(self.column)[at] * 0 + 1
        amounts = self.past.amounts(f"{self.key}: {self.how}", self.column)
        return amounts if isinstance(at, slice) else amounts[at]

    def _met(self, at: np.ndarray | slice) -> np.ndarray:
        assert self.where is not None
        return self.past.condition(self.key, self.where).met[at]

    def _lapse(
        self, records: Records, window: Window, times: np.ndarray, now: np.ndarray
    ) -> np.ndarray:
        if self.how != "gap":
            return now - records.reduce(window, times, "max" if self.how == "since" else "min")
        span = records.reduce(window, times, "max") - records.reduce(window, times, "min")
        return span / _above(records.cells_with(window, times) - 1, 0)

    def _last(
        self,
        records: Records,
        window: Window,
        at: np.ndarray | slice,
        keys: np.ndarray,
        times: np.ndarray,
    ) -> pd.Series:
        """Of several at the last time, the values themselves choose one, and not the file's order."""
        assert self.column is not None
        filled = np.flatnonzero(~np.isnan(keys) & (records.cell >= 0))
        ordered = filled[np.lexsort((keys[filled], times[filled], records.cell[filled]))]
        found = records.last(window, ordered)
        return taken(self.past.cells(self.column).iloc[at], found)


def _above(values: np.ndarray, least: float) -> np.ndarray:
    return np.where(values > least, values, np.nan)


def _spread(squares: np.ndarray, total: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The sum of squared distances from the mean. What is mere rounding counts as none."""
    spread = squares - total**2 / count
    return np.where(spread < 1e-14 * squares, 0, spread)
