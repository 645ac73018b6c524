"""In a forecast, the target's value in the row's own period is a feature."""

from typing import TYPE_CHECKING

from lacre.model.row_steps import Made, TodaysValue
from lacre.study.schema import Study
from lacre.table.steps import Step

if TYPE_CHECKING:
    from lacre.table.rows import Rows


class Today(Step):
    place, over_time = 50, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return {study.now_column: "forecast"} if study.now_column else {}

    @property
    def inputs(self) -> list[str]:
        return [self.study.target]

    def transform(self, rows: "Rows") -> Made:
        return self.portable.transform(rows, len(rows), rows.spelling)

    @property
    def portable(self) -> TodaysValue:
        return TodaysValue(self.name, self.study.target)
