"""The columns that depend on how far a question looks: `ahead`, and `features.known_ahead`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.series_names import AHEAD
from lacre.columns.text import as_text, folded
from lacre.model.row_steps import Made
from lacre.series.seasons import season_of
from lacre.study.schema import Study
from lacre.table.steps import Step
from lacre.table.windows import taken

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows

_MOST_LEVELS = 6


@dataclass(frozen=True)
class Plan:
    """A number that is known ahead; or, with a `level`, whether a category has that one."""

    source: str
    at_target: str
    level: str | None = None

    def read(self, rows: "Rows", column: str) -> np.ndarray:
        if self.level is None:
            return rows.numbers(column)
        text = folded(as_text(rows.present(column)))
        return np.where(text.isna(), np.nan, text == self.level)


def plans_in(own: "StudyRows") -> list[Plan]:
    """A category's commonest level is the one against which the next few are measured."""
    found = []
    for name, source in own.study.known_ahead_columns.items():
        cells = own.present(source)
        numeric = np.isfinite(own.numbers(source)).sum() > 0.9 * cells.count()
        if numeric and source not in own.study.features.categorical:
            found.append(Plan(source, name))
        else:
            levels = folded(as_text(cells)).value_counts().index[1 : 1 + _MOST_LEVELS]
            found += [Plan(source, name, level) for level in sorted(levels)]
    return found


class Ahead(Step):
    """Questions bring it. A row that does not stands for the first horizon."""

    place, over_time = 51, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return {AHEAD: "forecast"} if study.by_horizon else {}

    @property
    def inputs(self) -> list[str]:
        return []

    def transform(self, rows: "Rows") -> Made:
        return Made.whole(AHEAD, pd.Series(np.full(len(rows), self.own.horizons[0])))


class KnownAhead(Step):
    """A column's value in the predicted period."""

    place, over_time = 52, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return dict.fromkeys(study.known_ahead_columns, "features.known_ahead")

    @property
    def inputs(self) -> list[str]:
        study = self.study
        return [*study.entity, *study.split.column, *[AHEAD] * study.by_horizon]

    def bind(self, columns: list[str]) -> None:
        self.looks_back_at = [self.study.known_ahead_columns[self.name]]

    def transform(self, rows: "Rows") -> Made:
        own, source = self.own, self.looks_back_at[0]
        behind = own.lineage.behind([source])
        if own.lineage.tells_target(source) or self.study.target in behind:
            raise self.fault(f"'{source}' tells the target, which is not known beforehand.")
        if own.lineage.looks_at_other_periods([source]):
            raise self.fault(
                f"'{source}' sums up a past that is still to come when a row is asked."
            )
        cells = taken(own.present(source), own.row_in(self.key, rows, rows.predicted_periods))
        return Made({self.name: cells}, cells.isna().to_numpy())


class UnusualAhead(Step):
    """How far a number that is known ahead lies from its series' recent values, in their range."""

    place, over_time = 53, True

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        planned = study.known_ahead_columns if study.by_horizon else {}
        return {f"{name}_unusual": "features.known_ahead" for name in planned}

    @property
    def inputs(self) -> list[str]:
        return [self.name.removesuffix("_unusual"), *self.study.entity, *self.study.split.column]

    def bind(self, columns: list[str]) -> None:
        self.looks_back_at = [self.study.known_ahead_columns[self.inputs[0]]]

    @property
    def applies(self) -> bool:
        return self.own.is_series and Plan(self.looks_back_at[0], self.inputs[0]) in plans_in(
            self.own
        )

    def transform(self, rows: "Rows") -> Made:
        own, (groups, named) = self.own, rows.groups(self.study.entity)
        values = own.numbers(self.looks_back_at[0])
        records, end = (
            own.records(self.study.entity),
            np.where(named, rows.line.periods + 1, np.nan),
        )
        window = records.window(groups, end - max(2 * season_of(own.line.axis.calendar), 12), end)
        mean = records.reduce(window, values, "sum") / np.maximum(records.count(window, values), 1)
        span = records.reduce(window, values, "max") - records.reduce(window, values, "min")
        gap = rows.numbers(self.inputs[0]) - mean
        unusual = np.where(span > 0, gap / np.where(span > 0, span, 1), np.sign(gap.round(9)))
        return Made.whole(self.name, pd.Series(unusual.clip(-5, 5)))
