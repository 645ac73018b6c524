"""Why a model did not beat the baseline: too few rows to tell, or enough rows and no signal."""

from dataclasses import dataclass

import numpy as np

from lacre.judging.formulas import ratio
from lacre.judging.intervals import Z, estimate
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.rulings import title
from lacre.judging.scored import Scored
from lacre.study.language import N_, _

# Cohen's small effect: a correlation of 0.1, or classes that are 0.2 standard deviations apart.
WEAK_CORRELATION, WEAK_AUC = 0.1, 0.556

_ABSENT = N_(
    "There are enough rows to say that any signal that the models found is very weak: the "
    "{metric} of the predictions is at most {high}, where chance gives {chance}. Other features "
    "may help, but more rows to score would not."
)
_PRESENT = N_(
    "The predictions do follow the target: their {metric} is at least {low}, where chance gives "
    "{chance}. More rows, or another `metric`, may show the gain."
)
_UNKNOWN = N_(
    "There are too few rows to tell a useful signal from none: the {metric} of the predictions "
    "could be anywhere from {low} to {high}, where chance gives {chance}. More rows may settle it."
)


def _correlation(scored: Scored, weights: np.ndarray) -> np.ndarray:
    x, y = (each - each.mean() for each in (scored.score, scored.truth))
    moments = weights @ np.column_stack([x, y, x * x, y * y, x * y])
    mean_x, mean_y, xx, yy, xy = (moments / weights.sum(axis=1, keepdims=True)).T
    return ratio(xy - mean_x * mean_y, np.sqrt(np.abs((xx - mean_x**2) * (yy - mean_y**2))))


CORRELATION = Metric(
    "correlation",
    (),
    True,
    scale="signed_unit",
    title=N_("correlation"),
    formula=_correlation,
)


@dataclass(frozen=True)
class Signal:
    """How closely some predictions follow the target, with a 95% interval."""

    metric: Metric
    chance: float
    value: float
    low: float
    high: float
    error: float
    """The standard error of a score near chance."""
    event_share: float | None


def signal_in(scored: Scored) -> Signal:
    jackknife, share = Jackknife(scored), None
    # With resample, each row stands here once for each repeat.
    once = jackknife.units / len(scored.truth) if scored.overlap > 1 else 1
    rows = once * len(scored.truth)
    if scored.classes:
        metric, chance = METRICS[scored.task.skill_metric], 0.5
        events = max(rows - once * np.bincount(scored.truth).max(), 0.5)
        error, share = np.sqrt((1 / events + 1 / max(rows - events, 0.5)) / 12), events / rows
    else:
        metric, chance, error = CORRELATION, 0.0, 1 / np.sqrt(rows)
    found, luck = estimate(metric, scored, jackknife), Z * error
    low, high = found.low, found.high
    if low is None or high is None or low == high:
        # Predictions that do not vary show no spread, however few the rows are.
        low, high = max(chance - luck, 2 * chance - 1), chance + luck
    value = chance if found.value is None else found.value
    error = max(error, (high - low) / (2 * Z))
    # Nor do a few rows, on which the model happened to do badly, show that it has no signal.
    high = min(max(high, value, chance + luck), 1)
    return Signal(metric, chance, value, float(low), float(high), float(error), share)


def signal_in_words(scored: Scored) -> str:
    """What the rows show of the link between these predictions and the target."""
    found, weak = signal_in(scored), WEAK_AUC if scored.classes else WEAK_CORRELATION
    text = _ABSENT if found.high < weak else _PRESENT if found.low > found.chance else _UNKNOWN
    return _(text, metric=title(found.metric), low=found.low, high=found.high, chance=found.chance)
