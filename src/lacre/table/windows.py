"""Summaries of what happened to a group in a window of time. Lags, history and targets all use it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Reduction = Literal["sum", "min", "max"]
_REDUCE: dict[str, np.ufunc] = {"sum": np.add, "min": np.fmin, "max": np.fmax}


@dataclass(frozen=True)
class Window:
    """For each row that asks, the cells from `first` up to but not including `end`."""

    first: np.ndarray
    end: np.ndarray
    placed: np.ndarray
    """False for a row that has no group or no time."""


class Records:
    """Things that happened, each to a group at a time. A cell holds those that share both."""

    def __init__(self, groups: np.ndarray, times: np.ndarray) -> None:
        """A record whose time is NaN is in no window."""
        placed = ~np.isnan(times)
        group, known = pd.factorize(groups[placed])
        time, self._times = pd.factorize(times[placed], sort=True)
        self._groups, self._span = pd.Index(known), len(self._times) + 1
        cells, self._cells = pd.factorize(group * self._span + time, sort=True)
        self.cell = np.full(len(times), -1)
        self.cell[placed] = cells

    def window(self, groups: np.ndarray, start: np.ndarray, end: np.ndarray) -> Window:
        """Each group's records from `start` up to but not including `end`."""
        base = self._groups.get_indexer(groups) * self._span
        first, last = (
            np.searchsorted(self._cells, base + np.searchsorted(self._times, edge))
            for edge in (start, end)
        )
        placed = ~np.isnan(start) & ~np.isnan(end)
        return Window(first, np.where(placed, np.maximum(first, last), first), placed)

    def reduce(self, window: Window, values: np.ndarray, how: Reduction) -> np.ndarray:
        """NaN values are left out. A window with no value gives 0 for a sum, and NaN otherwise."""
        return _over(window, self._by_cell(values, how), how)

    def cells_with(self, window: Window, values: np.ndarray) -> np.ndarray:
        """How many of each window's times have a value."""
        filled = np.append(0, np.cumsum(~np.isnan(self._by_cell(values, "max"))))
        return filled[window.end] - filled[window.first]

    def last(self, window: Window, ordered: np.ndarray) -> np.ndarray:
        """The record in each window that comes last in `ordered`, a list of records; or -1."""
        rank = np.full(len(self.cell), np.nan)
        rank[ordered] = np.arange(len(ordered))
        found = np.nan_to_num(self.reduce(window, rank, "max"), nan=-1).astype(int)
        return np.append(ordered, -1)[found]

    def _by_cell(self, values: np.ndarray, how: Reduction) -> np.ndarray:
        usable = ~np.isnan(values) & (self.cell >= 0)
        if how == "sum":
            return np.bincount(self.cell[usable], values[usable], len(self._cells)) + 0.0
        totals = np.full(len(self._cells), np.nan)
        _REDUCE[how].at(totals, self.cell[usable], values[usable])
        return totals


def _over(window: Window, blocks: np.ndarray, how: Reduction) -> np.ndarray:
    """A window is put together from blocks of 1, 2, 4, ... cells, so a long one costs little.

    A difference of running totals would be quicker, but its rounding would depend on other rows.
    """
    combine, position, length = _REDUCE[how], window.first.copy(), window.end - window.first
    found = np.where(window.placed, 0.0 if how == "sum" else np.nan, np.nan)
    for power in range(int(length.max(initial=0)).bit_length()):
        size = 1 << power
        rows = np.flatnonzero(length & size)
        found[rows] = combine(found[rows], blocks[position[rows]])
        position[rows] += size
        blocks = combine(blocks[:-size], blocks[size:])
    return found


def taken(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """The cells at these positions, with a blank for -1."""
    cells = column.astype("boolean") if column.dtype == bool else column
    values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
    return pd.Series(pd.api.extensions.take(values, rows, allow_fill=True))
