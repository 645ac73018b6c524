"""The columns that a series of numbers gets by itself, from its own history up to each origin."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.series_names import AHEAD, DESCRIPTIVE, ESSENTIAL, RULES, series_column
from lacre.model.row_steps import Made
from lacre.series.chronos import Chronos
from lacre.series.features import Describer
from lacre.series.histories import Origins
from lacre.series.seasons import cycles, season_of
from lacre.study.schema import Study
from lacre.table.steps import Step
from lacre.table.steps.horizon import Plan, plans_in

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows


def essential_columns(study: Study) -> list[str]:
    """The features that every model of a series has, whichever others it names."""
    kinds = [*ESSENTIAL, *["chronos"] * bool(study.listed("chronos"))]
    return [AHEAD, *(series_column(study.target, what) for what in kinds)] * study.by_horizon


def series_features(study: Study) -> list[str]:
    kinds = DESCRIPTIVE * (study.by_horizon and study.features.auto is not False)
    return [*essential_columns(study)[1:], *(series_column(study.target, what) for what in kinds)]


def yardsticks(study: Study) -> list[str]:
    """The columns by which a forecast is judged. They are no features."""
    kinds = [*RULES * study.by_horizon, *["scale"] * study.needs_scale]
    return [series_column(study.target, what) for what in kinds]


class Series(Step):
    place, over_time, is_feature = 55, True, False

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        rules = [series_column(study.target, rule) for rule in RULES * study.by_horizon]
        return dict.fromkeys([*series_features(study), *rules], "forecast")

    @classmethod
    def all_in(cls, own: "StudyRows") -> list[Step]:
        return super().all_in(own)[:1]

    @property
    def outputs(self) -> list[str]:
        return list(self.names(self.study))

    @property
    def inputs(self) -> list[str]:
        study = self.study
        return [*study.entity, *study.split.column, AHEAD, *study.known_ahead_columns]

    def bind(self, columns: list[str]) -> None:
        self.looks_back_at = [self.study.target]

    @property
    def applies(self) -> bool:
        return self.own.is_series

    @cached_property
    def _describer(self) -> Describer:
        own, listed = self.own, self.study.listed("chronos")
        summed = self.study.sums_periods
        chronos = Chronos.of(listed.params, self.study.folder).forecast if listed else None
        steps, seasons = int(own.horizons[-1]), cycles(own.line.axis.calendar)
        valued = own.histories.codes(own.groups(self.study.entity)[0]) >= 0
        plans = [own.histories_of(each.read(own, each.source), valued) for each in self._plans]
        return Describer(own.histories, seasons, steps, summed, chronos, plans)

    @cached_property
    def _plans(self) -> list[Plan]:
        """A sum over several periods knows the plans of its last one only, so it goes without."""
        return [] if self.study.sums_periods else plans_in(self.own)

    def transform(self, rows: "Rows") -> Made:
        """A row's own value counts before the source's, which may not have it yet."""
        histories, target, ahead = self.own.histories, self.study.target, rows.numbers(AHEAD)
        series, periods = _places(rows)
        value = histories.at(series, periods)
        if rows.brings(target):
            value = np.where(np.isnan(brought := rows.numbers(target)), value, brought)
        usable = (series >= 0) & ~np.isnan(value) & np.isin(ahead, self.own.horizons)
        asked = pd.DataFrame({"series": series, "period": periods, "value": value})[usable]
        origin = asked.groupby(list(asked), sort=False).ngroup().to_numpy()
        origins = Origins(*(each.to_numpy() for _, each in asked.drop_duplicates().items()))
        planned = np.column_stack(
            [ahead, *(each.read(rows, each.at_target) for each in self._plans)]
        )[:, 1:]
        found = self._describer.columns(origins, origin, ahead[usable].astype(int), planned[usable])
        made = pd.DataFrame(found, asked.index).reindex(range(len(rows)))
        made.columns = [series_column(target, what) for what in made]
        return Made({name: made[name] for name in self.outputs}, ~usable)


class Scale(Step):
    """What MASE divides a row's error by."""

    place, over_time, is_feature = 56, True, False

    @classmethod
    def names(cls, study: Study) -> dict[str, str]:
        return {series_column(study.target, "scale"): "forecast"} if study.needs_scale else {}

    @property
    def inputs(self) -> list[str]:
        return [*self.study.entity, *self.study.split.column, *[AHEAD] * self.study.by_horizon]

    def bind(self, columns: list[str]) -> None:
        self.looks_back_at = [self.study.target]

    @property
    def applies(self) -> bool:
        return self.own.is_series or not self.study.by_horizon

    def transform(self, rows: "Rows") -> Made:
        scale = self.own.histories.scale(*_places(rows), season_of(self.own.line.axis.calendar))
        if self.study.sums_periods:
            scale = scale * (rows.predicted_periods - rows.line.periods)
        return Made.whole(self.name, pd.Series(scale))


def _places(rows: "Rows") -> tuple[np.ndarray, np.ndarray]:
    """Each row's series, or -1 if it has none or no time, and its period."""
    hashes, named = rows.groups(rows.study.entity)
    series = np.where(named & rows.line.placed, rows.own.histories.codes(hashes), -1)
    return series, np.nan_to_num(rows.line.periods).astype(np.int64)
