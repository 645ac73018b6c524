"""Choosing the top rows of each group: the columns `rank` and `selected`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.fingerprints import numbered, row_hashes
from lacre.columns.keys import group_hashes
from lacre.columns.names import match_names
from lacre.columns.numbers import as_numbers
from lacre.columns.text import as_text, cell_text

# A list's votes are divided by 1, 2, 3… for its first, second and third seat, or by 1, 3, 5…
_DIVISOR_STEPS = {"dhondt": 1, "sainte_lague": 2}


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

    party: np.ndarray | None = None
    """With `lists`, the place of the row's list among `parties`."""
    parties: tuple[str | None, ...] = ()
    rule: str | None = None

    def take(self, rows: np.ndarray | slice) -> "Competition":
        party = None if self.party is None else self.party[rows]
        return replace(
            self, group=self.group[rows], top=self.top[rows], lot=self.lot[rows], party=party
        )

    def repeated(self, times: int) -> "Competition":
        """For the rows stacked several times over, with each copy competing by itself."""
        groups = [self.group + turn * len(self.labels) for turn in range(times)]
        stacked = self.take(np.tile(np.arange(len(self.group)), times))
        return replace(stacked, group=np.concatenate(groups), labels=self.labels * times)

    @cached_property
    def list_codes(self) -> np.ndarray:
        """A code from 0 for each list of each group."""
        assert self.party is not None
        return np.unique(self.group * len(self.parties) + self.party, return_inverse=True)[1]

    def contests(self, score: np.ndarray) -> list[np.ndarray]:
        """The rows of each group that have a score, in the order of their lots."""
        order = np.lexsort((self.lot, self.group))
        order = order[~np.isnan(score[order])]
        return np.split(order, np.flatnonzero(np.diff(self.group[order])) + 1) if len(order) else []

    def claims(self, score: np.ndarray) -> np.ndarray:
        """What the places go by. Under a rule, a list's nth row has the list's nth quotient."""
        if self.rule is None:
            return score
        votes = np.bincount(self.list_codes, np.fmax(score, 0))[self.list_codes]
        ahead = self._rank_within(self.list_codes, score) - 1
        return np.where(np.isnan(score), np.nan, votes / (1 + _DIVISOR_STEPS[self.rule] * ahead))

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
        """1 for the row that takes the first place of each group."""
        return self._rank_within(self.group, self.claims(score), *[-score] * bool(self.rule))

    def _rank_within(self, group: np.ndarray, score: np.ndarray, *ties: np.ndarray) -> np.ndarray:
        order = np.lexsort((self.lot, *ties, -score, group))
        groups, rank = group[order], np.empty(len(order), dtype=np.int64)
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
    lists: str | None = None
    rule: str | None = None

    @property
    def shown(self) -> list[str]:
        """The columns without which a prediction's rank and seats cannot be read."""
        return [*self.per, *filter(None, [self.lists])]

    @property
    def columns(self) -> list[str]:
        """What the rows must bring, beside the features."""
        return list(
            dict.fromkeys([*self.shown, *([self.top] if isinstance(self.top, str) else [])])
        )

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
        rivals = Competition(group, top, numbered(row_hashes(identity, list(identity))), labels)
        return self._with_lists(rivals, rows, found[self.lists]) if self.lists else rivals

    def _with_lists(self, rivals: Competition, rows: pd.DataFrame, column: str) -> Competition:
        """A row without a list stands as an independent, on a list of its own."""
        names = as_text(rows[column])
        keys = np.where(names.isna(), rivals.lot.astype(np.uint64), group_hashes(rows, [column]))
        _, first, party = np.unique(keys, return_index=True, return_inverse=True)
        parties = tuple(None if pd.isna(name) else name for name in names.iloc[first])
        return replace(rivals, party=party, parties=parties, rule=self.rule)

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
