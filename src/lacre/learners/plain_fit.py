"""One fit of an estimator, with the parameters that the study gives."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from lacre.learners.baseline import Baseline
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.encoding import encode
from lacre.learners.learner import Learner, Params
from lacre.learners.outputs import plain_outputs
from lacre.learners.request import EncodedRows, FitRequest, task_with
from lacre.model.predictors import Fitted, Predictor
from lacre.samples.training_rows import TrainingRows

if TYPE_CHECKING:
    from lacre.learners.recipes import Recipe


def fit_plain(recipe: "Recipe", rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
    if np.ptp(rows.truth) == 0:
        return Baseline().fit(rows, seed, deadline)
    learner, rows = LEARNERS[recipe.learner], rows.only(recipe.features)
    outputs = plain_outputs(recipe, rows)
    classes = len(outputs.present)
    estimator = learner.build(task_with(classes), recipe.params, seed)
    encoder, matrix = encode(rows, learner.inputs, seed, scale=recipe.scale)
    train = EncodedRows(matrix, outputs.taught(rows.truth), rows.weight)
    if train.weight is not None and not has_fit_parameter(estimator, "sample_weight"):
        train = _repeated(EncodedRows(matrix, train.truth, None), _copies(train.weight, seed))
    if classes and (sizes := np.bincount(train.truth)).min() < learner.least_per_class:
        train = _repeated(train, -(-learner.least_per_class // sizes[train.truth]))
    request = FitRequest(train, None, {}, classes, encoder.categories, seed, deadline)
    try:
        fitted = Fitted(list(rows.kinds), encoder, _fit(learner, estimator, request), outputs)
        usable = np.isfinite(fitted.from_matrix(matrix[:20])).all()
    except ValueError as error:
        # The estimator's own refusal of these rows. Anything else is a crash, and is retried.
        raise Unsuitable(str(error).strip().splitlines()[0]) from error
    if not usable:
        raise Unsuitable("its predictions are not numbers")
    return fitted


def _fit(learner: Learner, estimator: Any, request: FitRequest) -> Any:
    if learner.fit:
        return learner.fit(estimator, request)
    if learner.inputs == "native":
        estimator.categories = request.categories
    train = request.train
    weights = {} if train.weight is None else {"sample_weight": train.weight}
    estimator.fit(train.matrix, train.truth, **weights)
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
        classes = {"binary": 2, "multiclass": 3}.get(task, 0)
        truth = np.arange(30) % (classes or 3) + (not classes)
        toy = EncodedRows(np.arange(30.0)[:, None], truth, None)
        one_round = FitRequest(toy, None, {}, classes, 0, 0, Deadline.after(0))
        learner.fit(learner.build(task, scalars, 0), one_round)


def _repeated(rows: EncodedRows, times: np.ndarray) -> EncodedRows:
    each = np.repeat(np.arange(len(rows.truth)), times)
    weight = None if rows.weight is None else rows.weight[each]
    return EncodedRows(rows.matrix[each], rows.truth[each], weight)


def _copies(weight: np.ndarray, seed: int) -> np.ndarray:
    """For an estimator that takes no weights: how often to repeat each row, once at least."""
    if not (weight % 1).any() and weight.mean() <= 20:
        return weight.astype(int)
    scaled = weight / max(weight.min(), weight.mean() / 5)
    ends = np.floor(scaled.cumsum() + np.random.default_rng(seed).random())
    return np.maximum(np.diff(ends, prepend=0), 1).astype(int)
