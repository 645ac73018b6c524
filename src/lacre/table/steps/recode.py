"""`recode`: a column with some of its values replaced. Every other step sees the new values."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from lacre.columns.text import is_date, is_number
from lacre.columns.types import Kind
from lacre.model.row_steps import Made, Recoding
from lacre.study.schema import Study
from lacre.table.filters import unmatched
from lacre.table.remarks import Remark
from lacre.table.steps import Step

if TYPE_CHECKING:
    from lacre.table.rows import Rows


def recoding_of(study: Study, name: str, raw: pd.Series) -> Recoding:
    values, missing = study.recode[name], study.missing_in(name)
    kind: Kind = "number" if is_number(raw) else "date" if is_date(raw) else "category"
    return Recoding(name, list(values), list(values.values()), missing, kind)


class Recode(Step):
    @property
    def inputs(self) -> list[str]:
        return [self.name]

    def transform(self, rows: "Rows") -> Made:
        raw = rows.raw(self.name)
        return recoding_of(self.study, self.name, raw).transform(
            {self.name: raw}, len(rows), rows.spelling
        )

    def remarks(self) -> Iterator[Remark]:
        raw, old = self.own.raw(self.name), self.portable.old
        used = set(self.portable.places(raw.drop_duplicates()))
        idle = [value for at, value in enumerate(old) if at not in used and value is not None]
        return unmatched(self.key, self.name, idle, raw)

    @property
    def portable(self) -> Recoding:
        return recoding_of(self.study, self.name, self.own.raw(self.name))
