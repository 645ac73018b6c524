"""The ordered logit and the Cox model, by Newton's method.

statsmodels has both, but takes sampling weights for neither.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From parameters to the log likelihood, each row's gradient, and the information matrix."""


@dataclass(frozen=True)
class Maximum:
    params: np.ndarray
    scores: np.ndarray
    inverse: np.ndarray
    """Of the information matrix: the covariance, if the rows are independent and unweighted."""
    drift: np.ndarray
    """The next step. It is large for a parameter that could grow for ever, always fitting better."""

    def sandwich(self, clusters: np.ndarray) -> np.ndarray:
        sums = np.column_stack([np.bincount(clusters, each) for each in self.scores.T])
        return self.inverse @ sums.T @ sums @ self.inverse * len(sums) / (len(sums) - 1 or np.nan)


def _maximise(likelihood: Likelihood, params: np.ndarray) -> Maximum:
    value, scores, information = likelihood(params)
    for _ in range(100):
        inverse = np.linalg.pinv(information, rcond=1e-14, hermitian=True)
        step = inverse @ (slope := scores.sum(axis=0))
        if step @ slope < 1e-8:
            break
        for shrink in 0.5 ** np.arange(40):
            with np.errstate(all="ignore"):
                tried = likelihood(params + shrink * step)
            if np.isfinite(tried[0]) and tried[0] >= value:
                params, (value, scores, information) = params + shrink * step, tried
                break
    return Maximum(params + step, scores, inverse, step)


def ordered_logit(matrix: np.ndarray, codes: np.ndarray, weight: np.ndarray) -> Maximum:
    """The coefficients and then the cut points, where P(class <= k) = expit(cut k - x b)."""
    cuts, width = np.eye(codes.max() + 2)[:, 1:-1], matrix.shape[1]
    upper, lower = (np.hstack([-matrix, cuts[codes + shift]]) for shift in (1, 0))

    def likelihood(params: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        top = np.where(codes == codes.max(), np.inf, upper @ params)
        bottom = np.where(codes == 0, -np.inf, lower @ params)
        chance = expit(top) * expit(-bottom) * -np.expm1(bottom - top)
        high, low = (expit(end) * expit(-end) / chance for end in (top, bottom))
        slopes = upper * high[:, None] - lower * low[:, None]
        scores = slopes * weight[:, None]
        bend = (upper.T * (weight * high * (1 - 2 * expit(top)))) @ upper
        bend -= (lower.T * (weight * low * (1 - 2 * expit(bottom)))) @ lower
        return float(weight @ np.log(chance)), scores, scores.T @ slopes - bend

    shares = np.bincount(codes, weight).cumsum()[:-1] / weight.sum()
    return _maximise(likelihood, np.append(np.zeros(width), logit(shares)))


def cox(matrix: np.ndarray, spells: np.ndarray, weight: np.ndarray) -> Maximum:
    """With Efron's treatment of spells that end at the same time, as R's `coxph` has."""
    moment, ended = np.unique(spells[:, 0], return_inverse=True)[1], spells[:, 1] == 1
    at = np.sort(moment[ended])
    ties = np.bincount(at, minlength=moment.max() + 1)
    gone = ((np.arange(len(at)) - np.searchsorted(at, at)) / ties[at])[:, None]
    usual = np.bincount(moment, weight * ended)[at] / ties[at]
    with_ones = np.column_stack([np.ones(len(matrix)), matrix])

    def by_moment(places: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(places, each, len(ties)) for each in values.T])

    def likelihood(params: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        index = matrix @ params
        risks = with_ones * (weight * np.exp(index))[:, None]
        at_risk = by_moment(moment, risks)[::-1].cumsum(axis=0)[::-1]
        sums = at_risk[at] - gone * by_moment(moment[ended], risks[ended])[at]
        means = sums / sums[:, :1]
        hazards = means * (usual / sums[:, 0])[:, None]
        faced = by_moment(at, hazards).cumsum(axis=0)[moment]
        faced -= ended[:, None] * by_moment(at, gone * hazards)[moment]
        expected = by_moment(at, means[:, 1:] / ties[at, None])[moment]
        scores = (weight * ended)[:, None] * (matrix - expected)
        scores -= risks[:, :1] * (matrix * faced[:, :1] - faced[:, 1:])
        information = (matrix.T * risks[:, 0] * faced[:, 0]) @ matrix
        information -= (means[:, 1:].T * usual) @ means[:, 1:]
        return float(weight[ended] @ index[ended] - usual @ np.log(sums[:, 0])), scores, information

    return _maximise(likelihood, np.zeros(matrix.shape[1]))
