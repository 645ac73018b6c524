"""The figures that show how good the model is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lacre.judging.curves import Curve, RiskGroup
from lacre.judging.result import Estimate, Result
from lacre.report.class_lines import class_labels, draw_classes
from lacre.report.details import Details
from lacre.report.figure import (
    COLOURS,
    GREY,
    INK,
    WAX,
    Plot,
    legend_below,
    listing_plot,
    log_ticks,
    wrapped,
)
from lacre.report.words import candidate_title, capital, metric_title, period_title, selection_rows
from lacre.study.language import N_, _, punctuate

_CAPTIONS = {
    "leaderboard": N_(
        "Each dot is a candidate's score, and the line through it is its interval. The winner is red."
    ),
    "roc": N_(
        "Each point of the curve is one possible threshold. A good model catches many events with "
        "few false alarms, so its curve bends to the top left. Guessing follows the dotted line."
    ),
    "precision_recall": N_(
        "To catch more of the events (further right), the model must flag rows that it is less sure "
        "of, so a smaller share of its flags is right (further down)."
    ),
    "calibration": N_(
        "Of the rows that were given a probability of 30%, about 30% should be events. The nearer "
        "the dots lie to the dotted line, the more literally you can take the probabilities."
    ),
    "threshold": N_(
        "A lower threshold flags more rows, which raises recall and usually lowers precision."
    ),
    "predicted_actual": N_("Each dot is a row. Perfect predictions would lie on the dotted line."),
    "residuals": N_(
        "A residual is the actual value minus the prediction. A curve or a funnel in the dots "
        "shows where the model misses most."
    ),
    "survival": N_(
        "The rows are grouped by their predicted risk. Each line is the share of a group's spells "
        "that were still open (Kaplan-Meier), and the dots are what the model predicted. A good "
        "model has lines that lie far apart, with their dots on them."
    ),
    "backtest": N_("Each dot is the score of one period, predicted from earlier periods only."),
}


def score_plots(result: Result, details: Details) -> Iterator[Plot]:
    for plot in _plots(result, details):
        yield replace(plot, caption=_(_CAPTIONS[plot.name]))


def _plots(result: Result, details: Details) -> Iterator[Plot]:
    names = [candidate_title(entry.name) for entry in result.leaderboard]
    title = _("Candidates on {rows}", rows=selection_rows(result))
    yield listing_plot("leaderboard", title, partial(_leaderboard, result, names), names)
    if curves := details.curves.classes:
        yield Plot("roc", _("ROC curve"), partial(_roc, result, curves))
        yield Plot(
            "precision_recall", _("Precision and recall"), partial(_precision, result, curves)
        )
        yield Plot("calibration", _("Calibration"), partial(_calibration, result, curves))
    if curves and result.threshold is not None:
        yield Plot("threshold", _("Threshold"), partial(_threshold, result.threshold, curves[0]))
    if details.curves.actual:
        actual, predicted = np.array(details.curves.actual), np.array(details.curves.predicted)
        logs = details.study.target_transform == "log"
        draw = partial(_against_actual, actual, predicted, logs)
        yield Plot("predicted_actual", _("Predicted against actual"), draw)
        yield Plot("residuals", _("Residuals"), partial(_residuals, actual, predicted, logs))
    if groups := details.curves.risk_groups:
        draw = partial(_survival, result, groups)
        yield Plot("survival", _("Survival by risk group"), draw)
    if result.backtest:
        yield Plot("backtest", _("Backtest"), partial(_backtest, result), (6.4, 3.2))


def _survival(result: Result, groups: list[RiskGroup], axes: Any) -> None:
    low, middle, high = (_("Low risk"), INK), (_("Middle risk"), GREY), (_("High risk"), WAX)
    styles = [[(_("All rows"), INK)], [low, high], [low, middle, high]][len(groups) - 1]
    for group, (name, colour) in zip(groups, styles, strict=True):
        label = f"{name} ({punctuate(f'{group.rows:,}')})"
        axes.step(group.times, group.observed, where="post", color=colour, label=label)
        axes.plot(group.predicted_at, group.predicted, "o", color=colour, markersize=4)
    axes.set(xlabel=result.target, ylabel=_("Share still open"), ylim=(0, 1.02))
    legend_below(axes)


def _span(found: Estimate) -> tuple[float, float, float]:
    low, value, high = (np.nan if x is None else x for x in (found.low, found.value, found.high))
    return low, value, high


def _leaderboard(result: Result, names: list[str], axes: Any) -> None:
    for place, entry in enumerate(result.leaderboard):
        low, value, high = _span(entry.metrics[result.metric])
        colour = WAX if entry.name == result.winner else GREY if entry.name == "baseline" else INK
        axes.plot([low, value, high], [place] * 3, "-o", color=colour, markevery=[1], markersize=5)
    axes.set_yticks(range(len(result.leaderboard)), wrapped(names))
    label = capital(metric_title(result.metric, result))
    axes.set(ylim=(len(result.leaderboard) - 0.5, -0.5), xlabel=label)


def _each_class(
    result: Result, curves: list[Curve], axes: Any, x: str, y: str, **style: Any
) -> None:
    labels = class_labels(result)
    lines = {labels[curve.code]: (getattr(curve, x), getattr(curve, y)) for curve in curves}
    draw_classes(axes, result, lines, linewidth=1.5, **style)


def _operating_point(result: Result, axes: Any, x: float | None, y: float | None) -> None:
    if result.threshold is not None and x is not None and y is not None:
        axes.plot(x, y, "o", color=WAX, label=_("at the threshold"), clip_on=False)
        legend_below(axes)


def _roc(result: Result, curves: list[Curve], axes: Any) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    whole = [
        c.model_copy(update={"false_alarms": [0, *c.false_alarms], "recall": [0, *c.recall]})
        for c in curves
    ]
    _each_class(result, whole, axes, "false_alarms", "recall")
    if (found := result.final.metrics.get("specificity")) and found.value is not None:
        _operating_point(result, axes, 1 - found.value, result.final.metrics["recall"].value)
    axes.set(xlabel=_("False alarm rate"), ylabel=capital(_("recall")))


def _precision(result: Result, curves: list[Curve], axes: Any) -> None:
    if result.threshold is not None:
        axes.axhline(curves[0].precision[-1], linestyle=":", color=GREY)
    _each_class(result, curves, axes, "recall", "precision", drawstyle="steps-pre")
    _operating_point(
        result, axes, *(result.final.metrics[name].value for name in ("recall", "precision"))
    )
    axes.set(
        xlabel=capital(_("recall")),
        ylabel=capital(_("precision")),
        xlim=(-0.02, 1.02),
        ylim=(0, 1.03),
    )


def _calibration(result: Result, curves: list[Curve], axes: Any) -> None:
    top = max(max(*curve.predicted, *curve.observed) for curve in curves)
    axes.plot([0, top], [0, top], ":", color=GREY)
    _each_class(result, curves, axes, "predicted", "observed", marker="o", markersize=4)
    axes.set(xlabel=_("Predicted probability"), ylabel=_("Observed share"))


def _threshold(threshold: float, curve: Curve, axes: Any) -> None:
    for values, name, colour in (
        (curve.recall, "recall", INK),
        (curve.precision, "precision", COLOURS[2]),
    ):
        axes.plot(curve.threshold, values, color=colour, label=_(name), drawstyle="steps-post")
    axes.axvline(threshold, color=WAX, linestyle="--", linewidth=1, label=_("threshold in use"))
    axes.set(xlabel=_("Threshold"), ylim=(0, 1.03))
    legend_below(axes)


def _dots(axes: Any, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(
        x, y, "o", color=INK, markersize=3, markeredgewidth=0, alpha=0.7 if len(x) < 300 else 0.3
    )


def _against_actual(actual: np.ndarray, predicted: np.ndarray, logs: bool, axes: Any) -> None:
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    axes.plot(ends, ends, ":", color=GREY)
    _dots(axes, actual, predicted)
    for axis in (axes.xaxis, axes.yaxis) if logs else ():
        log_ticks(axis)
    axes.set(xlabel=_("Actual"), ylabel=_("Prediction"))


def _residuals(actual: np.ndarray, predicted: np.ndarray, logs: bool, axes: Any) -> None:
    axes.axhline(0, linestyle=":", color=GREY)
    _dots(axes, predicted, np.log1p(actual) - np.log1p(predicted) if logs else actual - predicted)
    if logs:
        log_ticks(axes.xaxis)
    label = _("Actual minus prediction, in logs") if logs else _("Actual minus prediction")
    axes.set(xlabel=_("Prediction"), ylabel=label)


def _backtest(result: Result, axes: Any) -> None:
    assert result.backtest is not None
    periods = result.backtest.periods
    low, value, high = np.array([_span(period.metrics[result.metric]) for period in periods]).T
    places, chose = np.arange(len(periods)), np.array([period.used_in_choice for period in periods])
    for rows, colour, label in (
        (chose, GREY, _("Took part in the choice")),
        (~chose, INK, _("After the choice")),
    ):
        if rows.any():
            axes.vlines(places[rows], low[rows], high[rows], color=colour, linewidth=1)
            axes.plot(places[rows], value[rows], "o", color=colour, markersize=5, label=label)
    if (pooled := result.backtest.pooled.metrics[result.metric].value) is not None:
        axes.axhline(pooled, linestyle="--", color=WAX, linewidth=1, label=_("All periods"))
    step = len(periods) // (10 if isinstance(periods[0].period, int) else 5) + 1
    axes.set_xticks(places[::step], [period_title(period.period) for period in periods[::step]])
    axes.set(xlabel=_("Period"), ylabel=capital(metric_title(result.metric, result)))
    legend_below(axes)
