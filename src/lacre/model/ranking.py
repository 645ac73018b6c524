"""Choosing the top rows of each group: the columns `rank` and `selected`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.fingerprints import numbered, row_hashes
from lacre.columns.keys import group_hashes
from lacre.columns.names import match_names
from lacre.columns.numbers import as_numbers
from lacre.columns.text import as_text, cell_text


@dataclass(frozen=True)
class Competition:
    """Who competes with whom, and for how many places. Each array has a value for each row."""

    group: np.ndarray
    top: np.ndarray
    """The places in the row's group: a count or, between 0 and 1, a share of its rows."""
    lot: np.ndarray
    """Breaks ties. It is a hash, because the order of a file often follows the outcome."""
    labels: tuple[str, ...] = ("",)
    """The name of each group."""

    def take(self, rows: np.ndarray | slice) -> "Competition":
        return replace(self, group=self.group[rows], top=self.top[rows], lot=self.lot[rows])

    def repeated(self, times: int) -> "Competition":
        """For the rows stacked several times over, with each copy competing by itself."""
        groups = [self.group + turn * len(self.labels) for turn in range(times)]
        top, lot = np.tile(self.top, times), np.tile(self.lot, times)
        return Competition(np.concatenate(groups), top, lot, self.labels * times)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.group)[self.group]

    @property
    def places(self) -> np.ndarray:
        """How many rows of each row's group are selected."""
        shares = np.maximum(np.floor(self.top * self.sizes + 0.5 + 1e-9), 1)
        wanted = np.where((self.top > 0) & (self.top < 1), shares, self.top)
        return np.minimum(wanted, self.sizes).astype(np.int64)

    def rank(self, score: np.ndarray) -> np.ndarray:
        """1 for the highest score of each group."""
        order = np.lexsort((self.lot, -score, self.group))
        groups, rank = self.group[order], np.empty(len(order), dtype=np.int64)
        rank[order] = np.arange(len(order)) - np.searchsorted(groups, groups) + 1
        return rank

    def columns(self, score: np.ndarray) -> dict[str, Any]:
        """A row without a score takes no part: it has no rank, and is not selected."""
        blank, rank = np.isnan(score), self.rank(score)  # NaN sorts last
        selected = np.zeros(len(score), dtype=bool)
        selected[~blank] = rank[~blank] <= self.take(~blank).places
        return {
            "rank": pd.arrays.IntegerArray(rank, blank) if blank.any() else rank,
            "selected": selected,
        }


@dataclass(frozen=True)
class Quota:
    """A study's `ranking`, as a registered model holds it."""

    top: int | float | str
    per: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        """What the rows must bring, beside the features."""
        return list(dict.fromkeys([*self.per, *([self.top] if isinstance(self.top, str) else [])]))

    def competition(self, rows: pd.DataFrame, identity: pd.DataFrame) -> Competition:
        """`identity` tells the rows apart: their ids or, in a study without any, their features."""
        found = match_names(self.columns, rows.columns)
        if missing := [name for name in self.columns if name not in found]:
            raise StudyError(f"the rows lack {listing(missing)}, which the study's ranking needs.")
        per = [found[name] for name in self.per]
        _, first, group = np.unique(group_hashes(rows, per), return_index=True, return_inverse=True)
        names = [as_text(rows[name].iloc[first]).fillna("–") for name in per]  # noqa: RUF001
        labels = tuple(", ".join(parts) for parts in zip(*names, strict=True)) or ("",)
        if isinstance(self.top, str):
            top = self._counts(rows[found[self.top]], group, labels)
        else:
            top = np.full(len(rows), float(self.top))
        return Competition(group, top, numbered(row_hashes(identity, list(identity))), labels)

    def _counts(self, cells: pd.Series, group: np.ndarray, labels: tuple[str, ...]) -> np.ndarray:
        """One cell is enough to give the count of its group."""
        counts = as_numbers(cells).reset_index(drop=True)
        if len(bad := counts[(counts < 0) | (counts % 1 > 0)]):
            raise StudyError(
                f"ranking.top '{self.top}' holds {cell_text(bad.iloc[0])}, but a number of places "
                "is a whole number, 0 or more."
            )
        least, most = (counts.groupby(group).transform(end).to_numpy() for end in ("min", "max"))
        for row in np.flatnonzero(least != most)[:1]:
            where = f"the group '{labels[group[row]]}'" if self.per else "these rows"
            if np.isnan(least[row]):
                raise StudyError(f"ranking.top '{self.top}' gives no number of places for {where}.")
            raise StudyError(
                f"ranking.top '{self.top}' holds both {cell_text(least[row])} and "
                f"{cell_text(most[row])} for {where}. Under ranking.per, name the columns that "
                "set apart the groups with different numbers of places."
            )
        return most
