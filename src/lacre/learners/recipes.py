"""A recipe is a candidate with its choices made, ready to be fitted on any rows."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from lacre.columns.target import UNSEEN_CLASS
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.encoding import encode
from lacre.model.design import Scale
from lacre.model.predictors import Constant, Fitted, Outputs, Predictor
from lacre.samples.training_rows import TrainingRows


class Recipe(Protocol):
    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor: ...


def task_of(outputs: Outputs) -> str:
    return {0: "regression", 2: "binary"}.get(len(outputs.present), "multiclass")


def outputs_for(examples: TrainingRows, *, standardise: bool) -> Outputs:
    if examples.classes:
        return Outputs(examples.classes, tuple(np.unique(examples.truth).tolist()))
    if standardise:
        return Outputs(shift=float(examples.truth.mean()), stretch=float(examples.truth.std()) or 1)
    return Outputs()


@dataclass(frozen=True)
class Baseline:
    """The best guess without features: class shares, or the centre that suits the metric."""

    metric: str = ""
    scale: Scale = Scale()  # noqa: RUF009  (frozen)

    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        truth, weight = examples.truth, examples.weight
        if examples.classes:
            shares = np.bincount(truth, weight, examples.classes)
            shares = np.maximum(shares / shares.sum(), UNSEEN_CLASS * (shares == 0))
            return Constant(shares / shares.sum())
        values = self.scale.to_units(truth)
        if self.metric == "mae" and weight is None:
            centre = np.median(values)
        elif self.metric == "mae":
            centre = np.quantile(values, 0.5, weights=weight, method="inverted_cdf")
        elif self.metric == "rmsle":
            centre = np.expm1(np.average(np.log1p(values), weights=weight))
        else:
            centre = np.average(values, weights=weight)
        return Constant(np.array(self.scale.to_learned(centre)))


@dataclass(frozen=True)
class PlainFit:
    """A listed model."""

    learner: str
    params: dict[str, Any]
    features: list[str] | None = None
    scale: bool = True

    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        if np.ptp(examples.truth) == 0:
            return Baseline().fit(examples, seed, deadline)
        learner, examples = LEARNERS[self.learner], examples.only(self.features)
        outputs = outputs_for(examples, standardise=learner.scale_target and self.scale)
        estimator = learner.build(task_of(outputs), self.params, seed)
        encoder, matrix = encode(examples, learner.inputs, seed, scale=self.scale)
        truth, weight = outputs.taught(examples.truth), examples.weight
        if weight is not None and not has_fit_parameter(estimator, "sample_weight"):
            rows, weight = np.repeat(np.arange(len(truth)), _copies(weight, seed)), None
            matrix, truth = matrix[rows], truth[rows]
        if examples.classes and (sizes := np.bincount(truth)).min() < learner.least_per_class:
            rows = np.repeat(np.arange(len(truth)), -(-learner.least_per_class // sizes[truth]))
            matrix, truth, weight = (
                matrix[rows],
                truth[rows],
                weight if weight is None else weight[rows],
            )
        if learner.inputs == "native":
            estimator.categories = encoder.categories
        fitted = Fitted(list(examples.kinds), encoder, estimator, outputs)
        try:
            estimator.fit(matrix, truth, **({} if weight is None else {"sample_weight": weight}))
            usable = np.isfinite(fitted.from_matrix(matrix[:20])).all()
        except ValueError as error:
            # The estimator's own refusal of these rows. Anything else is a crash, and is retried.
            raise Unsuitable(str(error).strip().splitlines()[0]) from error
        if not usable:
            raise Unsuitable("its predictions are not numbers")
        return fitted


def _copies(weight: np.ndarray, seed: int) -> np.ndarray:
    """For an estimator that takes no weights: how often to repeat each row, once at least."""
    if not (weight % 1).any() and weight.mean() <= 20:
        return weight.astype(int)
    scaled = weight / max(weight.min(), weight.mean() / 5)
    ends = np.floor(scaled.cumsum() + np.random.default_rng(seed).random())
    return np.maximum(np.diff(ends, prepend=0), 1).astype(int)
