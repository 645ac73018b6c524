"""`recode` and `derive`: the steps that need one row only, and so travel inside the model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.names import Codes, match_names
from lacre.columns.text import as_text, cell_text, is_date, is_number, plain_dtype
from lacre.columns.types import PLAIN, ColumnType, Kind, Spelling
from lacre.columns.values import blank_out
from lacre.model.matching import find_among
from lacre.model.sql import Operand, SqlType, are_fractions, evaluate

Cell = bool | int | float | str | None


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

    def compute(self, typed: Mapping[str, pd.Series], count: int) -> tuple[pd.Series, str | None]:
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

    def apply(self, columns: Mapping[str, pd.Series], count: int, spelling: Spelling) -> pd.Series:
        typed = {
            name: operand.typed(columns[operand.column], spelling)
            for name, operand in self.operands.items()
        }
        return self.compute(typed, count)[0]


@dataclass(frozen=True)
class TodaysValue:
    """In a forecast, the target's column holds today's value, which is the feature `name`."""

    name: str
    target: str


Step = Recoding | Derivation | TodaysValue


@dataclass(frozen=True)
class RowSteps:
    steps: list[Step]
    """In the order in which they run."""

    def only(self, features: Iterable[str]) -> "RowSteps | None":
        """The steps that lead to these columns; None if there are none."""
        kept = self._trace(dict.fromkeys(features, "text"), ())[0]
        return RowSteps(kept) if kept else None

    @property
    def uses_sql(self) -> bool:
        return any(isinstance(step, Derivation) for step in self.steps)

    def inputs(self, kinds: Mapping[str, Kind], given: Collection[str] = ()) -> dict[str, Kind]:
        """The raw columns behind these features. Rows may be `given` with `<target>_now` made."""
        return self._trace(kinds, given)[1]

    def _trace(
        self, kinds: Mapping[str, Kind], given: Collection[str]
    ) -> tuple[list[Step], dict[str, Kind]]:
        needed = dict(kinds)
        kept: list[Step] = []
        for step in reversed(self.steps):
            if step.name not in needed:
                continue
            if isinstance(step, Recoding):
                needed[step.name] = step.kind
            elif isinstance(step, Derivation):
                del needed[step.name]
                for operand in step.operands.values():
                    needed.setdefault(operand.column, operand.kind)
            elif match_names([step.name], given):
                continue
            else:
                needed.setdefault(step.target, needed.pop(step.name))
            kept.insert(0, step)
        return kept, needed

    def apply(self, raw: pd.DataFrame, spelling: Spelling) -> pd.DataFrame:
        """The rows with recoded and derived columns. A step whose inputs are absent is left out."""
        columns = dict(raw.items())
        for step in self.steps:
            if isinstance(step, Recoding):
                if step.name in columns:
                    columns[step.name] = step.apply(columns[step.name], spelling)
            elif isinstance(step, Derivation):
                if all(operand.column in columns for operand in step.operands.values()):
                    columns[step.name] = step.apply(columns, len(raw), spelling).set_axis(raw.index)
            elif step.target in columns:
                columns.setdefault(step.name, columns[step.target])
        arrays = {name: column.array for name, column in columns.items()}
        return pd.DataFrame(arrays, index=raw.index, copy=False)
