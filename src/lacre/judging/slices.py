"""The scores of each group of rows, and how they differ from those of the other rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from lacre.columns.text import as_text
from lacre.judging.formulas import ratio
from lacre.judging.intervals import estimate
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import Estimate, Slice
from lacre.judging.scorecards import scorecard
from lacre.judging.scored import Scored
from lacre.study.language import N_, _

MOST_SLICES = 50
# Without a slice of under this share, the other rows are about as uncertain as all rows are.
_SMALL = 0.1


def _error_rate(name: str, title: str, undefined: str, *, of_events: bool) -> Metric:
    """In a ranking, a row is flagged when it is selected."""

    def at_risk(scored: Scored) -> np.ndarray:
        return (scored.selection.hit if scored.selection else scored.truth == 1) == of_events

    def formula(scored: Scored, weights: np.ndarray) -> np.ndarray:
        flagged = scored.selection.selected if scored.selection else scored.labels
        wrong = 1.0 - flagged if of_events else 1.0 * flagged
        return ratio(weights @ (wrong * at_risk(scored)), weights @ at_risk(scored))

    about = {"scale": "unit", "title": title, "undefined": undefined, "formula": formula}
    return Metric(name, (), False, trials=lambda scored: int(at_risk(scored).sum()), **about)  # type: ignore[arg-type]


ERROR_RATES = {
    each.name: each
    for each in (
        _error_rate(
            "false_positive_rate",
            N_("false-positive rate"),
            METRICS["specificity"].undefined,
            of_events=False,
        ),
        _error_rate(
            "false_negative_rate",
            N_("false-negative rate"),
            METRICS["recall"].undefined,
            of_events=True,
        ),
    )
}


def slices(
    scored: Scored,
    by: pd.DataFrame,
    sample: str,
    metrics: list[Metric],
    history: Scored | None = None,
) -> list[Slice]:
    """A scorecard for each of the commonest values of each column.

    `by` has the rows of `history`, if there is one.
    """
    if scored.selection or scored.task.is_among(METRICS["specificity"].tasks):
        metrics = [*metrics, *ERROR_RATES.values()]
    groups, comparisons = [], 0
    for name in by:
        every, values = pd.factorize(as_text(by[name]), use_na_sentinel=False, sort=True)
        present, counts = np.unique(every[-len(scored.truth) :], return_counts=True)
        shown = np.sort(present[np.argsort(-counts, kind="stable")[:MOST_SLICES]])
        groups += [(name, values[code], every == code) for code in shown]
        # Each of two groups is the other's rest, so they make one comparison.
        comparisons += len(shown) - (len(present) <= 2)
    if not groups:
        return []
    difference = _against_the_rest(scored, metrics, 1 - 0.05 / max(comparisons, 1))
    cards = []
    for name, value, ever in groups:
        rows, past = ever[-len(scored.truth) :], history and history.part(ever)
        cards.append(
            Slice(
                **dict(scorecard(scored.part(rows), metrics, past, per_class=False)),
                column=name,
                value=None if pd.isna(value) else value,
                sample=sample,
                difference=difference(rows),
            )
        )
    return cards


def _against_the_rest(
    scored: Scored, metrics: list[Metric], level: float
) -> Callable[[np.ndarray], dict[str, Estimate]]:
    def measured(rows: Scored) -> list[Estimate]:
        jackknife = Jackknife(rows)
        return [estimate(metric, rows, jackknife, level) for metric in metrics]

    whole = measured(scored)

    def difference(rows: np.ndarray) -> dict[str, Estimate]:
        if rows.all():
            alone = Estimate(value=None, reason=_("there are no other rows"))
            return {metric.name: alone for metric in metrics}
        rest = scored.part(~rows)
        if rows.mean() < _SMALL:
            wider = (1 - rows.mean()) ** -0.5
            theirs = [_moved(e, m, rest, wider) for m, e in zip(metrics, whole, strict=True)]
        else:
            theirs = measured(rest)
        pairs = zip(metrics, measured(scored.part(rows)), theirs, strict=True)
        return {metric.name: _minus(*pair) for metric, *pair in pairs}

    return difference


def _moved(whole: Estimate, metric: Metric, rest: Scored, wider: float) -> Estimate:
    """The metric of most of the rows, with the interval of all of them laid around it."""
    if whole.value is None or not np.isfinite(value := metric.value(rest)):
        return Estimate(value=None, reason=_(metric.undefined))
    ends = {"low": whole.low, "high": whole.high}
    moved = {k: value + wider * (end - whole.value) for k, end in ends.items() if end is not None}
    return whole.model_copy(update={"value": value, **moved})


def _minus(ours: Estimate, theirs: Estimate) -> Estimate:
    """Newcombe's interval, which keeps the skew of a small group's own."""
    if ours.value is None or theirs.value is None:
        return ours if ours.value is None else theirs
    value, rough = ours.value - theirs.value, ours.approximate or theirs.approximate
    if ours.low is None or ours.high is None or theirs.low is None or theirs.high is None:
        return Estimate(value=value, approximate=True, reason=ours.reason or theirs.reason)
    return Estimate(
        value=value,
        low=value - float(np.hypot(ours.value - ours.low, theirs.high - theirs.value)),
        high=value + float(np.hypot(ours.high - ours.value, theirs.value - theirs.low)),
        approximate=rough,
    )
