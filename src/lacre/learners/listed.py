"""The policy for a listed model: one ordinary fit, with the parameters that the study gives."""

import importlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lacre.learners.boosting import Grown
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.encoding import encode
from lacre.learners.fitting import Estimate
from lacre.learners.learner import Learner, Params
from lacre.learners.outputs import plain_outputs
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.learners.text import listed_text_linear
from lacre.model.encoder import Encoder
from lacre.model.predictors import Outputs
from lacre.samples.training_rows import TrainingRows
from lacre.tasks import FEWEST_CLASSES

# The file of this package that turns each library's estimators into data.
_FILES = {"sklearn": "scikit_learn", **{name: name for name in ("lightgbm", "catboost", "xgboost")}}


@dataclass(frozen=True)
class AsListed:
    learner: Learner
    params: Params
    scale: bool
    setting: Setting = field(default_factory=dict)

    def sample(
        self,
        table: TrainingRows,
        positions: np.ndarray,
        seed: int,
        deadline: Deadline,
        watched: bool,
    ) -> np.ndarray:
        return positions

    def outputs(self, targets: TrainingRows) -> Outputs:
        return plain_outputs(self.learner, self.params, self.scale, targets)

    def encode(
        self, table: TrainingRows, positions: np.ndarray, seed: int, deadline: Deadline
    ) -> tuple[list[str], Encoder, np.ndarray]:
        rows = table if len(positions) == len(table) else table.take(positions)
        inputs = self.learner.inputs
        # Least squares has no penalty, without which it would learn every text by heart.
        ngrams = self.learner.reads_ngrams and (self._is_plain or inputs != "contrasts")
        made = encode(rows, inputs, seed, scale=self.scale, ngrams=ngrams, deadline=deadline)
        return list(rows.kinds), *made

    @property
    def _is_plain(self) -> bool:
        return self.scale and not self.params

    def rows(self, matrix: np.ndarray, truth: np.ndarray, weight: np.ndarray | None) -> EncodedRows:
        return EncodedRows(matrix, truth, weight)

    def estimate(self, request: FitRequest) -> Estimate:
        from sklearn.utils.validation import has_fit_parameter

        if (request.ngrams or request.embedded) and self._is_plain:
            unpenalised = self.learner.inputs == "contrasts" and not request.classes
            return Estimate(listed_text_linear(request, 1e-3 if unpenalised else 1.0), {})
        train, least = request.train, self.learner.least_per_class
        estimator = self.learner.build(request.task, self.params, request.seed)
        if train.weight is not None and not has_fit_parameter(estimator, "sample_weight"):
            train = _repeated(replace(train, weight=None), _copies(train.weight, request.seed))
        if request.classes and (sizes := np.bincount(train.truth)).min() < least:
            train = _repeated(train, -(-least // sizes[train.truth]))
        grown = self._fit(estimator, replace(request, train=train))
        return Estimate(_as_data(grown.estimator, request), {}, grown.progress)

    def _fit(self, estimator: Any, request: FitRequest) -> Grown:
        if self.learner.fit:
            fitted = self.learner.fit(estimator, request)
            return fitted if isinstance(fitted, Grown) else Grown(fitted)
        if self.learner.inputs == "native":
            estimator.categories = request.categories
        train = request.train
        weights = {} if train.weight is None else {"sample_weight": train.weight}
        estimator.fit(train.matrix, train.truth, **weights)
        return Grown(estimator)


def _as_data(estimator: Any, request: FitRequest) -> Any:
    """The estimator as one of the model's own records, if there is one that predicts as it does."""
    method, some = "predict_proba" if request.classes else "predict", request.train.matrix[:20]
    expected = np.asarray(getattr(estimator, method)(some), float)
    if not np.isfinite(expected).all():
        raise Unsuitable("its predictions are not numbers")
    file = _FILES.get(type(estimator).__module__.partition(".")[0])
    library = importlib.import_module(f"lacre.learners.{file}") if file else None
    if data := library and library.as_data(estimator):
        found = getattr(data, method)(some)
        if found.shape == expected.shape and np.allclose(found, expected, rtol=1e-6, atol=1e-9):
            return data
    return estimator


def try_params(learner: Learner, task: str, params: Params) -> None:
    """Raise what the estimator would raise for these parameters at its first fit."""
    estimator = learner.build(task, params, 0)
    for part in (estimator, getattr(estimator, "estimator", None)):
        if hasattr(part, "_parameter_constraints"):
            part._validate_params()  # type: ignore[union-attr]
    if learner.fit and learner.inputs == "native":
        # Boosters check values only when they fit. A list may refer to columns that a toy lacks.
        scalars = {k: v for k, v in params.items() if not isinstance(v, list | dict)}
        classes = FEWEST_CLASSES[task]
        truth = np.arange(30) % (classes or 3) + (not classes)
        toy = EncodedRows(np.arange(30.0)[:, None], truth, None)
        one_round = FitRequest(toy, None, {}, classes, 0, 0, Deadline.after(0))
        learner.fit(learner.build(task, scalars, 0), one_round)


def _repeated(rows: EncodedRows, times: np.ndarray) -> EncodedRows:
    return rows.take(np.repeat(np.arange(len(rows.truth)), times))


def _copies(weight: np.ndarray, seed: int) -> np.ndarray:
    """For an estimator that takes no weights: how often to repeat each row, once at least."""
    if not (weight % 1).any() and weight.mean() <= 20:
        return weight.astype(int)
    scaled = weight / max(weight.min(), weight.mean() / 5)
    ends = np.floor(scaled.cumsum() + np.random.default_rng(seed).random())
    return np.maximum(np.diff(ends, prepend=0), 1).astype(int)
