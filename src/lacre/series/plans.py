"""What the things that are known ahead, such as a promotion or a price, do to each series."""

from dataclasses import dataclass

import numpy as np

_FEWEST_SPARE_PERIODS, _ROUNDS = 4, 6


@dataclass(frozen=True)
class PlanEffects:
    """One regression for each history, of its changes on those of the plans.

    `plans` have the shape (histories, periods, plans). The effects are proportional where a
    history is positive throughout.
    """

    usual: np.ndarray
    slopes: np.ndarray
    proportional: np.ndarray
    largest: np.ndarray
    """The largest effect in each history. A plan that was never tried gets twice that at most."""

    @classmethod
    def of(cls, values: np.ndarray, plans: np.ndarray, season: int) -> "PlanEffects":
        usual = np.nansum(plans, axis=1) / np.maximum((~np.isnan(plans)).sum(axis=1), 1)
        centred = np.nan_to_num(plans - usual[:, None])
        positive = values.min(axis=1, keepdims=True) > 0
        values = np.where(positive, np.log(np.where(positive, values, 1)), values)
        slopes = _slopes(values, centred, season if values.shape[1] > 2 * season else 1)
        largest = np.abs(centred @ slopes[:, :, None]).max(axis=1)
        return cls(usual, slopes, positive, largest)

    def take(self, rows: np.ndarray) -> "PlanEffects":
        return PlanEffects(*(each[rows] for each in vars(self).values()))

    def applied(self, values: np.ndarray, plans: np.ndarray, sign: int = 1) -> np.ndarray:
        """From values under the usual plans to those under these; with a `sign` of -1, back."""
        effect = (np.nan_to_num(plans - self.usual[:, None]) @ self.slopes[:, :, None])[:, :, 0]
        effect = sign * effect.clip(-2 * self.largest, 2 * self.largest)
        return values * np.exp(effect * self.proportional) + effect * ~self.proportional


def _slopes(values: np.ndarray, plans: np.ndarray, season: int) -> np.ndarray:
    """By adaptive ridge, which takes a slope to zero unless it is about twice its standard error."""
    count, length, width = plans.shape
    if (spare := length - 1 - season - width) < _FEWEST_SPARE_PERIODS or not width:
        return np.zeros((count, width))
    member = np.arange(length - 1)[:, None] % season == np.arange(season)
    beyond_season = np.eye(length - 1) - member / member.sum(axis=0) @ member.T
    size = plans.std(axis=1, keepdims=True) + 1e-300
    x = beyond_season @ np.diff(plans / size, axis=1)
    y = beyond_season @ np.diff(values)[:, :, None]
    gram, moved, eye = x.transpose(0, 2, 1) @ x, x.transpose(0, 2, 1) @ y, np.eye(width)
    slopes = np.linalg.solve(gram + 0.01 * eye, moved)
    noise = ((y - x @ slopes) ** 2).sum(axis=1, keepdims=True) / spare
    for _ in range(_ROUNDS):
        penalty = noise / (slopes**2 + 1e-9 * noise + 1e-300)
        slopes = np.linalg.solve(gram + (0.01 + penalty) * eye, moved)
    return np.where(size[:, 0] > 1e-9, slopes[:, :, 0], 0) / size[:, 0]
