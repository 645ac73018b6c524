"""Summaries of what happened to a group in a window of time. Lags, history and targets all use it."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.linalg.blas import dtbsv

Reduction = Literal["sum", "min", "max"]
_REDUCE: dict[str, np.ufunc] = {"sum": np.add, "min": np.fmin, "max": np.fmax}
_SHORT = 2048


@dataclass(frozen=True)
class Window:
    """For each row that asks, the cells from `first` up to but not including `end`."""

    first: np.ndarray
    end: np.ndarray
    placed: np.ndarray
    """False for a row that has no group or no time."""
    until: np.ndarray
    """The time at which each ends."""


class Records:
    """Things that happened, each to a group at a time. A cell holds those that share both."""

    def __init__(self, groups: np.ndarray, times: np.ndarray) -> None:
        """A record whose time is NaN is in no window."""
        placed = np.flatnonzero(~np.isnan(times))
        whole = len(placed) == len(times)
        keys, known = pd.factorize(groups if whole else groups[placed])
        self._times, ranks = _ranked(times if whole else times[placed])[:2]
        self._groups, self._span = pd.Index(known), len(self._times) + 1
        keys *= self._span
        keys += ranks
        del ranks
        self._cells, cells, order = _ranked(keys)
        self._order, self.cell = placed[order], np.full(len(times), -1)
        self.cell[placed] = cells
        self._size = len(self._cells)
        self._last_by_cell: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def window(self, groups: np.ndarray, start: np.ndarray, end: np.ndarray) -> Window:
        """Each group's records from `start` up to but not including `end`."""
        base = self._groups.get_indexer(groups) * self._span
        sought = (_ranked(base + _places(self._times, edge)) for edge in (start, end))
        first, last = (np.searchsorted(self._cells, keys)[ranks] for keys, ranks, _ in sought)
        placed = ~np.isnan(start) & ~np.isnan(end)
        return Window(first, np.where(placed, np.maximum(first, last), first), placed, end)

    def around(self, window: Window) -> tuple["Records", Window, np.ndarray | slice]:
        """Only the records in these windows, if they are few, with their positions among all.

        A few rows then cost little, however many records there are.
        """
        if (window.end - window.first).sum() > self._size / 4:
            return self, window, slice(None)
        cells = np.unique(_ranges(window.first, window.end))
        first, end = self._bounds[cells], self._bounds[cells + 1]
        # In the table's own order, so that a sum is rounded as it is among all the records.
        at = np.sort(self._order[_ranges(first, end)])
        few = copy(self)
        del few._bounds
        few._last_by_cell, few._cells = {}, self._cells[cells]
        few.cell, few._size = np.searchsorted(cells, self.cell[at]), len(cells)
        start, stop = (np.searchsorted(cells, edge) for edge in (window.first, window.end))
        return few, replace(window, first=start, end=stop), at

    @cached_property
    def _bounds(self) -> np.ndarray:
        """Where each cell's records begin in `_order`."""
        return np.append(0, np.bincount(self.cell + 1, minlength=self._size + 1)[1:].cumsum())

    def count(self, window: Window, values: np.ndarray) -> np.ndarray:
        """How many of each window's records have a value."""
        running, blank = self._bounds, np.flatnonzero(np.isnan(values))
        if len(blank := self.cell[blank][self.cell[blank] >= 0]):
            running = running - np.bincount(blank + 1, minlength=self._size + 1).cumsum()
        return np.where(window.placed, running[window.end] - running[window.first], np.nan)

    def distinct(self, window: Window, values: np.ndarray) -> np.ndarray:
        """How many different values each window holds."""
        usable = ~np.isnan(values) & (self.cell >= 0)
        pairs = np.unique(pd.factorize(values[usable])[0] * (self._size + 1) + self.cell[usable])
        value, cell = np.divmod(pairs, self._size + 1)
        before = np.where(
            np.append(False, value[1:] == value[:-1])[: len(cell)], np.roll(cell, 1), -1
        )
        found = np.where(window.placed, 0.0, np.nan)
        rows = np.flatnonzero(window.first < window.end)
        rows = rows[np.lexsort((window.end[rows], window.first[rows]))]
        while len(rows):
            # Among windows that only move forward, a value is new to an unbroken run of them.
            forward = window.end[rows] == np.maximum.accumulate(window.end[rows])
            first, end = window.first[rows[forward]], window.end[rows[forward]]
            low = np.maximum(
                np.searchsorted(first, before, "right"), np.searchsorted(end, cell, "right")
            )
            high = np.maximum(np.searchsorted(first, cell, "right"), low)
            opened, closed = (np.bincount(edge, minlength=len(first) + 1) for edge in (low, high))
            found[rows[forward]], rows = (opened - closed).cumsum()[:-1], rows[~forward]
        return found

    def reduce(self, window: Window, values: np.ndarray, how: Reduction) -> np.ndarray:
        """NaN values are left out. A window with no value gives 0 for a sum, and NaN otherwise."""
        return _over(window, self._by_cell(values, how), how)

    def faded(self, window: Window, values: np.ndarray, half_life: float) -> np.ndarray:
        """The sum of each group's whole past, in which a value halves with each `half_life`."""
        groups, ranks = np.divmod(self._cells, self._span)
        times, band = self._times[ranks], np.zeros((2, self._size + 1), order="F")
        ages = np.where(np.diff(groups), np.inf, np.diff(times))
        band[1, : len(ages)] = -np.exp2(-ages / half_life)
        # Each cell adds to what is left of the one before it, which is a banded system of equations.
        cells = np.nan_to_num(self._by_cell(values, "sum"), posinf=0, neginf=0)
        running = dtbsv(1, band, cells, lower=1, diag=1)
        found, rows = np.where(window.placed, 0.0, np.nan), window.first < window.end
        last = window.end[rows] - 1
        found[rows] = running[last] * np.exp2((times[last] - window.until[rows]) / half_life)
        return found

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
        """With a spare cell at the end. The last is kept, since several windows often follow."""
        if (kept := self._last_by_cell.get(how)) and kept[0] is values:
            return kept[1]
        usable = ~np.isnan(values) & (self.cell >= 0)
        cell, own = (self.cell, values) if usable.all() else (self.cell[usable], values[usable])
        if how == "sum":
            totals = np.bincount(cell, own, self._size + 1).astype(float, copy=False)
        else:
            _REDUCE[how].at(totals := np.full(self._size + 1, np.nan), cell, own)
        self._last_by_cell[how] = values, totals
        return totals


def _ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values in order, each value's place among them, and the order of all."""
    order = _rough_order(values)
    ordered = values[order]
    if (ordered[1:] < ordered[:-1]).any():
        mended = np.argsort(ordered, kind="stable")
        order, ordered = order[mended], ordered[mended]
    new = np.append(True, ordered[1:] != ordered[:-1])[: len(values)]
    ranks = np.empty(len(values), np.int32)
    ranks[order] = new.cumsum(dtype=np.int32) - 1
    return ordered[new], ranks, order


def _rough_order(values: np.ndarray) -> np.ndarray:
    """Sorting is far quicker than `argsort`, so each value's leading bits carry its position along."""
    if not len(values) or not np.isfinite(values).all() or not (spread := np.ptp(values)):
        return np.arange(len(values))
    bits = len(values).bit_length()
    packed = ((values - values.min()) * (2.0 ** (63 - bits) / (1.01 * spread))).astype(np.int64)
    packed <<= bits
    packed |= np.arange(len(values))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def _places(ordered: np.ndarray, sought: np.ndarray) -> np.ndarray:
    """As `searchsorted`, which is many times quicker for values that are distinct and in order."""
    codes, distinct = pd.factorize(sought, sort=True, use_na_sentinel=False)
    return np.searchsorted(ordered, distinct)[codes]


def _ranges(first: np.ndarray, end: np.ndarray) -> np.ndarray:
    lengths = end - first
    return np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def _over(window: Window, cells: np.ndarray, how: Reduction) -> np.ndarray:
    """A difference of running totals would be quicker, but its rounding would depend on other rows."""
    combine, length = _REDUCE[how], window.end - window.first
    found = np.where(window.placed, 0.0 if how == "sum" else np.nan, np.nan)
    short = np.flatnonzero((length > 0) & (length <= _SHORT))
    if len(short := short[np.argsort(window.first[short])]):
        edges = np.column_stack([window.first[short], window.end[short]]).ravel()
        found[short] = combine.reduceat(cells, edges)[::2]
    # A long window is put together from blocks of 1, 2, 4, ... cells, so that it costs little.
    length, position = np.where(length > _SHORT, length, 0), window.first.copy()
    for power in range(int(length.max(initial=0)).bit_length()):
        size = 1 << power
        rows = np.flatnonzero(length & size)
        found[rows] = combine(found[rows], cells[position[rows]])
        position[rows] += size
        cells = combine(cells[:-size], cells[size:])
    return found


def taken(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """The cells at these positions, with a blank for -1."""
    cells = column.astype("boolean") if column.dtype == bool else column
    values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
    return pd.Series(pd.api.extensions.take(values, rows, allow_fill=True))
