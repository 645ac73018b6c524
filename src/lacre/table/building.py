"""Building a study's table from its sources."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.target import Target
from lacre.columns.time_axis import Timeline
from lacre.model.row_steps import RowSteps
from lacre.study.schema import Study
from lacre.table.filters import filtered_columns, idle_filters
from lacre.table.forecast import future_target
from lacre.table.remarks import DelayedHistory, Remark
from lacre.table.rows import Decided, Sources, StudyRows
from lacre.table.time import vet_time


@dataclass(frozen=True)
class Built:
    """Every row of the study, whether or not it takes part, with the columns that are built."""

    own: StudyRows
    names: list[str]
    labels: pd.Series
    """The target as numbers, truth values or text; blank where there is none."""
    event: Target | None
    """The target's classes, where `forecast.within` has had to decide them already."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Recoded, and with the target that is to be predicted."""
        return self.frame(self.names)

    def frame(self, names: list[str]) -> pd.DataFrame:
        rows, study = self.own.frame(names), self.own.study
        return (
            rows.assign(**{study.target: self.labels})
            if study.now_column and study.target in rows
            else rows
        )

    def inputs(self, names: Iterable[str]) -> pd.DataFrame:
        """As a model takes them: not recoded, and with today's value in the target's column."""
        return pd.DataFrame(
            {name: self.own.raw(name) for name in names}, self.labels.index, copy=False
        )

    @property
    def line(self) -> Timeline | None:
        return self.own.line if self.own.study.time_column else None

    @property
    def steps(self) -> RowSteps | None:
        self.own.frame(self.names)
        portable = list(filter(None, (step.portable for step in list(self.own.made))))
        return RowSteps(portable) if portable else None

    def never_failed(self, rows: np.ndarray) -> list[str]:
        """The columns whose step succeeded for each of these rows."""
        made = self.own.made.items()
        return [n for step, each in made if not each.failed[rows].any() for n in step.outputs]

    @property
    def remarks(self) -> list[Remark]:
        own, study = self.own, self.own.study
        own.frame(self.names)
        found = [
            r for name in filtered_columns(study) for r in idle_filters(study, name, own[name])
        ]
        remarks = [*found, *(remark for step in list(own.made) for remark in step.remarks())]
        for table in own.events.values():
            remarks += table.remarks()
            remarks += (r for step in list(table.rows.made) for r in step.remarks())
        delayed = [n for each in remarks if isinstance(each, DelayedHistory) for n in each.columns]
        others: list[Remark] = [each for each in remarks if not isinstance(each, DelayedHistory)]
        return [*others, DelayedHistory(delayed)] if delayed else others


def build(
    study: Study,
    sources: Sources,
    earlier: Target | Decided | None = None,
    *,
    for_cleaning: bool = False,
    asked: pd.DataFrame | None = None,
) -> Built:
    """`for_cleaning` builds only the columns that decide which rows take part."""
    own = StudyRows(study, lambda: sources, earlier, asked)
    deciding = [study.target, *study.id, *study.split.column, *filter(None, [study.weight])]
    names = own.lineage.names
    for name in filtered_columns(study):
        if not own.lineage.looks_at_other_periods([name]):
            list(idle_filters(study, name, own[name]))  # a filter that keeps nothing is an error
    if study.time_column and not own.decided:
        vet_time(study, own.line)
    labels, event = own.today, None
    if study.now_column:
        labels, event = future_target(own)
    elif study.known_at and not own.decided:
        _require_arrivals(own, study.known_at)
    return Built(own, deciding if for_cleaning else names, labels, event)


def _require_arrivals(own: StudyRows, name: str) -> None:
    if len(rows := np.flatnonzero(own.counted & own.today.notna() & np.isnan(own.arrivals))):
        raise StudyError(
            f"forecast.known_at '{name}' holds no time in {len(rows):,} rows that have a target; the "
            f"first is row {rows[0] + 1}. Derive a time for them, or leave them out under clean."
        )
