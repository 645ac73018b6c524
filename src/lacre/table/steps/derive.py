"""`derive` and `clean.where`: an SQL expression over one row."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lacre.columns.errors import StudyError
from lacre.model.row_steps import Derivation, Made
from lacre.study.schema import Study
from lacre.table.deriving import derive, operand_for, require_condition
from lacre.table.expressions import Expression, parse
from lacre.table.filters import unmatched
from lacre.table.remarks import FailedExpression, Remark
from lacre.table.steps import Step

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows


class Derive(Step):
    place, is_feature, cause = 20, False, "expression"
    expression: Expression

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return dict.fromkeys(study.derive, "derive")

    def bind(self, columns: list[str]) -> None:
        self.expression = parse(f"derive.{self.name}", self.study.derive[self.name], columns)

    def fault(self, why: str) -> StudyError:
        return self.expression.fault(why)

    @property
    def inputs(self) -> list[str]:
        return list(self.expression.columns.values())

    @cached_property
    def _fitted(self) -> tuple[Derivation, Made]:
        """The types are those under which the expression works on the study's rows."""
        operands = {name: operand_for(self.study, name, self.own[name]) for name in self.inputs}
        return derive(self.name, self.expression, operands, len(self.own))

    def transform(self, rows: "Rows") -> Made:
        derivation, own = self._fitted
        return own if rows is self.own else derivation.transform(rows, len(rows), rows.spelling)

    def remarks(self) -> Iterator[Remark]:
        key, made = self.expression.key, self.own.run(self)
        if made.error:
            yield FailedExpression(key, made.error, int(made.columns[self.name].isna().sum()))
        for operand in self._fitted[0].operands.values():
            texts = [text for name, text in self.expression.compared if name == operand.column]
            if texts and operand.type == "text":
                cells = operand.typed(self.own[operand.column], self.own.spelling)
                absent = set(filter(None, texts)) - set(cells.unique())
                yield from unmatched(key, operand.column, sorted(absent, key=texts.index), cells)

    @property
    def portable(self) -> Derivation | None:
        return self._fitted[0]


class Condition(Derive):
    def __init__(self, own: "StudyRows", key: str, sql: str) -> None:
        super().__init__(own, key, key)
        self.sql = sql

    def bind(self, columns: list[str]) -> None:
        self.expression = parse(self.key, self.sql, columns)

    def met_by(self, rows: "Rows") -> np.ndarray:
        """A row for which the condition is blank does not meet it."""
        return rows.run(self).columns[self.name].to_numpy(dtype=bool, na_value=False)

    @cached_property
    def met(self) -> np.ndarray:
        return self.met_by(self.own)

    def transform(self, rows: "Rows") -> Made:
        require_condition(self.expression, self._fitted[0])
        return super().transform(rows)

    @property
    def portable(self) -> None:
        return None
