"""Finding, for each of our rows, its one row in another table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.names import fold, match_names
from lacre.columns.text import as_text, cell_text
from lacre.columns.types import PLAIN, ColumnType, Kind, Spelling, decide_type
from lacre.model.matching import find_among, first_equal
from lacre.study.sections.data import Join


@dataclass(frozen=True)
class JoinedTable:
    key: str
    """Where the study has it, as in "data.join[1]"."""
    rows: pd.DataFrame
    by: dict[str, str]
    """Our name for each column that must match, with theirs."""
    as_of: tuple[str, str] | None
    columns: list[str]

    @classmethod
    def of(cls, number: int, join: Join, rows: pd.DataFrame) -> "JoinedTable":
        key, wanted = f"data.join[{number}]", [*join.their_keys, *(join.columns or [])]
        found = match_names(wanted, rows.columns)
        for name in wanted:
            if name not in found:
                hint = did_you_mean(name, rows.columns)
                raise StudyError(f"{key}: '{name}' is not a column of the joined table. {hint}")
        keys = {found[name] for name in join.their_keys}
        named = list(dict.fromkeys(found[name] for name in join.columns or []))
        return cls(
            key,
            rows,
            {ours: found[theirs] for ours, theirs in join.keys.items()},
            (join.times[0], found[join.times[1]]) if join.times else None,
            named or [name for name in rows if name not in keys],
        )

    @property
    def our_keys(self) -> list[str]:
        return [*self.by, *(self.as_of or ())[:1]]

    def match(self, ours: Mapping[str, pd.Series], spelling: Spelling = PLAIN) -> np.ndarray:
        """For each of our rows, the position of its row in this table, or -1."""
        mine, theirs = self._groups(ours)
        if self.as_of is None:
            self._refuse_repeats(pd.DataFrame({"group": theirs}), list(self.by.values()))
            return mine
        kind = self._time_kind(ours[self.as_of[0]])
        left, right = (
            pd.DataFrame({"group": groups, "time": ColumnType(kind).apply(times, how).values.array})
            for groups, times, how in (
                (mine, ours[self.as_of[0]], spelling),
                (theirs, self.rows[self.as_of[1]], PLAIN),
            )
        )
        self._refuse_repeats(right, [*self.by.values(), self.as_of[1]])
        left, right = (
            side[side["group"] >= 0].dropna().sort_values("time", kind="stable")
            for side in (left, right)
        )
        latest = pd.merge_asof(left, right.assign(row=right.index), on="time", by="group")
        found = np.full(len(mine), -1)
        found[left.index] = latest["row"].fillna(-1)
        return found

    def _groups(self, ours: Mapping[str, pd.Series]) -> tuple[np.ndarray, np.ndarray]:
        """Our rows and theirs, each numbered by their first row with the same keys, or -1."""
        size = len(self.rows)
        mine, theirs = np.zeros(len(ours[self.our_keys[0]]), dtype=int), np.zeros(size, dtype=int)
        for our_name, their_name in self.by.items():
            column = self.rows[their_name]
            mine, theirs = (
                np.where((before < 0) | (now < 0), -1, before * size + now)
                for before, now in (
                    (mine, find_among(ours[our_name], column)),
                    (theirs, first_equal(column)),
                )
            )
            distinct, first = np.unique(theirs, return_index=True)
            first = np.append(np.where(distinct < 0, -1, first), -1)
            mine, theirs = (first[pd.Index(distinct).get_indexer(side)] for side in (mine, theirs))
        return mine, theirs

    def _time_kind(self, ours: pd.Series) -> Kind:
        assert self.as_of is not None
        theirs = self.rows[self.as_of[1]]
        kind = decide_type(theirs).kind
        mismatch = ours.notna().any() and {kind, decide_type(ours).kind} == {"number", "date"}
        if kind not in ("number", "date") or mismatch:
            shown = [listing(as_text(side).dropna().unique()[:2]) for side in (ours, theirs)]
            raise StudyError(
                f"{self.key}: as_of needs dates on both sides, or numbers on both, but our "
                f"'{self.as_of[0]}' holds {shown[0]} and their '{self.as_of[1]}' holds {shown[1]}."
            )
        return kind

    def _refuse_repeats(self, keys: pd.DataFrame, names: list[str]) -> None:
        repeated = keys.duplicated() & (keys["group"] >= 0) & keys.notna().all(axis=1)
        if not repeated.any():
            return
        row = int(repeated.argmax())
        example = ", ".join(f"{name} = {cell_text(self.rows[name].iloc[row])}" for name in names)
        raise StudyError(
            f"{self.key}: the joined table has more than one row with {example} ({repeated.sum():,} "
            "repeats in all), and a join may not add rows. Add the column that tells them apart "
            "to `by`, or use `as_of` if they are measurements at different times."
        )


def refuse_clash(table: JoinedTable, taken: Mapping[str, str]) -> None:
    """`taken` has the folded name of each column that is there before this join."""
    if both := [name for name in table.columns if fold(name) in taken]:
        raise StudyError(
            f"{table.key}: the table already has {listing(both)}. List the columns to add under "
            "`columns`, or name the shared ones under `by` if they must match."
        )
