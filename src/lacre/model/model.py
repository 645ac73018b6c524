"""The registered model: raw rows in, predictions in the user's own labels out."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.names import match_names
from lacre.columns.series_names import AHEAD
from lacre.columns.spans import Span
from lacre.columns.target import Target
from lacre.columns.time_axis import TimeAxis, forecast_columns
from lacre.columns.types import ColumnType, Kind, Schema, Spelling
from lacre.model.design import TargetScale, design
from lacre.model.error_size import ErrorSize
from lacre.model.predictors import Predictor, predict_in_parts
from lacre.model.problems import Problem
from lacre.model.ranking import Competition, Quota
from lacre.model.row_steps import RowSteps, TodaysValue
from lacre.model.seats import SeatForecast
from lacre.tasks.task import Task, task_of


@dataclass(frozen=True)
class Model:
    features: Schema
    target: Target
    predictor: Predictor
    scale: TargetScale
    threshold: float | None
    radius: float | None
    """Regression: half the width of the interval, on the learned scale."""
    id_columns: dict[str, Kind]
    error_size: ErrorSize | None = None
    """Widens the interval for rows whose errors tend to be large."""
    steps: RowSteps | None = None
    """The study's `recode` and `derive`."""
    ranking: Quota | None = None
    axis: TimeAxis | None = None
    reach: Span | None = None
    """In a forecast, how far beyond a row's own period its target lies."""
    never_failed: tuple[str, ...] = ()
    """The built columns that every row of train and test had. Without one, a row is not predicted."""
    seats: SeatForecast | None = None
    horizons: tuple[int, ...] = ()
    """If there are several, each row says in `ahead` which one it asks about."""

    @property
    def task(self) -> Task:
        return task_of(self.target)

    def input_kinds(self, given: Collection[str] = ()) -> dict[str, Kind]:
        """The raw columns behind the features and the ranking's groups.

        In a forecast, rows may be `given` with `<target>_now` in place of the target's column.
        """
        groups: dict[str, Kind] = dict.fromkeys(
            self.ranking.columns if self.ranking else [], "text"
        )
        kinds = groups | self.features.kinds
        return self.steps.inputs(kinds, given) if self.steps else kinds

    @property
    def input_schema(self) -> Schema:
        """How to read those columns from a file."""
        types = {
            name: own
            if (own := self.features.types.get(name)) and own.kind == kind
            else ColumnType(kind)
            for name, kind in (self.input_kinds() | self.input_kinds(self._todays)).items()
        }
        return replace(self.features, types=types)

    @property
    def inputs(self) -> list[str]:
        """Every column that predicting looks at. A ranking's ids and a forecast's time are optional."""
        ids = self.id_columns if self.ranking else []
        time = [self.axis.column] if self.axis and self.reach else []
        return list(dict.fromkeys([*self.input_kinds(), *self._todays, *ids, *time]))

    @property
    def _todays(self) -> list[str]:
        steps = self.steps.steps if self.steps else []
        return [step.name for step in steps if isinstance(step, TodaysValue)]

    def built(self, raw: pd.DataFrame, spelling: Spelling | None = None) -> pd.DataFrame:
        """Raw rows with their columns recoded and derived. A second pass would recode twice."""
        return self.built_with_problems(raw, spelling)[0]

    def built_with_problems(
        self, raw: pd.DataFrame, spelling: Spelling | None
    ) -> tuple[pd.DataFrame, list[Problem]]:
        raw = raw.rename(columns=str)
        if self.steps is None:
            return raw, []
        inputs = _named(list(self.input_kinds(list(raw))), raw)
        made, problems = self.steps.apply(inputs, self._on_own_clock(spelling))
        others = raw.drop(columns=list(match_names(made.columns, raw.columns).values()))
        return pd.concat([made.set_axis(raw.index), others], axis=1), problems

    def _on_own_clock(self, spelling: Spelling | None) -> Spelling:
        own = self.features.spelling
        return replace(spelling, zone=own.zone) if spelling else own

    def forecast_columns(self, built: pd.DataFrame, spelling: Spelling) -> dict[str, pd.Series]:
        """`target_time` and `ahead`, for a forecast's rows that bring their time."""
        if not (self.axis and self.reach and (found := match_names([self.axis.column], built))):
            return {}
        reach: Span | np.ndarray = self.reach
        if self.horizons:
            asked = ColumnType("number").apply(_named([AHEAD], built)[AHEAD]).values
            reach = np.where(asked.isin(self.horizons), asked, np.nan)
        return forecast_columns(self.axis, reach, built[found[self.axis.column]], spelling)

    def typed(
        self, built: pd.DataFrame, spelling: Spelling | None = None
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        """The features of built rows, and how many cells of each were unseen or unreadable.

        Text is read as the training file spelt it, unless `spelling` says otherwise.
        """
        columns = _named(list(self.features.types), built.rename(columns=str))
        return self.features.apply(columns, self._on_own_clock(spelling))

    def identity(self, built: pd.DataFrame, typed: pd.DataFrame) -> pd.DataFrame:
        """What tells the rows apart: their ids or, without them, their features."""
        found = match_names(self.id_columns, built.columns)
        whole = self.id_columns and len(found) == len(self.id_columns)
        return built[list(found.values())] if whole else typed

    def rank_columns(self, rivals: Competition | None, predicted: np.ndarray) -> dict[str, Any]:
        """`rank` and `selected` and, with `lists`, the chances of a seat."""
        if rivals is None:
            return {}
        score = self.task.score(predicted)
        return rivals.columns(score) | (self.seats.columns(rivals, score) if self.seats else {})

    def scores(self, typed: pd.DataFrame) -> np.ndarray:
        """Probabilities, or values in the target's units."""
        return self.scale.to_units(self._learned(design(self.features, typed)))

    def predictions(self, typed: pd.DataFrame) -> pd.DataFrame:
        designed = design(self.features, typed)
        learned = self._learned(designed)
        frame = self.task.prediction_columns(self.scale.to_units(learned), self.threshold)
        if self.radius is not None:
            half: float | np.ndarray = self.radius
            if self.error_size and len(typed):
                half = self.radius * self.error_size.of(learned, designed)
            frame["prediction_low"] = self.scale.to_units(learned - half)
            frame["prediction_high"] = self.scale.to_units(learned + half)
        return frame.set_axis(typed.index)

    def _learned(self, designed: pd.DataFrame) -> np.ndarray:
        if not len(designed):
            return self.task.from_matrix(np.empty((0, len(self.target.classes) or 1)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature")
            return predict_in_parts(self.predictor, designed)


def _named(names: list[str], rows: pd.DataFrame) -> pd.DataFrame:
    """These columns under these names, in whatever letter case the rows have them."""
    found = match_names(names, rows.columns)
    if missing := [name for name in names if name not in found]:
        spare = [name for name in rows if name not in found.values()]
        hint = did_you_mean(missing[0], spare) if spare else ""
        hint = hint if hint.startswith("Did") else ""
        raise StudyError(
            f"the rows lack {listing(missing, 20)}, which the model needs. {hint}".strip()
        )
    if twice := set(found.values()) & set(rows.columns[rows.columns.duplicated()]):
        raise StudyError(f"the rows have two columns named {listing(twice)}.")
    return rows[list(found.values())].set_axis(list(found), axis=1)
