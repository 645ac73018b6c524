"""`recode`, `derive` and `features.groups`: the steps that need no source, which a model carries."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from lacre.columns.keys import find_among, group_hashes
from lacre.columns.names import Codes, match_names
from lacre.columns.text import as_text, cell_text, is_date, is_number, plain_dtype
from lacre.columns.time_axis import TimeAxis, Timeline
from lacre.columns.types import PLAIN, ColumnType, Kind, Spelling
from lacre.columns.values import blank_out
from lacre.model.problems import Cause, Problem
from lacre.model.sql import Operand, SqlType, are_fractions, evaluate

Cell = bool | int | float | str | None


class Columns(Protocol):
    def __getitem__(self, name: str, /) -> pd.Series: ...


@dataclass(frozen=True)
class Made:
    """What a step gives for some rows."""

    columns: dict[str, pd.Series]
    failed: np.ndarray
    """True for the rows in which it found nothing, or could compute nothing."""
    error: str | None = None

    @classmethod
    def whole(cls, name: str, cells: pd.Series) -> "Made":
        return cls({name: cells}, np.zeros(len(cells), dtype=bool))

    def problem(self, column: str, cause: Cause, inputs: Mapping[str, pd.Series]) -> Problem:
        """The failed rows, each with the values that the step was given."""
        rows = np.flatnonzero(self.failed)
        told = pd.Series("", rows, dtype="str")
        for name, cells in inputs.items():
            told += f", {name} '" + as_text(cells.iloc[rows]).fillna("").set_axis(rows) + "'"
        return Problem(column, cause, told.str.removeprefix(", "))


@dataclass(frozen=True)
class Recoding:
    name: str
    old: list[Cell]
    new: list[Cell]
    missing: Codes
    kind: Kind
    """Of the column as it was read."""

    def places(self, raw: pd.Series) -> np.ndarray:
        """For each cell, which of the `old` values it holds, or -1."""
        found = find_among(raw, pd.Series(self.old, dtype=object))
        if None in self.old:
            cells = blank_out(raw if is_number(raw) else as_text(raw), self.missing)
            found[(found < 0) & cells.isna().to_numpy()] = self.old.index(None)
        return found

    @property
    def inputs(self) -> list[str]:
        return [self.name]

    def transform(self, columns: Columns, count: int, spelling: Spelling) -> Made:
        return Made.whole(self.name, self.apply(columns[self.name], spelling))

    def apply(self, raw: pd.Series, spelling: Spelling = PLAIN) -> pd.Series:
        raw = plain_dtype(raw)
        if (labels := spelling.of(self.name).labels) and not labels.scale:
            raw = as_text(raw).replace(labels.by_code)  # a survey's codes, given for its labels
        elif self.kind in ("number", "date") and not (is_number(raw) or is_date(raw)):
            # The new values are spelt plainly, so those that stay must be read before they mix.
            raw = ColumnType(self.kind).apply(raw, spelling, self.name).values
        found = self.places(raw)
        if not (changed := found >= 0).any():
            return raw
        if all(value is None for value in self.new):
            return raw.mask(changed)
        if is_number(raw) and not any(isinstance(value, str | bool) for value in self.new):
            return raw.astype(float).mask(changed, np.array(self.new, dtype=float)[found])
        new = pd.array([None if v is None else cell_text(v) for v in self.new], dtype="str")
        return as_text(raw).mask(changed, pd.Series(new.take(found), index=raw.index))


@dataclass(frozen=True)
class Derivation:
    name: str
    sql: str
    operands: dict[str, Operand]
    """By their names as the expression writes them."""
    gives: SqlType
    gives_blanks: bool = False
    """Whether a blank is among its proper answers, as when a `case` has no `else`."""

    @property
    def inputs(self) -> list[str]:
        return [operand.column for operand in self.operands.values()]

    def transform(self, columns: Columns, count: int, spelling: Spelling) -> Made:
        """A row has failed if it gets a blank although it has every operand."""
        typed = {n: each.typed(columns[each.column], spelling) for n, each in self.operands.items()}
        values, error = self._compute(typed, count)
        blank = values.isna().to_numpy()
        if self.gives == "whole" and not blank.any() and not are_fractions(values).any():
            values = values.astype(np.int64)
        failed = blank & (not self.gives_blanks)
        for cells in typed.values() if failed.any() else ():
            failed &= cells.notna().to_numpy()
        return Made({self.name: values}, failed, error)

    def _compute(self, typed: Mapping[str, pd.Series], count: int) -> tuple[pd.Series, str | None]:
        """From each operand's typed column. Also returns why some rows failed, if any did."""
        whole = [name for name, operand in self.operands.items() if operand.type == "whole"]
        fractions = [found for name in whole if (found := are_fractions(typed[name])).any()]
        if not fractions:
            return self._evaluate(typed, count)
        # A fraction where the study saw whole numbers changes the types in its own row alone.
        pattern = np.unique(np.column_stack(fractions), axis=0, return_inverse=True)[1]
        parts = [np.flatnonzero(pattern == each) for each in range(pattern.max() + 1)]
        done = [
            self._evaluate({name: cells.iloc[rows] for name, cells in typed.items()}, len(rows))
            for rows in parts
        ]
        values = pd.concat([values for values, _ in done]).set_axis(np.concatenate(parts))
        return values.sort_index(), next((failure for _, failure in done if failure), None)

    def _evaluate(self, typed: Mapping[str, pd.Series], count: int) -> tuple[pd.Series, str | None]:
        columns = {name: each.as_arrow(typed[name]) for name, each in self.operands.items()}
        return evaluate(self.sql, self.gives, columns, count)


@dataclass(frozen=True)
class TodaysValue:
    """In a forecast, the target's column holds today's value, which is the feature `name`."""

    name: str
    target: str

    @property
    def inputs(self) -> list[str]:
        return [self.target]

    def transform(self, columns: Columns, count: int, spelling: Spelling) -> Made:
        return Made.whole(self.name, columns[self.target])


@dataclass(frozen=True)
class GroupSummary:
    """Among the rows that are sent together, those of one group and one period."""

    name: str
    how: str
    column: Operand
    per: list[Operand]
    axis: TimeAxis | None

    @property
    def operands(self) -> dict[str, Operand]:
        found = [self.column, *self.per]
        if axis := self.axis:
            found.append(Operand(axis.column, "date" if axis.scale.dates else "number"))
        return {each.column: each for each in found}

    @property
    def inputs(self) -> list[str]:
        return list(self.operands)

    def transform(
        self, columns: Columns, count: int, spelling: Spelling, among: np.ndarray | None = None
    ) -> Made:
        """A row whose group is not fully named, or that is not `among` those that count, is blank."""

        def typed(operand: Operand) -> pd.Series:
            return operand.typed(columns[operand.column], spelling).reset_index(drop=True)

        keys = pd.DataFrame({each.column: typed(each) for each in self.per}, pd.RangeIndex(count))
        if axis := self.axis:
            line = Timeline(axis, axis.scale.read(columns[axis.column], spelling))
            keys[axis.column] = line.periods if line.counts_periods else line.times.instants
        named = keys.notna().all(axis=1).to_numpy() & (True if among is None else among)
        cells = typed(self.column)
        values = (cells.notna() if self.how == "count" else cells).astype(float)[named]
        groups = values.groupby(group_hashes(keys, list(keys))[named])
        if self.how == "rank":
            found = groups.rank(method="min", ascending=False)
        elif self.how == "mean":
            found = groups.transform("mean")
        else:
            found = groups.transform("sum", min_count=1)
        if self.how == "share":
            found = values / found.where(found != 0)
        return Made.whole(self.name, found.reindex(keys.index))


RowStep = Recoding | Derivation | TodaysValue | GroupSummary


@dataclass(frozen=True)
class RowSteps:
    steps: list[RowStep]
    """In the order in which they run."""

    def only(self, features: Iterable[str]) -> "RowSteps | None":
        """The steps that lead to these columns; None if there are none."""
        kept = self._trace(dict.fromkeys(features, "text"), ())[0]
        return RowSteps(kept) if kept else None

    @property
    def uses_sql(self) -> bool:
        return any(isinstance(step, Derivation) for step in self.steps)

    @property
    def summaries(self) -> list[GroupSummary]:
        return [step for step in self.steps if isinstance(step, GroupSummary)]

    def inputs(self, kinds: Mapping[str, Kind], given: Collection[str] = ()) -> dict[str, Kind]:
        """The raw columns behind these features. Rows may be `given` with `<target>_now` made."""
        return self._trace(kinds, given)[1]

    def _trace(
        self, kinds: Mapping[str, Kind], given: Collection[str]
    ) -> tuple[list[RowStep], dict[str, Kind]]:
        needed = dict(kinds)
        kept: list[RowStep] = []
        for step in reversed(self.steps):
            if step.name not in needed:
                continue
            if isinstance(step, Recoding):
                needed[step.name] = step.kind
            elif isinstance(step, Derivation | GroupSummary):
                del needed[step.name]
                for operand in step.operands.values():
                    needed.setdefault(operand.column, operand.kind)
            elif match_names([step.name], given):
                continue
            else:
                needed.setdefault(step.target, needed.pop(step.name))
            kept.insert(0, step)
        return kept, needed

    def apply(self, raw: pd.DataFrame, spelling: Spelling) -> tuple[pd.DataFrame, list[Problem]]:
        """The rows with recoded and derived columns. A step whose inputs are absent is left out."""
        columns, problems = dict(raw.items()), []
        for step in self.steps:
            given = isinstance(step, TodaysValue) and step.name in columns
            if given or not all(name in columns for name in step.inputs):
                continue
            made = step.transform(columns, len(raw), spelling)
            if made.failed.any():
                inputs = {name: columns[name] for name in step.inputs}
                problems.append(made.problem(step.name, "expression", inputs))
            columns |= {name: cells.set_axis(raw.index) for name, cells in made.columns.items()}
        arrays = {name: column.array for name, column in columns.items()}
        return pd.DataFrame(arrays, index=raw.index, copy=False), problems
