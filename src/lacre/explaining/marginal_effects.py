"""Average marginal effects of a logit or an ordered logit, with errors by the delta method."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit


def marginal_effects(
    matrix: np.ndarray,
    categories: list[str | None],
    params: np.ndarray,
    covariance: np.ndarray,
    weight: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each column, its effect on the probability of each class, and the standard errors.

    `params` are the coefficients and then the cut points. `categories` names the category of each
    column that is a level. A level is set against the reference level; a number gives its slope.
    """
    width, share = matrix.shape[1], weight / weight.sum()
    slopes, cuts = params[:width], params[width:]

    def above(rows: np.ndarray) -> np.ndarray:
        return expit((rows @ slopes)[:, None] - cuts)

    def gradient(rows: np.ndarray, change: np.ndarray) -> np.ndarray:
        return np.hstack([(change.T * share) @ rows, -np.diag(share @ change)])

    chance = above(matrix)
    density = chance * (1 - chance)
    bend = gradient(matrix, density * (1 - 2 * chance))
    for place, category in enumerate(categories):
        if category is None:
            effect, jacobian = slopes[place] * (share @ density), slopes[place] * bend
            jacobian[:, place] += share @ density
        else:
            without = matrix * np.array([each != category for each in categories])
            having = without + (np.arange(width) == place)
            high, low = above(having), above(without)
            effect = share @ (high - low)
            jacobian = gradient(having, high * (1 - high)) - gradient(without, low * (1 - low))
        effect, jacobian = (-np.diff(x, axis=0, prepend=0, append=0) for x in (effect, jacobian))
        yield effect, np.sqrt(np.abs(((jacobian @ covariance) * jacobian).sum(axis=1)))
