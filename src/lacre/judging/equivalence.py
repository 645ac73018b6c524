"""The key `equivalence`: do the rows show that any signal is smaller than a stated bound?"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from lacre.columns.types import Schema
from lacre.judging.comparison import shuffled_merits
from lacre.judging.intervals import Z
from lacre.judging.result import Equivalence, Estimate
from lacre.judging.scored import Scored
from lacre.judging.signal import Signal, signal_in
from lacre.study.sections.deciding import Bound

_POWER = 0.8
# Text and dates become many terms each.
_TERMS = {"text": 100, "date": 4}


@dataclass(frozen=True)
class Learning:
    """What the model had to learn from. Few rows for many terms hide part of a real signal."""

    rows: float
    terms: int

    @classmethod
    def of(cls, rows: float, features: Schema) -> "Learning":
        types = features.types.values()
        return cls(rows, sum(_TERMS.get(t.kind) or max(len(t.levels or ()) - 1, 1) for t in types))

    def signal_behind(self, score: float, signal: Signal) -> float:
        """The true signal of which a linear model with these rows and terms would find so much.

        Its weights are off by noise of a known size, so of a distance d between the classes, or
        of a ratio d of signal to error, it finds d² / √(d² + noise).
        """
        if not signal.chance < score < 1:
            return score
        of_classes = signal.event_share is not None
        share = signal.event_share or 0
        noise = self.terms / self.rows / (share * (1 - share) if of_classes else 1)
        found = 2 * float(ndtri(score)) ** 2 if of_classes else score**2 / (1 - score**2)
        true = (found + np.sqrt(found**2 + 4 * found * noise)) / 2
        return float(ndtr(np.sqrt(true / 2)) if of_classes else np.sqrt(true / (1 + true)))


def measured_signal(scored: Scored, learning: Learning) -> Signal:
    """With a high end that is about the true signal, and not only about this model."""
    signal = signal_in(scored)
    return replace(signal, high=learning.signal_behind(signal.high, signal))


def outcome_of(signal: Signal, bound: float) -> Literal["absent", "present", "undecided"]:
    if signal.high < bound:
        return "absent"
    return "present" if signal.low > signal.chance else "undecided"


def equivalence(scored: Scored, least_signal: Bound, learning: Learning) -> Equivalence:
    metric, bound = least_signal.stated
    signal, squared = measured_signal(scored, learning), least_signal.r2 is not None
    least = min(signal.chance + (Z + float(ndtri(_POWER))) * signal.error, 1)
    value, low, high, detectable = (
        max(each, 0) ** 2 if squared else each
        for each in (signal.value, signal.low, signal.high, learning.signal_behind(least, signal))
    )
    return Equivalence(
        outcome=outcome_of(signal, bound**0.5 if squared else bound),
        p=_permutation_p(scored, signal),
        detectable=detectable,
        metric=metric,
        bound=bound,
        chance=signal.chance,
        signal=Estimate(value=value, low=low, high=high),
    )


def _permutation_p(scored: Scored, signal: Signal) -> float:
    shuffles = 999 if len(scored.truth) <= 20_000 else 199
    merits = np.fromiter(shuffled_merits(signal.metric, scored), float, shuffles)
    # Models that shared their rows stray further from chance than shuffled predictions do.
    merits = signal.chance + np.nan_to_num(merits - signal.chance) * np.sqrt(scored.overlap)
    return float((1 + (merits >= signal.value - 1e-9).sum()) / (1 + shuffles))
