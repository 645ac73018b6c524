"""A blend's weights, its calibration and its second layer, from predictions out of fold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from lacre.judging.formulas import mase, ratio
from lacre.judging.metrics import Metric
from lacre.learners.outputs import is_amount
from lacre.model.boosters import LightGBMFile
from lacre.model.predictors import Mixture
from lacre.samples.folds import grouped, stratified
from lacre.samples.training_rows import TrainingRows
from lacre.tasks.classification import ClassificationTask
from lacre.tasks.task import Task

_Loss = tuple[float, np.ndarray]
"""A negative log likelihood, and its gradient."""

_FEWEST_ROWS, _MOST_EVIDENCE = 30, 200
_FEWEST_TO_STACK, _MOST_TO_STACK = 2000, 50_000
_MOST_ROUNDS, _LEAST_GAIN = 200, 0.002
# A member with less weight is not worth its time.
_LEAST_WEIGHT = 0.02
# How far from 1 a calibration's sharpness, and the slope of its line, are expected to lie.
_USUAL_SHARPENING, _USUAL_TILT = 0.15, 0.05


def fit_mixture(
    task: Task,
    predictions: dict[str, np.ndarray],
    truth: np.ndarray,
    weight: np.ndarray | None,
    power: int = 2,
) -> Mixture:
    """The weights, then the calibration. `power` is that of the errors, for a target of numbers."""
    weight = np.ones(len(truth)) if weight is None else weight / weight.mean()
    members = list(predictions.values())

    def weighted(loss: Callable[[np.ndarray], _Loss]) -> Mixture:
        shares = zip(predictions, _likeliest_shares(loss, np.ones(len(members))), strict=True)
        return Mixture({name: float(share) for name, share in shares if share})

    if isinstance(task, ClassificationTask):

        def likelihood(predicted: np.ndarray) -> np.ndarray:
            return task.likelihoods(truth, predicted).ravel()

        chances = np.array([*map(likelihood, members)])
        each = chances.shape[1] // len(truth)
        weight = np.repeat(weight / each, each)
        mixture = weighted(partial(_log_loss, chances, weight))
        return _sharpened(mixture, predictions, likelihood, weight)
    errors = (np.array(members) - truth) / (np.std(truth) or 1)
    mixture = weighted(partial(_error_loss, errors, weight, power))
    plain = power != 2 or len(truth) < _FEWEST_ROWS
    return mixture if plain else _tilted(mixture, predictions, truth, weight)


def series_mixture(
    predictions: dict[str, np.ndarray], held: TrainingRows, usual: dict[str, float], metric: Metric
) -> Mixture:
    """Weights that leave the `usual` ones only on clear evidence.

    The rows of nearby origins repeat each other, and the future is unlike the past, so however many
    rows there are, they count for few.
    """
    weight = np.ones(len(held)) if held.weight is None else held.weight
    errors = np.array(list(predictions.values())) - held.truth
    if metric.formula is mase and held.scale is not None:
        errors = np.nan_to_num(ratio(errors, np.broadcast_to(held.scale, errors.shape)))
    errors, worth = errors / (np.abs(errors).mean() or 1), min(0.2, _MOST_EVIDENCE / len(held))

    def loss(shares: np.ndarray) -> _Loss:
        value, slope = _error_loss(errors, weight / weight.mean(), metric.power, shares)
        return worth * value, worth * slope

    shares = zip(predictions, _likeliest_shares(loss, np.array([*usual.values()])), strict=True)
    return Mixture({name: float(share) for name, share in shares if share})


def _log_loss(chances: np.ndarray, weight: np.ndarray, shares: np.ndarray) -> _Loss:
    mixed = shares @ chances + 1e-12
    return -weight @ np.log(mixed), -chances @ (weight / mixed)


def _error_loss(errors: np.ndarray, weight: np.ndarray, power: int, shares: np.ndarray) -> _Loss:
    """The loss of a blend with Laplace (power 1) or normal (power 2) errors of an unknown size."""
    mixed = shares @ errors
    pull = weight * (mixed if power == 2 else np.sign(mixed))
    total = pull @ mixed + 1e-12
    return len(mixed) / power * np.log(total), len(mixed) / total * (errors @ pull)


def _likeliest_shares(loss: Callable[[np.ndarray], _Loss], prior: np.ndarray) -> np.ndarray:
    """The weights of greatest likelihood, with a Dirichlet prior worth so many rows for each member.

    Many rows outweigh that. Of few, it keeps a lucky member from taking all the weight.
    """

    def penalised(logits: np.ndarray) -> _Loss:
        shares = softmax(logits)
        value, slope = loss(shares)
        towards = shares * (slope - slope @ shares + prior.sum()) - prior
        return value - (prior * log_softmax(logits)).sum(), towards

    shares = softmax(minimize(penalised, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x)
    shares[shares < min(_LEAST_WEIGHT, shares.max())] = 0
    return shares / shares.sum()


def _sharpened(
    mixture: Mixture,
    predictions: dict[str, np.ndarray],
    likelihood: Callable[[np.ndarray], np.ndarray],
    weight: np.ndarray,
) -> Mixture:
    def penalised(log_sharpness: float) -> float:
        given = replace(mixture, sharpness=np.exp(log_sharpness)).combine(predictions)
        loss = -weight @ np.log(likelihood(given) + 1e-12)
        # The prior keeps a few rows that happen to be all right from promising certainty.
        return float(loss + (log_sharpness / _USUAL_SHARPENING) ** 2 / 2)

    best = minimize_scalar(
        penalised, bounds=(-1.5, 1.5), method="bounded", options={"xatol": 0.005}
    )
    return replace(mixture, sharpness=float(np.exp(best.x)))


def _tilted(
    mixture: Mixture, predictions: dict[str, np.ndarray], truth: np.ndarray, weight: np.ndarray
) -> Mixture:
    """Calibrate the blend by a straight line, since an average of shrunken models is too flat."""
    if amount := is_amount(truth):
        mixture = _restrained(mixture, predictions, truth, weight)
    mean = mixture.combine(predictions)
    # An amount is tilted about zero, which keeps it positive.
    pivot = 0.0 if amount else float(np.average(mean, weights=weight))
    lever = (mean - pivot) / (np.abs(mean - pivot).max() or 1)
    moment, pulls = weight @ (lever * (mean - pivot)), weight * lever * (truth - mean)
    if not moment:
        return mixture
    tilt, doubt = pulls.sum() / moment, np.sum((pulls / moment) ** 2)
    slope = 1 + float(tilt * _USUAL_TILT**2 / (_USUAL_TILT**2 + doubt))
    return replace(mixture, slope=slope, intercept=pivot * (1 - slope))


def _restrained(
    mixture: Mixture, predictions: dict[str, np.ndarray], truth: np.ndarray, weight: np.ndarray
) -> Mixture:
    """Cap the blend, since members that learn logarithms can overshoot far on a rare row.

    The blend is kept near its lowest member, unless the rows show that the high ones are right.
    """

    def error(tried: Mixture) -> float:
        return float(np.average((tried.combine(predictions) - truth) ** 2, weights=weight) ** 0.5)

    free = error(mixture)
    tighter = (replace(mixture, leeway=errors * free) for errors in (2, 4, 8))
    return next((each for each in tighter if error(each) <= 1.01 * free), mixture)


def stacked(
    mixture: Mixture, predictions: dict[str, np.ndarray], held: TrainingRows, seed: int
) -> Mixture:
    """Add small trees that correct the blend from how its members disagree, if they help."""
    import lightgbm

    if len(held) < _FEWEST_TO_STACK or held.task.censored:
        return mixture
    some = np.arange(0, len(held), len(held) // _MOST_TO_STACK + 1)
    held, predictions = held.take(some), {name: each[some] for name, each in predictions.items()}
    blended = mixture.combine(predictions)
    if held.classes:
        start, truth = np.log(np.maximum(blended, 1e-12)), held.truth
    else:
        mixture = replace(mixture, error=float(np.std(held.truth - blended)) or 1)
        start, truth = np.zeros(len(held)), (held.truth - blended) / mixture.error
    params = {
        "objective": "multiclass" if held.classes else "l2",
        "num_class": held.classes or 1,
        "num_leaves": 6,
        "learning_rate": 0.03,
        "min_data_in_leaf": 30,
        "feature_fraction": 0.5,
        "extra_trees": True,
        "lambda_l2": 10,
        "seed": seed,
        "num_threads": 1,
        "verbose": -1,
    }
    inputs = mixture.disagreements(predictions, blended)
    rows = lightgbm.Dataset(
        inputs, truth, weight=held.weight, init_score=start, free_raw_data=False
    )
    folds = [(fold.fit, fold.held) for fold in grouped(held, 4, seed) or stratified(held, 4, seed)]
    stop = lightgbm.early_stopping(20, verbose=False)
    curves = lightgbm.cv(params, rows, _MOST_ROUNDS, folds, callbacks=[stop])
    losses = np.array(next(iter(curves.values())))
    if losses[-1] > (1 - _LEAST_GAIN) * losses[0]:
        return mixture
    layer = lightgbm.train(params, rows, len(losses)).model_to_string()
    return replace(mixture, second_layer=LightGBMFile(layer.encode()))
