"""`features.history`: a summary of what was known about a group when a row was asked."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lacre.columns.calendar import EvenSteps
from lacre.columns.errors import StudyError
from lacre.columns.spans import DAY, Duration, span_of
from lacre.model.row_steps import Made
from lacre.study.schema import Study
from lacre.study.sections.table import History as Entry
from lacre.table.remarks import AssumedKnown, DelayedHistory, Remark
from lacre.table.steps import Step
from lacre.table.summaries import Summary
from lacre.table.time import names_periods
from lacre.table.windows import Records

if TYPE_CHECKING:
    from lacre.table.events import EventTable
    from lacre.table.rows import Rows

_SUMMER_TIME = 2 * 3600
_FEW_NEWCOMERS = 0.05


class History(Step):
    place, over_time = 40, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return dict.fromkeys(study.features.history, "features.history")

    @property
    def entry(self) -> Entry:
        return self.study.features.history[self.name]

    @cached_property
    def table(self) -> "EventTable | None":
        name = self.study.summed_up(self.entry.column)[0]
        return None if name is None else self.own.events[name]

    @property
    def per(self) -> list[str]:
        usual = [*self.table.by] if self.table else self.study.entity
        return usual if self.entry.per is None else self.entry.per

    @property
    def inputs(self) -> list[str]:
        return [*self.per, *self.study.split.column]

    def bind(self, columns: list[str]) -> None:
        entry, key, table = self.entry, f"{self.key}.{self.name}", self.table
        column = self.study.summed_up(entry.column)[1]
        if table and column:
            column = table.column_named(key, column)
        self._summary = Summary(table or self.own.past, key, entry.how, column, entry.where)
        names = table.names if table else columns
        read = self._summary.past.condition(key, entry.where, names).inputs if entry.where else []
        self.looks_back_at = [] if table else [entry.column, *read]

    def transform(self, rows: "Rows") -> Made:
        (groups, named), line, table = rows.groups(self.per), rows.line, self.table
        records, start, end = self._in_events(rows, table) if table else self._in_own_rows(rows)
        end = np.where(named, end, np.nan)
        if (key := (records, self.entry.over)) not in rows.windows:
            rows.windows[key] = records.window(groups, start, end)
        window, days = rows.windows[key], DAY if line.axis.scale.dated else 1
        summary = replace(self._summary, half_life=self._half_life)
        if table:
            values = summary.over(records, window, table.instants, end, days)
            if self.entry.how == "sum":
                values = values.fillna(0).where(window.placed)
        else:
            unit = 1 if line.counts_periods else days
            values = summary.over(records, window, self.own.line.periods, line.periods, unit)
        # To have had no event is an answer, and so is having no past where many rows have none.
        usual = table or self._newcomers_are_usual
        return Made({self.name: values}, ~window.placed if usual else self._without_past(rows))

    @cached_property
    def _half_life(self) -> float | None:
        """In the units of the records: periods for the study's own rows, unless it is a duration."""
        if not self.entry.half_life:
            return None
        span = span_of(self.entry.half_life)
        span = span if self.table else self.own.line.axis.in_periods(span)
        if isinstance(span, Duration):
            return span.usual_seconds
        if not self.table:
            return span
        if not isinstance(steps := self.own.line.axis.calendar, EvenSteps):
            raise StudyError(
                f"{self.key}.{self.name}.half_life counts periods, which differ in length here. "
                "Give a duration, such as 90 days."
            )
        return span * steps.length.usual_seconds

    def _without_past(self, rows: "Rows") -> np.ndarray:
        (groups, named), (records, _, end) = rows.groups(self.per), self._in_own_rows(rows)
        ever = records.window(groups, np.full(len(rows), -np.inf), np.where(named, end, np.nan))
        return ever.first == ever.end

    @cached_property
    def _newcomers_are_usual(self) -> bool:
        own = self.own
        later = own.counted & (own.line.periods > own.line.periods[own.counted].min())
        return bool(self._without_past(own)[later].sum() > _FEW_NEWCOMERS * later.sum())

    def _in_events(
        self, rows: "Rows", table: "EventTable"
    ) -> tuple[Records, np.ndarray, np.ndarray]:
        line, over = rows.line, self.entry.over
        end = line.starts(line.periods + 1) if self.own.asked_at_end else line.times.instants
        start = line.after(end, span_of(over), -1) if over else np.full(len(rows), -np.inf)
        return table.records(self.per), start, end

    def _in_own_rows(self, rows: "Rows") -> tuple[Records, np.ndarray, np.ndarray]:
        own, line = self.own, rows.line
        over, stated = self.entry.over, self.entry.over or self.entry.half_life
        span = line.axis.in_periods(span_of(stated)) if stated else 0
        end, ever = line.periods + own.asked_at_end, np.full(len(rows), -np.inf)
        if isinstance(span, Duration):
            end = line.starts(end) if own.asked_at_end else line.times.instants
            start = line.after(end, span, -1) if over else ever
            return own.records(self.per, late=self._late, by_period=False), start, end
        self._refuse_several_clocks()
        return own.records(self.per, late=self._late), end - span if over else ever, end

    @cached_property
    def _late(self) -> bool:
        return any(map(self.own.lineage.arrives_late, self.looks_back_at))

    def _refuse_several_clocks(self) -> None:
        """Yesterday in Los Angeles is partly today in Tokyo."""
        line = self.own.line
        offset = line.times.offset if line.axis.local and self.per != self.study.entity else None
        if (
            offset is not None
            and not self.own.decided
            and np.ptp(offset[line.placed]) > _SUMMER_TIME
        ):
            raise StudyError(
                f"{self.key}.{self.name} pools rows whose times in '{line.axis.column}' are in "
                "different zones, so their days overlap. Name one clock, as in split.zone: UTC."
            )

    def remarks(self) -> Iterator[Remark]:
        own, line = self.own, self.own.line
        if self._late:
            if (line.periods_at(own.arrivals) > line.periods).any():
                yield DelayedHistory([self.name])
        elif any(map(own.lineage.tells_target, self.looks_back_at)) and not names_periods(
            line.axis
        ):
            yield AssumedKnown([self.name])
