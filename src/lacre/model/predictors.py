"""Fitted things that predict. Registered models hold these, so their fields are a stored format."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import softmax

from lacre.columns.target import UNSEEN_CLASS, Target
from lacre.columns.types import Kind
from lacre.model.boosters import LightGBMFile
from lacre.model.cores import on_cores
from lacre.model.encoder import Encoder
from lacre.tasks.stepwise import StepwiseTask
from lacre.tasks.task import task_of

_PART = 20_000
# A tree can cut the steps in their order, and a linear model needs a term for each.
STEP_KINDS: dict[str, Kind] = {"lacre step": "category", "lacre step number": "number"}


def at_step(features: pd.DataFrame, step: np.ndarray | int) -> pd.DataFrame:
    level, number = STEP_KINDS
    return features.assign(**{level: np.int32(step), number: np.float64(step)})


class Predictor(Protocol):
    def predict(self, features: pd.DataFrame) -> np.ndarray:
        """Probabilities with a column for each class, or values on the learned scale."""


@dataclass(frozen=True)
class Constant:
    value: np.ndarray

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return np.broadcast_to(self.value, (len(features), *self.value.shape)).copy()


@dataclass(frozen=True)
class Outputs:
    """Between the study's classes or values and those that an estimator learns."""

    classes: int = 0
    present: tuple[int, ...] = ()
    shift: float = 0.0
    stretch: float = 1.0
    log_offset: float | None = None
    """Set when the estimator learned log(value + offset)."""
    bounds: tuple[float, float] = (-np.inf, np.inf)

    def encoded(self, truth: np.ndarray) -> np.ndarray:
        """-1 stands for a class that the estimator does not know."""
        if self.classes:
            codes = np.full(self.classes, -1)
            codes[list(self.present)] = np.arange(len(self.present))
            return codes[truth]
        if self.log_offset is not None:
            truth = np.log(np.maximum(truth, 0) + self.log_offset)
        return (truth - self.shift) / self.stretch

    def restored(self, predicted: np.ndarray) -> np.ndarray:
        predicted = np.asarray(predicted, dtype=float)
        if not self.classes:
            values = predicted.ravel().clip(*self.bounds) * self.stretch + self.shift
            return values if self.log_offset is None else np.exp(values) - self.log_offset
        if len(self.present) == self.classes:
            return predicted
        full = np.full((len(predicted), self.classes), UNSEEN_CLASS)
        full[:, list(self.present)] = predicted
        return full / full.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Fitted:
    columns: list[str]
    encoder: Encoder
    estimator: Any = field(metadata={"may_pickle": True})
    """One of this package's records where there is one for it, or else the library's own object."""
    outputs: Outputs
    progress: float = 1.0
    """The share of a booster's rounds that it had time for."""

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self.from_matrix(self.encoder.transform(features))

    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        method = self.estimator.predict_proba if self.outputs.classes else self.estimator.predict
        return self.outputs.restored(method(matrix))


@dataclass(frozen=True)
class Stepwise:
    """A binary predictor that answers each step of a `StepwiseTask`."""

    target: Target
    binary: Predictor

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        task = task_of(self.target)
        assert isinstance(task, StepwiseTask)
        asked = (at_step(features, step) for step in range(task.steps))
        return task.from_steps(np.column_stack([self.binary.predict(each)[:, 1] for each in asked]))


@dataclass(frozen=True)
class Average:
    """Fits of one recipe, on different folds or seeds."""

    fits: list[Predictor]

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return np.mean([fit.predict(features) for fit in self.fits], axis=0)


@dataclass(frozen=True)
class Mixture:
    """How a blend combines its members' predictions."""

    weights: dict[str, float]
    sharpness: float = 1.0
    """The inverse of the calibration's temperature."""
    slope: float = 1.0
    intercept: float = 0.0
    leeway: float = math.inf
    """How far a value may lie above that of the lowest member."""
    second_layer: LightGBMFile | None = None
    """Corrects the log-probabilities, or the value in units of `error`."""
    error: float = 1.0

    def combine(self, predictions: dict[str, np.ndarray]) -> np.ndarray:
        blended = self._averaged(predictions)
        if self.second_layer is None:
            return blended
        inputs = self.disagreements(predictions, blended)
        correction = self.second_layer.predict(inputs, raw=True)
        if blended.ndim == 1:
            return blended + self.error * correction
        return softmax(np.log(np.maximum(blended, 1e-12)) + correction, axis=1)

    def disagreements(self, predictions: dict[str, np.ndarray], blended: np.ndarray) -> np.ndarray:
        gaps = [predictions[name] - blended for name in self.weights]
        return np.column_stack([blended, *gaps]) / self.error

    def _averaged(self, predictions: dict[str, np.ndarray]) -> np.ndarray:
        mean = sum(weight * predictions[name] for name, weight in self.weights.items())
        assert isinstance(mean, np.ndarray)
        if mean.ndim == 2:
            return softmax(self.sharpness * np.log(np.maximum(mean, 1e-12)), axis=1)
        lowest = np.min([predictions[name] for name in self.weights], axis=0)
        return self.intercept + self.slope * np.minimum(mean, lowest + self.leeway)


@dataclass(frozen=True)
class Blend:
    members: dict[str, Predictor]
    mixture: Mixture

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self.mixture.combine({name: m.predict(features) for name, m in self.members.items()})


def predict_in_parts(predictor: Predictor, features: pd.DataFrame) -> np.ndarray:
    """On every core and in little memory. The parts do not depend on the number of cores."""
    if len(features) <= _PART:
        return predictor.predict(features)
    count = 2 * math.ceil(len(features) / (2 * _PART))
    edges = np.linspace(0, len(features), count + 1).astype(int)
    parts = [features.iloc[start:end] for start, end in pairwise(edges)]
    return np.concatenate(on_cores(lambda place: predictor.predict(parts[place]), count))


def one_fit_each(predictor: Predictor) -> Predictor:
    """A cheap stand-in, for measurements that predict the same rows many times."""
    if isinstance(predictor, Blend):
        return Blend({n: one_fit_each(m) for n, m in predictor.members.items()}, predictor.mixture)
    return one_fit_each(predictor.fits[0]) if isinstance(predictor, Average) else predictor
