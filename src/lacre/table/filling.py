"""Joined, lagged and history columns for new rows, looked up in the study's own sources."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.names import match_names
from lacre.columns.target import Target
from lacre.columns.text import is_date, is_number
from lacre.columns.types import PLAIN, Spelling
from lacre.columns.values import blank_out
from lacre.study.schema import Study
from lacre.table.builder import TableBuilder, recoding_of
from lacre.table.built import Sources
from lacre.table.features import type_column
from lacre.table.filters import filtered_columns, passes
from lacre.table.history import taken


class Filler:
    """A new row looks only at the sources, so the rest of its batch changes nothing."""

    def __init__(self, study: Study, load: Callable[[], Sources], target: Target) -> None:
        self.study, self._load, self._target = study, load, target

    @cached_property
    def own(self) -> TableBuilder:
        return TableBuilder(self.study, self._load(), self._target)

    def may_make(self, name: str) -> bool:
        """Whether a column may be joined or built, as far as the study alone tells."""
        joined = (j.columns is None or match_names([name], j.columns) for j in self.study.data.join)
        return name in self.study.built_columns or any(joined)

    def needs(self, name: str) -> tuple[str, ...] | None:
        """The columns of a new row from which this one is made; None if it must be given."""
        if name == self.study.now_column:
            return (self.study.target,)
        if not self.may_make(name) or name in self.own.source:
            return None
        origin = self.own.lineage.origins.get(name)
        return origin.same_row if origin else None

    def reads(self, needed: Iterable[str]) -> list[str]:
        """The raw columns by which these may be looked up. No source is read to tell."""
        study = self.study
        if not any(map(self.may_make, needed)):
            return []
        keys = [name for join in study.data.join for name in (*join.keys, *(join.times or ())[:1])]
        return [*filter(None, [study.time_column]), *keys]

    def fill(
        self, rows: pd.DataFrame, needed: Iterable[str], spelling: Spelling = PLAIN
    ) -> pd.DataFrame:
        """The rows, with each of the `needed` columns that they lack and that Lacre can make."""
        needed = list(needed)
        given = match_names(needed, map(str, rows.columns))
        lacking = [name for name in needed if name not in given and self.needs(name) is not None]
        if not lacking:
            return rows
        new = _NewRows(self, rows, spelling)
        for name in lacking:
            if absent := new.absent(name):
                raise StudyError(f"the rows lack {listing(absent)}, which '{name}' is made from.")
        return rows.assign(**{name: new.as_input(name).array for name in lacking})

    def wanted(self, rows: pd.DataFrame, spelling: Spelling = PLAIN) -> np.ndarray:
        """True for the rows that pass each filter whose columns they have, or can be given."""
        new, wanted = _NewRows(self, rows, spelling), np.ones(len(rows), dtype=bool)
        for name in filtered_columns(self.study):
            if not new.absent(name):
                wanted &= passes(self.study, name, new.column(name))
        where = self.own.lineage.where if self.study.clean.where else None
        if where and not any(map(new.absent, where.columns.values())):
            columns = {name: new.column(name) for name in where.columns.values()}
            met = self.own.derivation(where).apply(columns, len(rows), spelling)
            wanted &= met.to_numpy(dtype=bool, na_value=False)
        return wanted


class _NewRows:
    def __init__(self, filler: Filler, rows: pd.DataFrame, spelling: Spelling) -> None:
        self.filler, self.study, self.spelling = filler, filler.study, spelling
        self.rows = rows.reset_index(drop=True)
        self._made: dict[str, pd.Series] = {}

    def given(self, name: str) -> pd.Series | None:
        names = list(map(str, self.rows.columns))
        found = match_names([name], names)
        return self.rows.iloc[:, names.index(found[name])] if found else None

    def absent(self, name: str) -> list[str]:
        """The columns for want of which this one can be neither read nor made."""
        if self.given(name) is not None:
            return []
        needs = self.filler.needs(name)
        lacking = [name] if needs is None else [n for need in needs for n in self.absent(need)]
        return list(dict.fromkeys(lacking))

    def column(self, name: str) -> pd.Series:
        raw = self.unrecoded(name)
        return (
            recoding_of(self.study, name, raw).apply(raw, self.spelling)
            if name in self.study.recode
            else raw
        )

    def unrecoded(self, name: str) -> pd.Series:
        if name not in self._made:
            given = self.given(name)
            self._made[name] = self._make(name) if given is None else given
        return self._made[name]

    def as_input(self, name: str) -> pd.Series:
        """Numbers among words are typed here: the sources may spell them unlike the new rows."""
        cells, study = self.unrecoded(name), self.study
        if is_number(cells) or is_date(cells) or name in (*study.recode, study.now_column):
            return cells
        decided = type_column(study, name, self.filler.own.column(name), [])
        return decided.apply(cells).values if decided.kind == "number" else cells

    def _make(self, name: str) -> pd.Series:
        if name == self.study.now_column:
            return self.column(self.study.target)
        own = self.filler.own
        if table := own.lineage.joins.get(name):
            keys = {key: self._present(key) for key in table.our_keys}
            return taken(table.rows[name], table.match(keys, self.spelling))
        if expression := own.lineage.expressions.get(name):
            columns = {each: self.column(each) for each in expression.columns.values()}
            return own.derivation(expression).apply(columns, len(self.rows), self.spelling)
        per = own.per(name)
        panel = own.past.panel(own.frame(per), (self._frame(per), self._moments()))
        return own.over_time(name, panel).iloc[len(own.source) :].reset_index(drop=True)

    def _present(self, name: str) -> pd.Series:
        return blank_out(self.column(name), self.study.missing_in(name))

    def _frame(self, names: Collection[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.column(name) for name in names}, index=self.rows.index)

    def _moments(self) -> np.ndarray:
        line = self.filler.own.past.line
        return line.read(self._present(line.name), self.spelling)
