"""Whether one model is better than another, or than chance, on the same rows, and by how much."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.special import ndtri

from lacre.judging.jackknife import Jackknife, Spread
from lacre.judging.metrics import Metric
from lacre.judging.result import Estimate
from lacre.judging.scored import Scored
from lacre.study.language import _

LEVEL = 0.05
SHUFFLES = 399
SHUFFLES_OF_MANY_ROWS = 59


@dataclass(frozen=True)
class Comparison:
    """A paired comparison, one-sided in each direction."""

    better: bool = False
    worse: bool = False
    decidable: bool = True


def compare(metric: Metric, ours: Scored, theirs: Scored, level: float = LEVEL) -> Comparison:
    """Compare two models. `level` is the risk of calling ours better when they are equally good."""
    jackknife = Jackknife(ours)
    gain = metric.merit_of(ours) - metric.merit_of(theirs)
    if not np.isfinite(gain):
        return Comparison(decidable=False)
    first, second = (metric.merit(jackknife.replicates(metric, s)) for s in (ours, theirs))
    spread = jackknife.spread(first - second)
    if spread is None:
        return Comparison(decidable=False)
    rounding = 1e-12 * abs(metric.value(ours))
    return Comparison(
        better=gain > _margin(spread, level, -spread.skew) + rounding,
        worse=-gain > _margin(spread, LEVEL, spread.skew) + rounding,
    )


def _margin(spread: Spread, level: float, skew: float) -> float:
    # A skewed difference misleads in the direction away from its tail, whose rare rows a sample
    # tends to miss. Hall's correction widens that side; neither side is ever narrowed.
    lean = max(skew, 0) * (2 * float(ndtri(level)) ** 2 + 1) / 6
    return (spread.quantile(1 - level) + lean) * spread.error


def shuffled_merits(metric: Metric, scored: Scored) -> Iterator[float]:
    """The merit of the predictions under one shuffle after another. Entities move as blocks."""
    units = np.arange(len(scored.truth))
    if scored.entity is not None:
        units = np.unique(scored.entity, return_inverse=True)[1]
    scored, units = scored.take(np.argsort(units, kind="stable")), np.sort(units)
    rng = np.random.default_rng(0)
    while True:
        order = np.argsort(rng.permutation(units[-1] + 1)[units], kind="stable")
        yield metric.merit_of(replace(scored, predicted=scored.predicted[order]))


def beats_shuffles(metric: Metric, scored: Scored) -> bool:
    """Whether the predictions beat 95% of their own shuffles."""
    shuffles = SHUFFLES if len(scored.truth) <= 20_000 else SHUFFLES_OF_MANY_ROWS
    allowed, merit = round(LEVEL * (shuffles + 1)) - 1, metric.merit_of(scored)
    if not np.isfinite(merit):
        return False
    for shuffled in islice(shuffled_merits(metric, scored), shuffles):
        allowed -= shuffled >= merit - 1e-9 * abs(merit)
        if allowed < 0:
            return False
    return True


def paired_difference(metric: Metric, ours: Scored, theirs: Scored) -> Estimate:
    """Our score minus theirs, with its 95% interval."""
    value = metric.value(ours) - metric.value(theirs)
    if not np.isfinite(value):
        return Estimate(value=None, reason=_(metric.undefined))
    jackknife = Jackknife(ours)
    spread = jackknife.spread(
        jackknife.replicates(metric, ours) - jackknife.replicates(metric, theirs)
    )
    if spread is None:
        return Estimate(value=value, approximate=True, reason=_("too few rows for an interval"))
    half = spread.quantile(0.975) * spread.error
    return Estimate(value=value, low=value - half, high=value + half)
