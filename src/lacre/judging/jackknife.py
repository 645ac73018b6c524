"""The delete-a-block jackknife: how much a metric would vary from sample to sample."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, stdtrit

from lacre.judging.metrics import Metric
from lacre.judging.scored import Scored

_CELLS_AT_ONCE = 2_000_000
FEWEST_PERIODS, ENOUGH_PERIODS = 4, 10
_PERIODS_IN_A_BLOCK = 5
# How often periods that share nothing are taken to share shocks, at each of two lengths of block.
_SHOCKS_BY_CHANCE = 0.05


class Jackknife:
    """The rows cut into blocks of whole entities, to be left out one block at a time.

    In a time split they are also cut into stretches of time, short ones and long ones, since all
    rows of a period may share a shock and a shock may last. A few periods cannot show how much
    periods vary, so that is borrowed from `history`: these rows and the held-out ones before them.
    """

    def __init__(self, scored: Scored, history: Scored | None = None) -> None:
        rows = len(scored.truth)
        units = np.arange(rows)
        if scored.entity is not None:
            units = np.unique(scored.entity, return_inverse=True)[1]
        self.units = int(units.max()) + 1
        blocks = min(self.units, 200 if rows <= 5_000 else 100 if rows <= 50_000 else 40)
        self._cuts = [np.random.default_rng(0).permutation(self.units)[units] % blocks]
        self._overlap, self._by_entity = scored.overlap, scored.entity is not None
        self._scored, self._history = scored, history
        self.periods: int | None = None
        if scored.period is not None:
            period = np.unique(scored.period, return_inverse=True)[1]
            self.periods = count = int(period.max()) + 1
            long = min(max(count // _PERIODS_IN_A_BLOCK, FEWEST_PERIODS), 20)
            if count >= FEWEST_PERIODS:
                self._cuts += [period * n // count for n in dict.fromkeys([min(count, 40), long])]

    def replicates(self, metric: Metric, scored: Scored) -> np.ndarray:
        """The metric without each block in turn."""
        return np.concatenate([_without_each(metric, scored, cut) for cut in self._cuts])

    def spread_of(self, metric: Metric) -> "Spread | None":
        """How much the metric of these rows varies."""
        return self.spread(self.replicates(metric, self._scored), self._borrowed(metric))

    def _borrowed(self, metric: Metric) -> "Spread | None":
        """The variation between the periods of the history, for as few periods as are scored."""
        history, scored = self._history, self._scored.period
        if history is None or history.period is None or scored is None:
            return None
        period = np.unique(history.period, return_inverse=True)[1]
        if period.max() + 1 < FEWEST_PERIODS:
            return None
        found = self._spread(_without_each(metric, history, period))
        shorter = _effective_count(period) / _effective_count(scored)
        factor = shorter**0.5
        if metric.scale in ("positive", "up_to_one"):
            # A loss varies in proportion to its size, which may differ between now and then.
            values = np.array([metric.value(self._scored), metric.value(history)])
            now, then = values if metric.scale == "positive" else 1 - values
            factor *= now / then if then > 0 else 1
        return found and replace(found, error=found.error * factor)

    def spread(self, replicates: np.ndarray, borrowed: "Spread | None" = None) -> "Spread | None":
        """The standard error from the replicates, or None if the metric depends on a single block."""
        ends = np.cumsum([cut.max() + 1 for cut in self._cuts])
        own, *others = (self._spread(each) for each in np.split(replicates, ends[:-1]))
        in_time = [each for each in (*others, borrowed) if each]
        if own is None or not any(_exceeds(each, own) for each in in_time):
            return own
        shared = max(each.error for each in in_time) ** 2
        # Leaving out a period keeps every entity, so it misses how the entities differ.
        total = shared + self._by_entity * own.error**2
        freedom = min(in_time[-1].freedom * (total / shared) ** 2, own.freedom)
        return Spread(total**0.5, freedom, in_time[-1].skew, in_time[-1].blocks, shocks=True)

    def _spread(self, replicates: np.ndarray) -> "Spread | None":
        count = len(replicates)
        if count < 2 or not np.isfinite(replicates).all():
            return None
        influence = replicates.mean() - replicates
        squares = float((influence**2).sum())
        if squares <= 1e-24 * max(float(np.abs(replicates).max()) ** 2, 1e-200):
            return Spread(0.0, count - 1, 0.0, count)
        standard = influence / np.sqrt(squares)
        # When a few blocks hold most of the variance, as with rare events or outliers, the
        # variance is itself uncertain: Satterthwaite's degrees of freedom allow for that.
        excess = float((standard**4).sum()) - 1 / count
        freedom = float(np.clip(2 / max(excess, 1e-12), 1, count - 1))
        error = np.sqrt(squares * (count - 1) / count * self._overlap)
        return Spread(float(error), freedom, float((standard**3).sum()), count)


@dataclass(frozen=True)
class Spread:
    error: float
    freedom: float
    skew: float
    blocks: int
    shocks: bool = False
    """Whether the periods differ by more than their rows explain, and so set the error."""

    def quantile(self, level: float) -> float:
        return float(stdtrit(self.freedom, level))


def _without_each(metric: Metric, scored: Scored, cut: np.ndarray) -> np.ndarray:
    step = max(1, _CELLS_AT_ONCE // max(len(scored.truth), scored.classes**2))
    batches = np.array_split(np.arange(cut.max() + 1), cut.max() // step + 1)
    return np.concatenate(
        [metric.values(scored, scored.weights * (cut != batch[:, None])) for batch in batches]
    )


def _effective_count(period: np.ndarray) -> float:
    """The number of periods, where one that has few of the rows counts for less (Kish)."""
    sizes = np.unique(period, return_counts=True)[1].astype(float)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def _exceeds(in_time: Spread, own: Spread) -> bool:
    by_chance = chdtri(in_time.blocks - 1, _SHOCKS_BY_CHANCE) / (in_time.blocks - 1)
    return bool(in_time.error**2 > by_chance * own.error**2)
