"""`features.lags`: the entity's value some periods earlier."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lacre.columns.spans import span_of
from lacre.model.row_steps import Made
from lacre.study.schema import Study
from lacre.table.remarks import DelayedHistory, Remark
from lacre.table.steps import Step
from lacre.table.windows import taken

if TYPE_CHECKING:
    from lacre.table.rows import Rows


class Lag(Step):
    place, over_time = 30, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return dict.fromkeys(study.lag_columns, "features.lags")

    @property
    def inputs(self) -> list[str]:
        return [*self.study.entity, *self.study.split.column]

    def bind(self, columns: list[str]) -> None:
        self.looks_back_at = [self.study.lag_columns[self.name][0]]

    def transform(self, rows: "Rows") -> Made:
        own, source = self.own, self.looks_back_at[0]
        found = own.row_in(self.key, rows, self._periods(rows))
        if own.lineage.arrives_late(source):
            asked = rows.line.starts(rows.line.periods)
            found = np.where(own.arrivals[found] < asked, found, -1)
        cells = own.today if source == self.study.target else own.present(source)
        event = own.event if source == self.study.target else None
        return Made({self.name: taken(event.merge(cells) if event else cells, found)}, found < 0)

    def _periods(self, rows: "Rows") -> np.ndarray:
        """Under `known_after`, a lag of the target reaches at least as far back as that."""
        wanted = rows.line.periods_on(self.study.lag_columns[self.name][1], -1)
        delay = self.study.forecast and self.study.forecast.known_after
        if delay and self.own.lineage.arrives_late(self.looks_back_at[0]):
            return np.minimum(wanted, rows.line.periods_on(span_of(delay), -1))
        return wanted

    def remarks(self) -> Iterator[Remark]:
        asked = self.own.line.periods_on(self.study.lag_columns[self.name][1], -1)
        if (self._periods(self.own) < asked).any():
            yield DelayedHistory([self.name])
