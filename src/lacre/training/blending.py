"""A blend's weights and calibration, from predictions out of fold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from lacre.learners.outputs import is_amount
from lacre.model.predictors import Mixture
from lacre.tasks.classification import ClassificationTask
from lacre.tasks.task import Task

_Loss = tuple[float, np.ndarray]
"""A negative log likelihood, and its gradient."""

_FEWEST_ROWS = 30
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
        shares = zip(predictions, _likeliest_shares(loss, len(members)), strict=True)
        return Mixture({name: float(share) for name, share in shares if share})

    if isinstance(task, ClassificationTask):
        likelihood = partial(task.likelihood, truth)
        mixture = weighted(partial(_log_loss, np.array([*map(likelihood, members)]), weight))
        return _sharpened(mixture, predictions, likelihood, weight)
    errors = (np.array(members) - truth) / (np.std(truth) or 1)
    mixture = weighted(partial(_error_loss, errors, weight, power))
    plain = power != 2 or len(truth) < _FEWEST_ROWS
    return mixture if plain else _tilted(mixture, predictions, truth, weight)


def _log_loss(chances: np.ndarray, weight: np.ndarray, shares: np.ndarray) -> _Loss:
    mixed = shares @ chances + 1e-12
    return -weight @ np.log(mixed), -chances @ (weight / mixed)


def _error_loss(errors: np.ndarray, weight: np.ndarray, power: int, shares: np.ndarray) -> _Loss:
    """For Laplace (power 1) or normal (power 2) errors of an unknown size."""
    mixed = shares @ errors
    pull = weight * (mixed if power == 2 else np.sign(mixed))
    total = pull @ mixed + 1e-12
    return len(mixed) / power * np.log(total), len(mixed) / total * (errors @ pull)


def _likeliest_shares(loss: Callable[[np.ndarray], _Loss], members: int) -> np.ndarray:
    """Each member starts as if it alone had got one row right, which is a Dirichlet prior.

    Many rows outweigh that. Of few, it keeps a lucky member from taking all the weight.
    """

    def penalised(logits: np.ndarray) -> _Loss:
        shares = softmax(logits)
        value, slope = loss(shares)
        towards = shares * (slope - slope @ shares + members) - 1
        return value - log_softmax(logits).sum(), towards

    shares = softmax(minimize(penalised, np.zeros(members), jac=True, method="L-BFGS-B").x)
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
    """An average of cautious models is too flat, so it is tilted as far as the rows justify."""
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
    """Members that learn logarithms multiply their effects, and so overshoot on a rare row.

    The blend is kept near its lowest member, unless the rows show that the high ones are right.
    """

    def error(tried: Mixture) -> float:
        return float(np.average((tried.combine(predictions) - truth) ** 2, weights=weight) ** 0.5)

    free = error(mixture)
    tighter = (replace(mixture, leeway=errors * free) for errors in (2, 4, 8))
    return next((each for each in tighter if error(each) <= 1.01 * free), mixture)
