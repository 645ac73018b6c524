"""The target, put in the form that an estimator learns best."""

import numpy as np
from scipy.stats import skew

from lacre.learners.catalogue import LEARNERS
from lacre.learners.learner import Learner, Params
from lacre.model.predictors import Outputs
from lacre.samples.training_rows import TrainingRows

_LOSS_KEYS = {"objective", "application", "loss", "loss_function", "criterion"}
_LOSSES_OF_AMOUNTS = ("poisson", "gamma", "tweedie", "mape", "logerror", "entropy", "logistic")
_KEYS_THAT_FIX_ZERO = {"fit_intercept", "boost_from_average", "base_score"}
_KEYS_IN_TARGET_UNITS = {
    *_LOSS_KEYS,
    *("alpha", "reg_alpha", "lambda_l1", "ccp_alpha", "gamma", "max_delta_step", "base_score"),
    *("min_impurity_decrease", "min_split_gain", "min_gain_to_split"),
}


def plain_outputs(learner: Learner, params: Params, scale: bool, rows: TrainingRows) -> Outputs:
    if rows.classes:
        return _classes(rows)
    if learner.scale_target:
        return _standardised(rows.truth) if scale else Outputs()
    # Another package's learner may count on the target's own zero and units.
    return _tamed(rows.truth, params) if LEARNERS.is_own(learner.name) else Outputs()


def tuned_outputs(rows: TrainingRows, log_offset: float | None) -> Outputs:
    if rows.classes:
        return _classes(rows)
    learned = Outputs(log_offset=log_offset).encoded(rows.truth)
    even = _standardised(learned)
    low, high = even.encoded(np.array([learned.min(), learned.max()]))
    # A trend may carry values beyond those seen, but not without limit, least of all in logs.
    room = (high - low) * (1 if log_offset is None else 0.05)
    return Outputs(0, (), even.shift, even.stretch, log_offset, (low - room, high + room))


def log_offset_for(rows: TrainingRows) -> float | None:
    return float(np.median(rows.truth)) / 2 if not rows.classes and is_amount(rows.truth) else None


def is_amount(truth: np.ndarray) -> bool:
    """Whether these are positive values such as prices, whose logarithm is far more even than they are."""
    if truth.min() <= 0 or np.ptp(truth) == 0:
        return False
    plain, logged = skew(truth), skew(np.log(truth))
    return bool(plain > 1 and abs(logged) < plain / 2)


def _classes(rows: TrainingRows) -> Outputs:
    return Outputs(rows.classes, tuple(np.unique(rows.truth).tolist()))


def _standardised(truth: np.ndarray) -> Outputs:
    return Outputs(shift=float(truth.mean()), stretch=float(truth.std()) or 1)


def _tamed(truth: np.ndarray, params: Params) -> Outputs:
    """An ordinary target as it is; one that is far from zero, tiny or huge, moved to be ordinary.

    Trees lose such a target to rounding, and a default penalty flattens a tiny one. Parameters
    that speak of the target's zero or of its units keep their meaning.
    """
    even = _standardised(truth)
    loss = " ".join(str(params[key]).lower() for key in _LOSS_KEYS & set(params))
    zero_matters = _KEYS_THAT_FIX_ZERO & set(params) or any(n in loss for n in _LOSSES_OF_AMOUNTS)
    shifted = abs(even.shift) > 1000 * even.stretch and not zero_matters
    stretched = not 0.1 <= even.stretch <= 1e9 and not _KEYS_IN_TARGET_UNITS & set(params)
    # Dividing by a power of two rounds nothing.
    stretch = 2.0 ** round(np.log2(even.stretch)) if stretched else 1.0
    return Outputs(shift=even.shift if shifted else 0.0, stretch=stretch)
