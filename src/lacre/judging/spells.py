"""Scores for durations, of which some are censored: known only to be at least so long."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from lacre.judging.formulas import ratio

if TYPE_CHECKING:
    from lacre.judging.scored import Scored

# Where fewer spells than this share can still be watched, each would stand for too many others.
_LEAST_WATCHED = 0.05


def kaplan_meier(
    spells: np.ndarray, weights: np.ndarray, at: np.ndarray, *, of_censoring: bool = False
) -> np.ndarray:
    """The share that outlasts each time; or else the share that is not censored by then."""
    times, place = np.unique(spells[:, 0], return_inverse=True)
    leaving, ended = np.bincount(place, weights), np.bincount(place, weights * spells[:, 1])
    at_risk = leaving[::-1].cumsum()[::-1]
    # At one and the same time, endings come before censorings.
    hazard = ratio(leaving - ended, at_risk - ended) if of_censoring else ratio(ended, at_risk)
    curve = np.append(1, np.cumprod(1 - np.nan_to_num(hazard).clip(0, 1)))
    return curve[np.searchsorted(times, at, side="right")]


def brier_losses(scored: Scored) -> np.ndarray:
    """Each row's Brier score (Graf et al. 1999), averaged over time by the trapezoid rule.

    A spell whose state is known stands in for those that were censored before it.
    """
    spells, times = scored.spells, np.array(scored.task.classes[:-1], dtype=float)
    assert spells is not None
    duration, ended = spells.T
    watched = kaplan_meier(spells, scored.weights, np.append(times, duration), of_censoring=True)
    if not (count := int((watched[: len(times)] >= _LEAST_WATCHED).sum())):
        return np.full(len(spells), np.nan)
    own, watched, times = watched[len(times) :], watched[:count], times[:count]
    survival = scored.task.metric_input(scored.predicted)[:, :count]
    over = survival**2 * (ended / np.maximum(own, _LEAST_WATCHED))[:, None]
    losses = np.where(duration[:, None] > times, (1 - survival) ** 2 / watched, over)
    if count == 1:
        return losses[:, 0]
    return (losses[:, 1:] + losses[:, :-1]) @ np.diff(times) / (2 * np.ptp(times))


def concordance(scored: Scored, weights: np.ndarray) -> np.ndarray:
    """Harrell's C, without listing the pairs: they are counted one bit of the risk's rank at a time."""
    assert scored.spells is not None
    duration, ended = scored.spells.T
    rank = np.unique(scored.score.round(12), return_inverse=True)[1]
    # Every spell now follows those that outlasted it, and those that ended with it at no less risk.
    order = np.lexsort((-rank, ended, -duration))
    moment = np.unique(duration, return_inverse=True)[1][order]
    rank, ended, weights = rank[order], ended[order] == 1, weights[:, order]
    every = np.ones(len(rank), dtype=bool)

    def pairs(group: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        by_group = np.argsort(group, kind="stable")
        group, mine = group[by_group], weights[:, by_group]
        given = mine * earlier[by_group]
        before = given.cumsum(axis=1) - given
        before -= before[:, np.searchsorted(group, group)]
        return (before * mine) @ later[by_group].astype(float)

    right = np.zeros(len(weights))
    for bit in range(int(rank.max(initial=0)).bit_length()):
        high = (rank >> bit) & 1 == 1
        right += pairs(rank >> (bit + 1), ~high, high & ended)
    tied = pairs(rank, every, ended) - pairs(moment * len(rank) + rank, ended, ended)
    total = pairs(0 * rank, every, ended) - pairs(moment, ended, ended)
    return ratio(right + tied / 2, total * (total > 1e-12 * weights.sum(axis=1) ** 2))
