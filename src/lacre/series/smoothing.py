"""Exponential smoothing (ETS) and the Theta method, fitted afresh at very many origins at once.

With additive errors and given smoothing parameters, a model's best initial states, its errors and
its forecasts are all linear in the history. So one product of matrices fits it to every history of
one length. A history is a row, with its latest value last, and has no blanks.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.special import softmax

_ALPHAS = (0.0, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0)
# The trend's smoothing as a share of the level's, and its damping. A damping of 0 is no trend.
_TRENDS = ((0.0, 0.0), (0.0, 1.0), (0.08, 0.97), (0.2, 0.9), (0.6, 0.8))
# The season's smoothing as a share of what the level leaves.
_GAMMAS = (0.0, 0.35)
_TINY = 1e-12


@dataclass(frozen=True)
class Smoother:
    alpha: float
    beta: float = 0.0
    phi: float = 0.0
    gamma: float = 0.0
    season: int = 1

    @property
    def states(self) -> int:
        """How many initial states are free to fit."""
        return self.season + (self.phi > 0)

    @property
    def parameters(self) -> int:
        smoothing = 1 + (self.beta > 0) + (0 < self.phi < 1) + (self.gamma > 0)
        return self.states + smoothing + 1


def matrices(models: list[Smoother], length: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """For each model, what turns a history into its one-step errors, and into its forecasts.

    The models share their season, and either all have a trend or none has.
    """
    season, states = models[0].season, models[0].states
    alpha, beta, phi, gamma = (
        np.array([[getattr(model, name)] for model in models])
        for name in ("alpha", "beta", "phi", "gamma")
    )
    # Each quantity is tracked as its weights on the values and then on the initial states.
    unit = np.eye(length + season + 1)[:, : length + states]
    seasons = [np.tile(each, (len(models), 1)) for each in unit[length:-1]]
    level, trend = np.zeros_like(seasons[0]), np.tile(unit[-1], (len(models), 1))
    errors = np.empty((len(models), length, length + states))
    for time in range(length):
        level, trend = level + phi * trend, phi * trend
        errors[:, time] = error = unit[time] - level - seasons[time % season]
        level, trend = level + alpha * error, trend + beta * error
        seasons[time % season] = seasons[time % season] + gamma * error
    damped = np.cumsum(phi ** np.arange(1, steps + 1), axis=1)
    later = np.stack([seasons[(length + step) % season] for step in range(steps)], axis=1)
    forecasts = level[:, None] + damped[:, :, None] * trend[:, None] + later
    initial = -np.linalg.pinv(errors[:, :, length:]) @ errors[:, :, :length]
    errors, forecasts = (m[:, :, :length] + m[:, :, length:] @ initial for m in (errors, forecasts))
    return errors, forecasts


@lru_cache(maxsize=4)
def _candidates(length: int, season: int, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrices of every model that the history is long enough for, and their parameters."""
    errors, forecasts, counts = [], [], []
    seasons = [1, season] if season > 1 and length >= 2 * season else [1]
    for period, trended in product(seasons, (False, True)):
        models = [
            Smoother(alpha, share * alpha, phi, gamma * (1 - alpha), period)
            for alpha, (share, phi), gamma in product(_ALPHAS, _TRENDS, _GAMMAS[: 1 + (period > 1)])
            if (phi > 0) == trended
        ]
        if models := [each for each in dict.fromkeys(models) if each.parameters + 1 < length]:
            own_errors, own_forecasts = matrices(models, length, steps)
            errors.append(own_errors)
            forecasts.append(own_forecasts)
            counts += [each.parameters for each in models]
    return np.concatenate(errors), np.concatenate(forecasts), np.array(counts)


def ets(histories: np.ndarray, season: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Forecasts for each step, and their standard errors.

    Models with and without trend and season, on the values and on their logarithms, are averaged
    with Akaike weights.
    """
    count, length = histories.shape
    if length < 5:
        change = np.abs(np.diff(histories)).sum(axis=1, keepdims=True) / max(length - 1, 1)
        return histories[:, -1:].repeat(steps, 1), 2 * change * np.sqrt(np.arange(1, steps + 1))
    errors, forecasts, size = _candidates(length, season, steps)
    positive = histories.min(axis=1, keepdims=True) > 0
    logs = np.log(np.where(positive, histories, 1))
    both = np.concatenate([histories, logs])
    last = both[:, -1:]
    both = both - last
    squares = np.column_stack([np.einsum("ij,ij->i", e, e) for e in (both @ m.T for m in errors)])
    variance = squares / length + _TINY * both.var(axis=1, keepdims=True) + 1e-300
    fit = -length / 2 * np.log(variance) - size * length / (length - size - 1)
    fit[count:] = np.where(positive, fit[count:] - logs.sum(axis=1, keepdims=True), -np.inf)
    weights = softmax(np.hstack([fit[:count], fit[count:]]), axis=1)
    weights = np.concatenate(np.hsplit(weights, 2))
    share = weights.sum(axis=1, keepdims=True)
    weights = weights / np.maximum(share, 1e-300)
    each = (both @ forecasts.reshape(-1, length).T).reshape(len(both), -1, steps)
    mean = last + (weights[:, None] @ each)[:, 0]
    # An error stays in later forecasts by as much as the latest value weighs in them.
    kept = np.hstack([np.ones((len(forecasts), 1)), forecasts[:, :-1, -1] ** 2]).cumsum(axis=1)
    # Akaike's final prediction error: a fit to a short history understates its errors.
    spread = np.sqrt((weights * variance * (length + size) / (length - size)) @ kept)
    mean[count:] = np.exp(np.minimum(mean[count:], logs.max(axis=1, keepdims=True) + 2))
    spread[count:] *= mean[count:]
    mean, spread = share * mean, share * spread
    return mean[:count] + mean[count:], spread[:count] + spread[count:]


@dataclass(frozen=True)
class Seasons:
    """Each history's seasonal pattern, for each of its periods and then for each step ahead."""

    factor: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, histories: np.ndarray, season: int, steps: int) -> "Seasons":
        """The classical decomposition, shrunk as far as the pattern could be chance."""
        count, length = histories.shape
        pattern, positive = np.zeros((count, season)), histories.min(axis=1, keepdims=True) > 0
        if season > 1 and length >= 2 * season:
            values = np.where(positive, np.log(np.where(positive, histories, 1)), histories)
            times = np.arange(season // 2, length - season // 2)
            centred = np.clip(season / 2 + 0.5 - np.abs(np.arange(length)[:, None] - times), 0, 1)
            detrended = values[:, times] - values @ centred / season
            member = times[:, None] % season == np.arange(season)
            pattern = detrended @ member / member.sum(axis=0)
            left = ((detrended - pattern[:, times % season]) ** 2).sum(axis=1, keepdims=True)
            pattern -= pattern.mean(axis=1, keepdims=True)
            chance = left / max(len(times) - season, 1) * season / len(times)
            found = (pattern**2).sum(axis=1, keepdims=True) / (season - 1) + 1e-300
            pattern *= np.clip(1 - np.minimum(chance, found) / found, 0, 1)
        whole = pattern[:, np.arange(length + steps) % season]
        return cls(np.exp(whole * positive), whole * ~positive)

    def removed(self, histories: np.ndarray) -> np.ndarray:
        length = histories.shape[1]
        return (histories - self.shift[:, :length]) / self.factor[:, :length]

    def restored(self, forecasts: np.ndarray) -> np.ndarray:
        steps = forecasts.shape[1]
        return forecasts * self.factor[:, -steps:] + self.shift[:, -steps:]


def slopes(histories: np.ndarray) -> np.ndarray:
    times = np.arange(histories.shape[1]) - (histories.shape[1] - 1) / 2
    return histories @ times / max(times @ times, _TINY)


def theta(adjusted: np.ndarray, steps: int) -> np.ndarray:
    """Simple smoothing, with half the slope of the straight line (Hyndman and Billah 2003)."""
    length, last = adjusted.shape[1], adjusted[:, -1:]
    alphas = np.array(_ALPHAS[1:])
    errors, forecasts = matrices([Smoother(alpha) for alpha in alphas], length, 1)
    squares = np.column_stack([(((adjusted - last) @ m.T) ** 2).sum(axis=1) for m in errors])
    weights = softmax(-length / 2 * np.log(squares + 1e-300), axis=1)
    level = last + (weights * ((adjusted - last) @ forecasts[:, 0].T)).sum(axis=1, keepdims=True)
    lag = weights @ ((1 - (1 - alphas) ** length) / alphas)
    return level + slopes(adjusted)[:, None] / 2 * (np.arange(steps) + lag[:, None])
