"""`outcome`: a target that sums up the events in the time after a row."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.spans import span_of
from lacre.model.row_steps import Made
from lacre.study.schema import Study
from lacre.table.steps import Step
from lacre.table.summaries import Summary

if TYPE_CHECKING:
    from lacre.table.events import EventTable
    from lacre.table.rows import Rows


class Outcome(Step):
    place, is_feature, over_time = 60, False, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return {study.target: "outcome"} if study.outcome else {}

    @cached_property
    def _table(self) -> "EventTable":
        assert self.study.outcome is not None
        return self.own.events[str(self.study.summed_up(self.study.outcome.column)[0])]

    @property
    def inputs(self) -> list[str]:
        return [*self._table.by, *self.study.split.column]

    def transform(self, rows: "Rows") -> Made:
        entry, table, line = self.study.outcome, self._table, rows.line
        assert entry is not None
        column = self.study.summed_up(entry.column)[1]
        how = "count" if entry.how == "any" else entry.how
        summary = Summary(
            table, self.key, how, column and table.column_named(self.key, column), entry.where
        )
        (groups, named), start = rows.groups([*table.by]), line.times.instants
        end = line.after(start, span_of(entry.within))
        covered = named & (end <= table.end)
        records = table.records([*table.by])
        window = records.window(groups, start, np.where(covered, end, np.nan))
        values = summary.over(records, window, table.instants, start, 1)
        values = values.fillna(0).where(covered) if entry.how == "sum" else values
        if entry.how == "any":
            values = pd.Series(values > 0, dtype="boolean").where(covered)
        return Made.whole(self.name, values)
