"""Forecasts of many series by one model, which sees each series on its own scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.series_names import AHEAD, series_column
from lacre.model.predictors import Predictor


@dataclass(frozen=True)
class OwnScale:
    """A value is its series' expected value, plus so many of that series' usual changes."""

    target: str

    @property
    def columns(self) -> list[str]:
        return [series_column(self.target, what) for what in ("expected", "usual_change")]

    def of(self, features: pd.DataFrame) -> np.ndarray:
        return features[self.columns].to_numpy(float)


@dataclass(frozen=True)
class Rescaled:
    """`relative` predicts in usual changes."""

    scale: OwnScale
    relative: Predictor

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        expected, unit = self.scale.of(features).T
        return expected + unit * self.relative.predict(features)


@dataclass(frozen=True)
class ReadyForecast:
    """One that was made with the features, since it needs nothing but the series' own history."""

    column: str

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return np.nan_to_num(features[self.column].to_numpy(float))


@dataclass(frozen=True)
class HorizonWidths:
    """The size of a forecast's error, by its series' own uncertainty and by the horizon."""

    scale: OwnScale
    ahead: np.ndarray
    factors: np.ndarray

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        uncertainty = features[series_column(self.scale.target, "uncertainty")].to_numpy(float)
        # ETS is itself unsure of its error, so the usual change has a say too.
        own = self.scale.of(features)[:, 1] * (np.maximum(uncertainty, 0) + 0.05) ** 0.75
        return own * np.interp(features[AHEAD].to_numpy(float), self.ahead, self.factors)
