"""Joined, lagged and history columns for new rows, looked up in the study's own sources."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.names import match_names
from lacre.columns.text import is_date, is_number
from lacre.columns.types import PLAIN, ColumnType, Spelling
from lacre.model.problems import Problem
from lacre.study.schema import Study
from lacre.study.sections.events import AS_OF
from lacre.table.features import type_column
from lacre.table.horizons import last_rows
from lacre.table.rows import Decided, Rows, Sources, StudyRows
from lacre.table.snapshots import latest_time, with_as_of
from lacre.table.steps import Step, built_columns
from lacre.table.windows import taken


class Lookups:
    """A new row looks only at the sources, so the rest of its batch changes nothing."""

    def __init__(self, study: Study, load: Callable[[], Sources], decided: Decided) -> None:
        self.study, self.own = study, StudyRows(study, load, decided)
        self._built = built_columns(study)
        self._types: dict[str, ColumnType] = {}

    def may_make(self, name: str) -> bool:
        """Whether a column may be joined or built, as far as the study alone tells."""
        joined = (not j.added or match_names([name], j.added) for j in self.study.data.join)
        return name in self._built or any(joined) or bool(self.study.snapshots)

    def _step(self, name: str) -> Step | None:
        return self.own.lineage.steps.get(name) if self.may_make(name) else None

    def reads(self, needed: Iterable[str]) -> list[str]:
        """The raw columns by which these may be looked up. No source is read to tell."""
        study = self.study
        if not any(map(self.may_make, needed)):
            return []
        keys = [name for join in study.data.join for name in (*join.keys, *(join.times or ())[:1])]
        return [*filter(None, [study.time_column]), *keys, *[study.target] * study.by_horizon]

    def fill(
        self, given: pd.DataFrame, needed: Iterable[str], spelling: Spelling = PLAIN
    ) -> tuple[pd.DataFrame, list[Problem]]:
        """The rows with each `needed` column that they lack and Lacre can make, and what failed."""
        rows, needed = Rows(self.own, given := self.asked_now(given), spelling), list(needed)
        lacking = [name for name in needed if not rows.brings(name) and self._step(name)]
        if self.study.snapshots or (self.study.events and self.study.data.join):
            dated = match_names(set(needed) & set(self.own.dated_facts), map(str, given.columns))
            given = given.assign(**{own: rows.raw(name).array for name, own in dated.items()})
        for name in lacking:
            if absent := self._absent(rows, name):
                raise StudyError(f"the rows lack {listing(absent)}, which '{name}' is made from.")
        filled = given.assign(**{name: self._as_input(rows, name).array for name in lacking})
        return filled, [
            made.problem(
                next((n for n in lacking if n in made.columns), step.outputs[0]),
                step.cause,
                {n: rows[n] for n in step.inputs},
            )
            for step, made in list(rows.made.items())
            if made.failed.any()
        ]

    def asked_now(self, given: pd.DataFrame) -> pd.DataFrame:
        """A row that does not say when it is asked is asked after the last event, or value."""
        if self.study.by_horizon:
            return self._at_last_values(given)
        if not self.study.snapshots or match_names([AS_OF], map(str, given.columns)):
            return given
        return with_as_of(given, np.full(len(given), latest_time(self.own)))

    def _at_last_values(self, given: pd.DataFrame) -> pd.DataFrame:
        study, rows = self.study, Rows(self.own, given, PLAIN)
        if rows.brings(study.split.column[0]) or any(self._absent(rows, n) for n in study.entity):
            return given
        own, last = self.own, last_rows(self.own)[0]
        found = pd.Index(own.groups(study.entity)[0][last]).get_indexer(
            rows.groups(study.entity)[0]
        )
        lacking, places = (n for n in own.given if not rows.brings(n)), np.append(last, -1)[found]
        return given.assign(**{name: taken(own.given[name], places).array for name in lacking})

    def wanted(self, given: pd.DataFrame, spelling: Spelling = PLAIN) -> np.ndarray:
        """True for the rows that pass each filter whose columns they have, or can be given."""
        rows = Rows(self.own, self.asked_now(given), spelling)
        return rows.passes(lambda names: not any(self._absent(rows, name) for name in names))

    def _absent(self, rows: Rows, name: str) -> list[str]:
        """The columns for want of which this one can be neither read nor made."""
        if rows.brings(name):
            return []
        step = self._step(name)
        lacking = [n for need in step.inputs for n in self._absent(rows, need)] if step else [name]
        return list(dict.fromkeys(lacking))

    def _as_input(self, rows: Rows, name: str) -> pd.Series:
        """Numbers among words are typed here: the sources may spell them unlike the new rows."""
        cells, study = rows.raw(name), self.study
        if is_number(cells) or is_date(cells) or name in (*study.recode, study.now_column):
            return cells
        if name not in self._types:
            self._types[name] = type_column(study, name, self.own[name], [])
        decided = self._types[name]
        return decided.apply(cells).values if decided.kind == "number" else cells
