"""Rows laid out by group and period, so that each can look at its group's other periods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_REDUCE = {"sum": np.add, "min": np.fmin, "max": np.fmax}


@dataclass(frozen=True)
class Panel:
    """A cell is one group in one period. Cells are in order of group, and then of period."""

    cell: np.ndarray
    """Each row's cell; -1 if it has no group or no period."""
    group: np.ndarray
    period: np.ndarray
    span: int

    @classmethod
    def of(cls, groups: np.ndarray, periods: np.ndarray) -> "Panel":
        """`periods` is NaN for a row that has no place."""
        placed = ~np.isnan(periods)
        steps = (periods[placed] - periods[placed].min(initial=np.inf)).astype(np.int64)
        span = int(steps.max(initial=0)) + 1
        codes, inverse = np.unique(
            pd.factorize(groups[placed])[0] * span + steps, return_inverse=True
        )
        cell = np.full(len(periods), -1)
        cell[placed] = inverse
        return cls(cell, codes // span, codes % span, span)

    def _first_from(self, offset: int) -> np.ndarray:
        """For each cell, its group's first cell at `offset` periods from it or later."""
        start = self.group * self.span
        wanted = start + np.clip(self.period + offset, 0, self.span)
        return np.searchsorted(start + self.period, wanted)

    def _by_row(self, by_cell: np.ndarray, blank: float = np.nan) -> np.ndarray:
        return np.append(by_cell, blank)[self.cell]

    def _by_cell(self, values: np.ndarray, how: str) -> np.ndarray:
        """Each cell's sum, min or max, with one spare place at the end."""
        usable = ~np.isnan(values) & (self.cell >= 0)
        if how == "sum":
            return np.bincount(self.cell[usable], values[usable], len(self.group) + 1) + 0.0
        totals = np.full(len(self.group) + 1, np.nan)
        _REDUCE[how].at(totals, self.cell[usable], values[usable])
        return totals

    def window(self, values: np.ndarray, how: str, first: int | None, last: int) -> np.ndarray:
        """For each row, the sum, min or max over its group's periods `first` to `last` from it.

        Negative offsets look back, and a `first` of None means from the beginning. NaN values are
        left out; a window with no value gives 0 for a sum, and NaN otherwise.
        """
        if not len(self.group):
            return np.full(len(self.cell), np.nan)
        totals = self._by_cell(values, how)
        start = self._first_from(-self.span if first is None else first)
        end = self._first_from(last + 1)
        if first is None:
            neutral = {"sum": 0, "min": np.inf, "max": -np.inf}[how]
            cells = pd.Series(totals[:-1]).fillna(neutral).groupby(self.group, sort=False)
            reduced = getattr(cells, f"cum{how}")().to_numpy()[end - 1]
            reduced = np.where(np.isinf(reduced), np.nan, reduced)
        else:
            # Not as a difference of running totals, whose rounding would depend on other rows.
            reduced = _REDUCE[how].reduceat(totals, np.column_stack([start, end]).ravel())[::2]
        return self._by_row(np.where(start < end, reduced, 0 if how == "sum" else np.nan))

    def periods_with(self, values: np.ndarray, first: int, last: int) -> np.ndarray:
        """For each row, how many periods of such a window hold a value."""
        filled = np.append(0, np.cumsum(~np.isnan(self._by_cell(values, "max")[:-1])))
        return self._by_row(filled[self._first_from(last + 1)] - filled[self._first_from(first)], 0)

    def row_at(self, offset: int, chosen: np.ndarray) -> np.ndarray:
        """For each row, its group's row `offset` periods from it, among the `chosen`; or -1.

        `chosen` lists positions of rows. Of those that share a cell, the last in the list counts.
        """
        rank = np.full(len(self.group) + 1, -1)
        np.maximum.at(rank, self.cell[chosen], np.arange(len(chosen)))
        there, after = self._first_from(offset), self._first_from(offset + 1)
        found = np.append(chosen, -1)[np.where(there < after, rank[there], -1)]
        return self._by_row(found, -1)

    @property
    def row_periods(self) -> np.ndarray:
        return self._by_row(self.period.astype(float))
