"""Findings about the final score, made once the validation sample is open."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr

from lacre.audit.catalogue import Notice, check
from lacre.audit.far_values import ScoredRows, far_values
from lacre.audit.study_lines import enlarging
from lacre.columns.errors import listing
from lacre.columns.text import cell_text
from lacre.judging.jackknife import FEWEST_PERIODS
from lacre.judging.metrics import Metric, metrics_for
from lacre.judging.result import Label, ValidationScores
from lacre.judging.rulings import title
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.study.language import N_, _, percent, stated_percent
from lacre.study.schema import Study

MANY_LOOKS = 5


@dataclass(frozen=True)
class FinalScores:
    """The winner on the validation sample."""

    study: Study
    scores: ValidationScores
    scored: Scored
    bounds: tuple[np.ndarray, np.ndarray] | None
    """In a regression, the ends of each row's prediction interval."""
    unseen_classes: list[Label]


@dataclass(frozen=True)
class JudgedScores:
    """The predictions that the verdict rests on. With resample, each of `rows` has several."""

    study: Study
    scored: Scored
    metric: Metric
    rows: ScoredRows
    """Their number and date features, and the target if it is a number."""
    history: Scored | None = None
    """What the intervals borrowed their variation between periods from."""


@check(
    "validation_worn",
    about=FinalScores,
    remedy=N_(
        "Try out ideas with `lacre explore`, which leaves these rows sealed, and use `lacre run` "
        "only for the study that you settle on. New rows also renew the sample."
    ),
)
def worn_sample(final: FinalScores) -> Iterator[Notice]:
    if (looks := final.scores.looks) >= MANY_LOOKS:
        yield Notice(
            _(
                "{looks} runs have now been scored on these validation rows. The more often you "
                "look, the likelier it is that some run scores well by luck: here, up to {chance}.",
                looks=looks,
                chance=percent(1 - 0.95**looks),
            )
        )


@check("class_unseen", about=FinalScores)
def unseen_classes(final: FinalScores) -> Iterator[Notice]:
    if final.unseen_classes:
        message = _(
            "Only the validation rows hold {labels}, so the model that was scored has never seen "
            "that class and cannot predict it.",
            labels=listing(final.unseen_classes),
        )
        remedy = (
            _("Nothing to do: the registered model is fitted again on every row, and learns it.")
            if final.study.refit == "all"
            else _("Add `refit: all`, so that the registered model learns every class.")
        )
        yield Notice(message, remedy=remedy)


@check("coverage_missed", about=FinalScores)
def missed_coverage(final: FinalScores) -> Iterator[Notice]:
    advice = [_("Do not rely on `prediction_low` and `prediction_high`.")]
    may_log = not final.study.target_transform and not final.study.by_horizon
    if may_log and final.scored.truth.min() >= 0:
        advice.append(_("If errors grow with the target, add `target_transform: log`."))
    if final.study.time_column:
        advice.append(_("If the world has changed, learn from more recent rows."))
    return (replace(notice, remedy=" ".join(advice)) for notice in _too_few_inside(final))


def _too_few_inside(final: FinalScores) -> Iterator[Notice]:
    if final.bounds is None:
        return
    scored, (low, high) = final.scored, final.bounds
    claimed, missed = final.study.interval, 1 - final.study.interval
    inside = (low <= scored.truth) & (scored.truth <= high)

    def far_too_few(rows: np.ndarray, least: float, risk: float) -> float | None:
        weights = scored.weights[rows]
        if not weights.any():
            return None
        share = float(np.average(inside[rows], weights=weights))
        trials = round(weights.sum() ** 2 / (weights**2).sum())
        unlucky = bdtr(round(share * trials), trials, claimed)
        return share if share < least and unlucky < risk else None

    order = np.argsort(scored.predicted, kind="stable")
    if (share := far_too_few(order, claimed - max(missed / 2, 0.03), 0.005)) is not None:
        yield Notice(
            _(
                "Each prediction comes with a range that should hold the true value {claimed} of "
                "the time, but it did so for only {share} of the validation rows.",
                claimed=stated_percent(claimed),
                share=percent(share),
            )
        )
        return
    for fifth in np.array_split(order, 5) if np.ptp(scored.predicted) else []:
        if (share := far_too_few(fifth, claimed - max(missed, 0.05), 0.001)) is not None:
            yield Notice(
                _(
                    "Each prediction comes with a range that should hold the true value {claimed} "
                    "of the time. For predictions from {low} to {high}, it did so for only {share} "
                    "of the validation rows.",
                    claimed=stated_percent(claimed),
                    low=float(scored.predicted[fifth[0]]),
                    high=float(scored.predicted[fifth[-1]]),
                    share=percent(share),
                )
            )
            return


@check(
    "coverage_missed",
    about=FinalScores,
    remedy=N_(
        "Take `prediction_low` and `prediction_high` as cautious limits. The errors that set them "
        "were larger than today's, so learn from more recent rows, with `clean.where`."
    ),
)
def needless_width(final: FinalScores) -> Iterator[Notice]:
    """Intervals that would keep their promise even if they were a third narrower."""
    if final.bounds is None:
        return
    scored, (low, high) = final.scored, final.bounds
    rows = (high > low) & (scored.truth != low)  # a zero at the edge says nothing of the width
    errors = (scored.truth - scored.predicted)[rows]
    room = np.where(errors > 0, (high - scored.predicted)[rows], (scored.predicted - low)[rows])
    inside, count = np.abs(errors) <= room, int(rows.sum())
    unlucky = bdtr(count - inside.sum(), count, 1 - final.study.interval) if count else 1
    if unlucky < 0.005 and np.mean(np.abs(errors) <= room / 1.5) >= final.study.interval:
        yield Notice(
            _(
                "Each prediction comes with a range that should hold the true value {claimed} of "
                "the time. It did so for {share} of the validation rows, so it is far too wide.",
                claimed=stated_percent(final.study.interval),
                share=percent(inside.mean()),
            )
        )


@check("few_periods", about=JudgedScores)
def few_periods(judged: JudgedScores) -> Iterator[Notice]:
    period = judged.scored.period
    if period is not None and (count := len(np.unique(period))) < FEWEST_PERIODS:
        message = (
            N_("The final score comes from a single period.")
            if count == 1
            else N_("The final score comes from only {count} periods.")
        )
        earlier = judged.history.period if judged.history else None
        known = count if earlier is None else len(np.unique(earlier))
        risk = (
            N_(
                "Something that touches all rows of a period at once, such as a crisis, can move "
                "the score by more than its interval shows."
            )
            if known < FEWEST_PERIODS
            else N_("Its interval therefore allows for how the score varied over {known} periods.")
        )
        remedy = enlarging(judged.study, judged.rows.sample)
        if not judged.study.backtest:
            remedy += " " + _("A `backtest` would show how the score varies between periods.")
        yield Notice(f"{_(message, count=count)} {_(risk, known=known)}", remedy=remedy)


@check("error_concentrated", about=JudgedScores)
def concentrated_error(judged: JudgedScores) -> Iterator[Notice]:
    yield from list(_decisive_values(judged)) or _largest_errors(judged)


def _decisive_values(judged: JudgedScores) -> Iterator[Notice]:
    """A few far-out values, without which the score would lie outside its own interval."""
    scored, metric = judged.scored, judged.metric
    for far in far_values(judged.rows):
        if (count := int(far.rows.sum())) > max(1, len(far.rows) / 20) or far.rows.all():
            continue
        rest = estimates(scored.part(~far.rows), [metric])[metric.name]
        if rest.low is None or rest.high is None or rest.low <= metric.value(scored) <= rest.high:
            continue
        which = (
            N_("One of the {rows} scored rows decides the score: its '{column}' is {value}.")
            if count == 1
            else N_(
                "{count} of the {rows} scored rows decide the score: '{column}' reaches {value}."
            )
        )
        effect = N_(
            "The model learned from values between {low} and {high}. The {metric} is {ours} on "
            "all the rows, and {rest} on the others."
        )
        words = {
            "count": count,
            "rows": len(far.rows),
            "column": far.column,
            "value": _shown(far.farthest),
            "low": _shown(far.low),
            "high": _shown(far.high),
            "metric": title(metric),
            "ours": metric.value(scored),
            "rest": rest.value,
        }
        remedy = _(
            "If that is a typing mistake, correct it, and if it is a code for no answer, list it "
            "under `data.missing`. If such rows are no part of your question, leave them out with "
            "`clean.where`."
        )
        yield Notice(f"{_(which, **words)} {_(effect, **words)}", [far.column], remedy)


def _shown(value: object) -> object:
    if isinstance(value, float | np.number):
        return int(value) if float(value).is_integer() else float(value)
    return cell_text(value)


def _largest_errors(judged: JudgedScores) -> Iterator[Notice]:
    scored, rows = judged.scored, len(judged.rows.rows)
    if not (judged.metric.outlier_prone and judged.metric.row_loss):
        return
    errors, few = judged.metric.row_loss(scored), min(max(3, rows / 100), rows / 20)
    if scored.classes:
        # Rare events always hold most of a log loss; only flat contradictions are a surprise.
        contradicted = (errors[:rows] > -np.log(0.001)).sum()
        few = min(3, contradicted, (rows - np.bincount(scored.truth[:rows]).max()) / 5)
    by_row = np.sort((errors * scored.weights).reshape(-1, rows).sum(axis=0))[::-1]
    if not by_row.any() or rows < 40:
        return
    shares = by_row.cumsum() / by_row.sum()
    if (count := int((shares <= 0.5).sum()) + 1) <= few:
        message = (
            N_("Just one of the {rows} scored rows holds {share} of the error.")
            if count == 1
            else N_("Just {count} of the {rows} scored rows hold {share} of the error.")
        )
        told = _(message, count=count, rows=rows, share=percent(shares[count - 1]))
        steady = (m.name for m in metrics_for(scored.task) if m.row_loss and not m.outlier_prone)
        remedy = _(
            "Look for mistakes in those rows. If they are right, choose a metric that a few rows "
            "cannot decide, with `metric: {name}`.",
            name=next(steady, scored.task.skill_metric),
        )
        yield Notice(f"{told} {_('The score and the verdict hang on very little.')}", remedy=remedy)
