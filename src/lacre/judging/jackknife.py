"""The delete-a-block jackknife: how much a metric would vary from sample to sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from lacre.judging.metrics import Metric
from lacre.judging.scored import Scored

_CELLS_AT_ONCE = 2_000_000


class Jackknife:
    """The rows cut into blocks of whole entities, to be left out one block at a time."""

    def __init__(self, scored: Scored) -> None:
        rows = len(scored.truth)
        units = np.arange(rows)
        if scored.entity is not None:
            units = np.unique(scored.entity, return_inverse=True)[1]
        self.units = int(units.max()) + 1
        self.blocks = min(self.units, 200 if rows <= 5_000 else 100 if rows <= 50_000 else 40)
        self.block = np.random.default_rng(0).permutation(self.units)[units] % self.blocks
        self.overlap = scored.overlap

    def replicates(self, metric: Metric, scored: Scored) -> np.ndarray:
        step = max(1, _CELLS_AT_ONCE // max(len(self.block), scored.classes**2))
        batches = np.array_split(np.arange(self.blocks), -(-self.blocks // step))
        return np.concatenate(
            [metric.values(scored, scored.weights * (self.block != b[:, None])) for b in batches]
        )

    def spread(self, replicates: np.ndarray) -> "Spread | None":
        """None when the metric hangs on a single block."""
        count = len(replicates)
        if count < 2 or not np.isfinite(replicates).all():
            return None
        influence = replicates.mean() - replicates
        squares = float((influence**2).sum())
        if squares <= 1e-24 * max(float(np.abs(replicates).max()) ** 2, 1e-200):
            return Spread(0.0, count - 1, 0.0)
        standard = influence / np.sqrt(squares)
        # When a few blocks hold most of the variance, as with rare events or outliers, the
        # variance is itself uncertain: Satterthwaite's degrees of freedom allow for that.
        excess = float((standard**4).sum()) - 1 / count
        freedom = float(np.clip(2 / max(excess, 1e-12), 1, count - 1))
        error = np.sqrt(squares * (count - 1) / count * self.overlap)
        return Spread(float(error), freedom, float((standard**3).sum()))


@dataclass(frozen=True)
class Spread:
    error: float
    freedom: float
    skew: float

    def quantile(self, level: float) -> float:
        return float(stdtrit(self.freedom, level))
