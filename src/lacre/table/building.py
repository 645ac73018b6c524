"""Building a study's table from its sources."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.series_names import AHEAD
from lacre.columns.spelling import PLAIN
from lacre.columns.target import Target
from lacre.columns.time_axis import Timeline
from lacre.model.row_steps import Made, RowSteps
from lacre.study.schema import Study
from lacre.table.filters import filtered_columns, idle_filters
from lacre.table.forecast import future_target
from lacre.table.remarks import DelayedHistory, Remark
from lacre.table.rows import Decided, Rows, Sources, StudyRows
from lacre.table.steps import Step
from lacre.table.time import vet_time


@dataclass(frozen=True)
class Built:
    """Every row of the study, whether or not it takes part, with the columns that are built."""

    asked: Rows
    """The study's own rows; or, after `asking`, the questions that are asked from some of them."""
    names: list[str]
    labels: pd.Series
    """The target as numbers, truth values or text; blank where there is none."""
    event: Target | None
    """The target's classes, where `forecast.within` has had to decide them already."""

    origins: np.ndarray
    """For each row, its position among the study's own."""
    idle_filters: list[Remark]

    @property
    def own(self) -> StudyRows:
        return self.asked.own

    def asking(self, origins: np.ndarray, ahead: np.ndarray, *, answered: bool = False) -> "Built":
        """A row for each of these questions. With `answered`, only for those that have a target."""
        asked = Rows(self.own, self.own.given.iloc[origins].assign(**{AHEAD: ahead}), PLAIN)
        labels, event = future_target(asked)
        if answered and not (known := labels.notna().to_numpy()).all():
            asked, origins = Rows(self.own, asked.given[known], PLAIN), origins[known]
            labels = labels[known].reset_index(drop=True)
        return replace(self, asked=asked, labels=labels, event=event, origins=origins)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Recoded, and with the target that is to be predicted."""
        return self.frame(self.names)

    def frame(self, names: list[str]) -> pd.DataFrame:
        rows, study = self.asked.frame(names), self.own.study
        return (
            rows.assign(**{study.target: self.labels})
            if study.now_column and study.target in rows
            else rows
        )

    def inputs(self, names: Iterable[str]) -> pd.DataFrame:
        """As a model takes them: not recoded, and with today's value in the target's column."""
        return pd.DataFrame(
            {name: self.asked.raw(name) for name in names}, self.labels.index, copy=False
        )

    @property
    def line(self) -> Timeline | None:
        return self.asked.line if self.own.study.time_column else None

    @cached_property
    def _made(self) -> dict[Step, Made]:
        """Every step, in the order in which they finished."""
        for name in self.names:
            self.asked[name]
        return dict(self.asked.made)

    @property
    def steps(self) -> RowSteps | None:
        portable = list(filter(None, (step.portable for step in self._made)))
        return RowSteps(portable) if portable else None

    def never_failed(self, rows: np.ndarray) -> list[str]:
        """The columns whose step succeeded for each of these rows."""
        made = self._made.items()
        return [n for step, each in made if not each.failed[rows].any() for n in step.outputs]

    @property
    def remarks(self) -> list[Remark]:
        own = self.own
        remarks = [
            *self.idle_filters,
            *(remark for step in self._made for remark in step.remarks()),
        ]
        remarks += (remark for table in own.events.values() for remark in table.remarks())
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
    lineage, filtered = own.lineage, filtered_columns(study)

    def idle(*, over_time: bool) -> list[Remark]:
        """A filter that keeps nothing is an error."""
        names = [n for n in filtered if lineage.looks_at_other_periods([n]) == over_time]
        return [remark for name in names for remark in idle_filters(study, name, own[name])]

    remarks = idle(over_time=False)
    if study.time_column and not own.decided:
        vet_time(study, own.line)
    remarks += idle(over_time=True)
    labels, event = own.today, None
    if study.now_column and not study.by_horizon:
        labels, event = future_target(own)
    elif study.known_at and not own.decided:
        _require_arrivals(own, study.known_at)
    names = [n for n in lineage.names if n not in lineage.steps or lineage.steps[n].applies]
    names = deciding if for_cleaning else names
    return Built(own, names, labels, event, np.arange(len(own)), remarks)


def _require_arrivals(own: StudyRows, name: str) -> None:
    if len(rows := np.flatnonzero(own.counted & own.today.notna() & np.isnan(own.arrivals))):
        raise StudyError(
            f"forecast.known_at '{name}' holds no time in {len(rows):,} rows that have a target; the "
            f"first is row {rows[0] + 1}. Derive a time for them, or leave them out under clean."
        )
