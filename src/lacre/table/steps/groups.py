"""`features.groups`: a summary of the rows that share a row's group and its period."""

from functools import cached_property
from typing import TYPE_CHECKING

from lacre.model.row_steps import GroupSummary, Made
from lacre.model.sql import Operand
from lacre.study.schema import Study
from lacre.table.deriving import operand_for
from lacre.table.steps import Step

if TYPE_CHECKING:
    from lacre.table.rows import Rows


class Groups(Step):
    place, over_time = 90, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return {name: f"features.groups.{name}" for name in study.features.groups}

    @property
    def inputs(self) -> list[str]:
        entry = self.study.features.groups[self.name]
        return list(dict.fromkeys(filter(None, [entry.column, *entry.per, self.study.time_column])))

    def transform(self, rows: "Rows") -> Made:
        """Of the study's own rows, those that `clean` leaves out count for nothing."""
        own, among = self.own, None
        if rows is own:
            beyond_row = own.lineage.looks_at_other_periods
            among = own.passes(lambda names: not beyond_row(names)) & ~own.copies
        return self.portable.transform(rows, len(rows), rows.spelling, among)

    @property
    def portable(self) -> GroupSummary:
        return self._summary

    @cached_property
    def _summary(self) -> GroupSummary:
        study, entry = self.study, self.study.features.groups[self.name]
        for name in self.inputs:
            vouched = name in self.own.lineage.beside_target and name in study.features.trusted
            if self.own.lineage.tells_target(name) and not vouched:
                raise self.fault(
                    f"'{name}' tells the target '{study.target}', which is not known beforehand. "
                    "To sum up earlier periods' targets, use features.history."
                )
        column = self._operand(entry.column)
        if entry.how != "count" and column.type not in ("whole", "number", "boolean"):
            raise self.fault(f"{entry.how} needs numbers, and '{entry.column}' holds none.")
        per = [self._operand(name) for name in entry.per if name != study.time_column]
        axis = self.own.line.axis if study.time_column else None
        return GroupSummary(self.name, entry.how, column, per, axis)

    def _operand(self, name: str) -> Operand:
        return operand_for(self.study, name, self.own[name])[0]
