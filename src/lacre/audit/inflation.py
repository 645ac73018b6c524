"""Whether a score stands once the model can no longer recognise the rows that it is scored on."""

from dataclasses import dataclass

import numpy as np

from lacre.judging.metrics import METRICS, Metric
from lacre.judging.rulings import title
from lacre.judging.scored import Scored
from lacre.study.language import _

# A score falls if the squared error grows this many times and that costs this share of the lead
# over a constant guess; or if, whatever the error does, most of the lead is lost.
ERROR_GROWTH, LEAD_LOST, MOST_OF_THE_LEAD = 1.5, 0.15, 0.75


@dataclass(frozen=True)
class RelativeError:
    """Squared error as a share of a constant guess's: 0 is perfect, and 1 is no skill."""

    value: float
    standard_error: float


def relative_error(truth: np.ndarray, predicted: np.ndarray, guess: np.ndarray) -> RelativeError:
    ours, theirs = (((truth - each) ** 2).sum(axis=1) for each in (predicted, guess))
    if not theirs.any():
        return RelativeError(1.0, np.inf)
    value = ours.sum() / theirs.sum()
    spread = ((ours - value * theirs) / theirs.mean()).std() / len(ours) ** 0.5
    return RelativeError(float(value), float(spread))


def falls(before: RelativeError, after: RelativeError) -> bool:
    lead, lost = 1 - before.value, after.value - before.value
    much = after.value >= ERROR_GROWTH * before.value and lost >= LEAD_LOST * lead
    beyond_chance = lost > 2 * after.standard_error and lead > 2 * before.standard_error
    return beyond_chance and (much or lost >= MOST_OF_THE_LEAD * lead)


def score_falls(reported: Scored, honest: Scored, whole: Scored | None = None) -> bool:
    """The constant guess comes from `whole`, if `reported` is only a part of the test rows."""
    guess = reported.task.outcomes((whole or reported).truth).mean(axis=0)
    before, after = (
        relative_error(
            each.task.outcomes(each.truth), each.predicted.reshape(len(each.truth), -1), guess
        )
        for each in (reported, honest)
    )
    return falls(before, after)


def can_be_scored(scored: Scored, fewest: int) -> bool:
    """Whether there are that many rows, a fifth as many of them outside the commonest class."""
    rows = len(scored.truth)
    if rows < fewest:
        return False
    return not scored.classes or rows - np.bincount(scored.truth).max() >= fewest / 5


def scores_in_words(scored: Scored, metric: Metric) -> str:
    """The study's metric, after one that is easy to read."""
    plain = METRICS[scored.task.skill_metric]
    values = {title(each, scored.task): each.value(scored) for each in (plain, metric)}
    return "; ".join(
        _("{metric} {ours}", metric=name, ours=value)
        for name, value in values.items()
        if np.isfinite(value)
    )
