"""Each column of a study's table, made when it is first asked for."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import row_hashes
from lacre.columns.numbers import as_numbers
from lacre.columns.target import Target
from lacre.columns.text import is_date, is_number
from lacre.columns.types import Kind
from lacre.columns.values import blank_out
from lacre.model.row_steps import Derivation, Recoding, Step, TodaysValue
from lacre.model.sql import Operand
from lacre.study.schema import Study
from lacre.table import history
from lacre.table.built import FailedExpression, Remark, Sources
from lacre.table.deriving import derive, operand_for, require_condition
from lacre.table.expressions import Expression
from lacre.table.filters import filtered_columns, passes, unmatched
from lacre.table.joins import JoinedTable
from lacre.table.labels import tidy_labels
from lacre.table.lineage import Lineage
from lacre.table.panel import Panel
from lacre.table.past import Past
from lacre.table.periods import Timeline, calendar_of
from lacre.table.targets import event_in


def recoding_of(study: Study, name: str, raw: pd.Series) -> Recoding:
    values, missing = study.recode[name], study.missing_in(name)
    kind: Kind = "number" if is_number(raw) else "date" if is_date(raw) else "category"
    return Recoding(name, list(values), list(values.values()), missing, kind)


class TableBuilder:
    """`earlier` is the target as a run or a model has decided it, which keeps its event."""

    def __init__(self, study: Study, sources: Sources, earlier: Target | None) -> None:
        self.study, self.source, self.earlier = study, sources.rows, earlier
        entries = enumerate(zip(study.data.join, sources.joined, strict=True), 1)
        self.joined = [JoinedTable.of(number, *entry) for number, entry in entries]
        self.lineage = Lineage.of(study, sources.rows, self.joined)
        self.steps: list[Step] = []
        self.remarks: list[Remark] = []
        self._derivations: dict[str, Derivation] = {}
        self.operands: dict[str, tuple[Operand, pd.Series]] = {}
        self._unrecoded = dict(sources.rows.items())
        self._recoded: dict[str, pd.Series] = {}
        self._matches: dict[str, np.ndarray] = {}
        self._panels: dict[tuple[str, ...], Panel] = {}

    def column(self, name: str) -> pd.Series:
        if name not in self.study.recode:
            return self.unrecoded(name)
        if name not in self._recoded:
            raw = self.unrecoded(name)
            self.steps.append(recoding := recoding_of(self.study, name, raw))
            self._recoded[name] = recoding.apply(raw)
            used = set(recoding.places(raw.drop_duplicates()))
            idle = [
                old for at, old in enumerate(recoding.old) if at not in used and old is not None
            ]
            self.remarks += unmatched("recode", name, idle, raw)
        return self._recoded[name]

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        columns = {name: self.column(name) for name in names}
        return pd.DataFrame(columns, index=self.source.index, copy=False)

    def unrecoded(self, name: str) -> pd.Series:
        if name not in self._unrecoded:
            self._unrecoded[name] = self._make(name).set_axis(self.source.index).rename(name)
        return self._unrecoded[name]

    def _make(self, name: str) -> pd.Series:
        if table := self.lineage.joins.get(name):
            return history.taken(table.rows[name], self.matches(table))
        if expression := self.lineage.expressions.get(name):
            values = self._evaluate(expression)
            self.steps.append(self._derivations[expression.key])
            return values
        if name == self.study.now_column:
            today = self.column(self.study.target)
            self.steps.append(TodaysValue(name, self.study.target))
            return today
        return self.over_time(name, self._panel(self.per(name)))

    def matches(self, table: JoinedTable) -> np.ndarray:
        if table.key not in self._matches:
            self._matches[table.key] = table.match({n: self.present(n) for n in table.our_keys})
        return self._matches[table.key]

    def present(self, name: str) -> pd.Series:
        """A column with its codes for "missing" made blank."""
        return blank_out(self.column(name), self.study.missing_in(name))

    def _evaluate(self, expression: Expression) -> pd.Series:
        for name in expression.columns.values():
            if name not in self.operands:
                self.operands[name] = operand_for(self.study, name, self.column(name))
        key = expression.key
        self._derivations[key], values, failure = derive(
            key.removeprefix("derive."), expression, self.operands, len(self.source)
        )
        if failure:
            self.remarks.append(FailedExpression(key, failure, int(values.isna().sum())))
        for name in dict.fromkeys(name for name, _ in expression.compared):
            operand, cells = self.operands[name]
            if operand.type == "text":
                known = set(cells.unique())
                texts = [t for n, t in expression.compared if n == name and t and t not in known]
                self.remarks += unmatched(key, name, list(dict.fromkeys(texts)), cells)
        return values

    def derivation(self, expression: Expression) -> Derivation:
        """The expression with the types that it has in this table."""
        if expression.key not in self._derivations:
            self._evaluate(expression)
        return self._derivations[expression.key]

    @cached_property
    def _meets_where(self) -> np.ndarray:
        where = self.lineage.where
        assert where is not None
        values = self._evaluate(where)
        require_condition(where, self.derivation(where))
        return values.to_numpy(dtype=bool, na_value=False)

    def wanted(self, with_history: bool = True) -> np.ndarray:
        """The rows that pass the filters; or only those filters that history does not feed."""
        lineage, wanted = self.lineage, np.ones(len(self.source), dtype=bool)
        for name in filtered_columns(self.study):
            if with_history or not lineage.looks_at_other_periods([name]):
                wanted &= passes(self.study, name, self.column(name))
        where = lineage.where
        if where and (with_history or not lineage.looks_at_other_periods(where.columns.values())):
            wanted &= self._meets_where
        return wanted

    @cached_property
    def copies(self) -> np.ndarray:
        if not self.study.clean.drop_duplicates:
            return np.zeros(len(self.source), dtype=bool)
        return pd.Series(row_hashes(self.source, list(self.source))).duplicated().to_numpy()

    @cached_property
    def today(self) -> pd.Series:
        """The target's own value in each row, before any forecast."""
        return tidy_labels(self.study, self.column(self.study.target))

    @cached_property
    def past(self) -> Past:
        study, has_target = self.study, self.today.notna().to_numpy()
        line = Timeline.of(study, self.frame(study.split.column))
        counted = self.wanted(with_history=False) & ~self.copies & ~np.isnan(line.moments)
        if study.weight and not self.lineage.looks_at_other_periods([study.weight]):
            counted &= ~has_target | (as_numbers(self.present(study.weight)) != 0).to_numpy()
        kept = Timeline(line.name, np.where(counted, line.moments, np.nan), line.dated)
        return Past(line, calendar_of(study, self.frame(study.entity), kept), counted, has_target)

    @cached_property
    def event(self) -> Target | None:
        return event_in(self.study, self.today[self.past.counted], self.earlier)

    def per(self, name: str) -> list[str]:
        """Whose past a lag or a history column looks at."""
        entry = self.study.features.history.get(name)
        return self.study.entity if entry is None or entry.per is None else entry.per

    def _panel(self, per: list[str]) -> Panel:
        if tuple(per) not in self._panels:
            self._panels[tuple(per)] = self.past.panel(self.frame(per))
        return self._panels[tuple(per)]

    def over_time(self, name: str, panel: Panel) -> pd.Series:
        """A lag or a history column for each row of the panel, of which ours come first."""
        study, source = self.study, self.lineage.origins[name].over_time
        assert source is not None
        cells = self.today if source == study.target else self.present(source)
        event = self.event if source == study.target else None
        delay = self.lineage.delay(source)
        if entry := study.features.history.get(name):
            values = np.full(len(panel.cell), np.nan)
            counted = np.flatnonzero(self.past.counted)
            key = f"features.history.{name}"
            values[counted] = history.amounts(key, entry, cells[self.past.counted], event)
            return pd.Series(history.summarise(panel, values, entry, delay))
        chosen = self.past.one_for_each_cell("features.lags", panel, self.frame(study.entity))
        rows = panel.row_at(-max(study.lag_columns[name][1], delay), chosen)
        return history.taken(event.merge(cells) if event else cells, rows)

    def future(self) -> tuple[pd.Series, Target | None]:
        """The forecast's target, with its classes if it is whether an event comes."""
        study, panel = self.study, self._panel(self.study.entity)
        assert study.forecast is not None
        chosen = self.past.one_for_each_cell("forecast", panel, self.frame(study.entity))
        if study.forecast.ahead:
            return history.taken(self.today, panel.row_at(study.horizon, chosen)), None
        today = self.today.where(self.past.counted)
        return history.within(study, panel, today, self.earlier)
