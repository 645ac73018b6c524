"""`features.history`: a summary of what was known about a group when a row was asked."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.spans import DAY, Duration, span_of
from lacre.columns.target import yes_or_no
from lacre.columns.text import as_text, by_value, is_date, is_number
from lacre.columns.types import decide_type
from lacre.model.row_steps import Made
from lacre.study.schema import Study
from lacre.study.sections.table import History
from lacre.table.forecast import happened
from lacre.table.remarks import AssumedKnown, DelayedHistory, Remark
from lacre.table.steps import Step
from lacre.table.time import names_periods
from lacre.table.windows import Records, Window

if TYPE_CHECKING:
    from lacre.table.rows import Rows

_SUMMER_TIME = 2 * 3600


class Summary(Step):
    place = 40

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return dict.fromkeys(study.features.history, "features.history")

    @property
    def entry(self) -> History:
        return self.study.features.history[self.name]

    @property
    def per(self) -> list[str]:
        return self.study.entity if self.entry.per is None else self.entry.per

    @property
    def inputs(self) -> list[str]:
        return [*self.per, *self.study.split.column]

    @property
    def looks_back_at(self) -> str:
        return self.entry.column

    def transform(self, rows: "Rows") -> Made:
        own, line, (groups, named) = self.own, rows.line, rows.groups(self.per)
        over = line.axis.in_periods(span_of(self.entry.over)) if self.entry.over else None
        end = line.periods + own.asked_at_end
        if isinstance(over, Duration):
            end = line.starts(end) if own.asked_at_end else line.times.instants
            start = line.moved(end, over, -1)
        else:
            self._refuse_several_clocks()
            start = end - (over or np.inf)
        late = own.lineage.arrives_late(self.entry.column)
        records = own.records(self.per, late=late, by_period=not isinstance(over, Duration))
        end = np.where(named, end, np.nan)
        values = self._summary(rows, records, records.window(groups, start, end))
        ever = records.window(groups, np.full(len(rows), -np.inf), end)
        return Made({self.name: pd.Series(values)}, ever.first == ever.end)

    def _summary(self, rows: "Rows", records: Records, window: Window) -> np.ndarray:
        how, values = self.entry.how, self._values
        if how == "since":
            times = np.where(np.abs(values) > 0, self.own.line.periods, np.nan)
            in_days = rows.line.axis.scale.dated and not rows.line.counts_periods
            return (rows.line.periods - records.reduce(window, times, "max")) / (
                DAY if in_days else 1
            )
        if how in ("min", "max"):
            return records.reduce(window, values, "min" if how == "min" else "max")
        count = records.reduce(window, ~np.isnan(values) * 1.0, "sum")
        if how == "count":
            return count
        total = np.where(count > 0, records.reduce(window, values, "sum"), np.nan)
        return total if how == "sum" else total / np.maximum(count, 1)

    @cached_property
    def _values(self) -> np.ndarray:
        """The column as numbers to sum up. A yes is 1, and so is the event of a target."""
        own, of_target = self.own, self.entry.column == self.study.target
        cells = (own.today if of_target else own.present(self.entry.column))[own.counted]
        values = np.full(len(own), np.nan)
        if self.entry.how == "count":
            values[own.counted] = np.where(
                (cells if is_number(cells) else as_text(cells)).isna(), np.nan, 1
            )
        elif of_target and own.event:
            values[own.counted] = happened(cells, own.event)
        else:
            values[own.counted] = self._amounts(cells)
        return values

    def _amounts(self, cells: pd.Series) -> np.ndarray:
        if (decided := decide_type(cells)).kind == "number":
            return decided.apply(cells).values.to_numpy()
        if not is_date(cells):
            answers = by_value(as_text(cells), lambda words: words.map(yes_or_no).astype(float))
            if answers.count() >= 0.9 * cells.count():
                return answers.to_numpy()
        found, column = as_text(cells).dropna().unique(), self.entry.column
        raise StudyError(
            f"{self.key}.{self.name}: {self.entry.how} needs numbers, or yes and no, but '{column}' "
            f"holds {listing(found, 3)}. Make such a column under derive, for example with the "
            f"""condition "{column} = '{found[0]}'"."""
        )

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
        if own.lineage.arrives_late(self.entry.column):
            if (line.periods_at(own.arrivals) > line.periods).any():
                yield DelayedHistory([self.name])
        elif own.lineage.tells_target(self.entry.column) and not names_periods(line.axis):
            yield AssumedKnown([self.name])
