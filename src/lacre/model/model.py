"""The registered model: raw rows in, predictions in the user's own labels out."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.target import Target
from lacre.columns.text import match_names
from lacre.columns.types import Kind, Schema, Spelling
from lacre.model.decision import decide
from lacre.model.design import TargetScale, design
from lacre.model.error_size import ErrorSize
from lacre.model.predictors import Predictor, predict_in_parts


@dataclass(frozen=True)
class Model:
    features: Schema
    target: Target
    predictor: Predictor
    scale: TargetScale
    threshold: float | None
    radius: float | None
    """Regression: half the width of the 90% interval, on the learned scale."""
    id_columns: dict[str, Kind]
    error_size: ErrorSize | None = None
    """Widens the interval for rows whose errors tend to be large."""

    @property
    def inputs(self) -> list[str]:
        """The columns that a raw row must have."""
        return list(self.features.types)

    def typed(
        self, raw: pd.DataFrame, spelling: Spelling | None = None
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        """The features, and how many cells of each were unseen or unreadable.

        Text is read as the training file spelt it, unless `spelling` says otherwise.
        """
        raw = raw.rename(columns=str)
        found = match_names(self.features.types, raw.columns)
        if missing := [name for name in self.features.types if name not in found]:
            spare = [name for name in raw if name not in found.values()]
            hint = did_you_mean(missing[0], spare) if spare else ""
            hint = hint if hint.startswith("Did") else ""
            raise StudyError(
                f"the rows lack {listing(missing, 20)}, which the model needs. {hint}".strip()
            )
        if twice := set(found.values()) & set(raw.columns[raw.columns.duplicated()]):
            raise StudyError(f"the rows have two columns named {listing(twice)}.")
        columns = raw[list(found.values())].set_axis(list(found), axis=1)
        return self.features.apply(columns, spelling or self.features.spelling)

    def scores(self, typed: pd.DataFrame) -> np.ndarray:
        """Probabilities, or values in the target's units."""
        return self.scale.to_units(self._learned(design(self.features, typed)))

    def predictions(self, typed: pd.DataFrame) -> pd.DataFrame:
        designed = design(self.features, typed)
        learned = self._learned(designed)
        frame = prediction_columns(self.target, self.scale.to_units(learned), self.threshold)
        if self.radius is not None:
            half: float | np.ndarray = self.radius
            if self.error_size and len(typed):
                half = self.radius * self.error_size.of(learned, designed)
            frame["prediction_low"] = self.scale.to_units(learned - half)
            frame["prediction_high"] = self.scale.to_units(learned + half)
        return frame.set_axis(typed.index)

    def _learned(self, designed: pd.DataFrame) -> np.ndarray:
        if not len(designed):
            return np.empty((0, len(self.target.classes)) if self.target.classes else 0)
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Found unknown categories|X does not have valid feature"
            )
            return predict_in_parts(self.predictor, designed)


def prediction_columns(target: Target, scores: np.ndarray, threshold: float | None) -> pd.DataFrame:
    if target.task == "regression":
        return pd.DataFrame({"prediction": scores})
    frame = pd.DataFrame(scores, columns=target.probability_columns)
    frame.insert(0, "prediction", target.decode(decide(scores, threshold)))
    return frame
