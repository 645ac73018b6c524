"""The plots on deciding and explaining: gains, importance, effect curves and the learning curve."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lacre.explaining.records import EffectCurve, LearningCurve
from lacre.judging.curves import Gains
from lacre.judging.result import Estimate, Result
from lacre.report.class_lines import draw_classes
from lacre.report.details import Details
from lacre.report.figure import GREY, INK, WAX, Plot, legend_below, listing_plot, wrapped
from lacre.report.words import capital, metric_title, task_in
from lacre.study.language import _, punctuate

_BARS = 15


def explaining_plots(result: Result, details: Details) -> Iterator[Plot]:
    explained = details.explained
    if gains := details.curves.gains:
        caption = _(
            "Go down the ranking from the top. The sooner the curve climbs, the more hits a short "
            "list holds."
        )
        yield Plot("gains", _("Gains curve"), partial(_gains, gains), (5.2, 3.3), caption)
    if explained.importance and explained.importance.loss:
        top = dict(list(explained.importance.estimates.items())[:_BARS])
        caption = _(
            "The model leans most on the columns with the longest bars. A thin line is a 95% "
            "interval; where it crosses zero, these rows do not show that the column helps."
        )
        draw = partial(_importance, top, metric_title(explained.importance.metric, result))
        yield listing_plot("importance", _("Permutation importance"), draw, top, caption)
    for number, curve in enumerate(explained.effect_curves, 1):
        draw = partial(_effect, result, curve, _shared_range(explained.effect_curves))
        height = 2.8
        if curve.kind == "category":
            height = max(height, listing_plot("", "", draw, curve.values).size[1])
        yield Plot(f"effect_{number}", curve.column, draw, (4.2, height))
    if (learning := explained.learning_curve) and len(learning.rows) > 1:
        caption = _("Each step to the right doubles the rows. The lines are 95% intervals.")
        draw = partial(_learning, learning, metric_title(learning.metric, result))
        yield Plot("learning_curve", _("Learning curve"), draw, (5.2, 3.0), caption)


def _gains(gains: Gains, axes: Any) -> None:
    axes.plot(gains.taken, gains.caught, color=INK, label=_("the model"))
    axes.plot(gains.taken, gains.best, "--", color=GREY, linewidth=1, label=_("a perfect ranking"))
    axes.plot([0, 1], [0, 1], ":", color=GREY, label=_("drawing lots"))
    axes.plot(*gains.at_top, "o", color=WAX, label=_("the selection"), clip_on=False)
    axes.set(xlabel=_("Share of the rows taken"), ylabel=_("Share found"))
    legend_below(axes)


def _ends(found: list[Estimate]) -> np.ndarray:
    return np.array([(each.low, each.value, each.high) for each in found], dtype=float).T


def _importance(found: dict[str, Estimate], metric: str, axes: Any) -> None:
    places, (low, value, high) = range(len(found)), _ends(list(found.values()))
    axes.barh(places, value, color=INK, height=0.65, alpha=0.55)
    axes.hlines(places, low, high, color="black", linewidth=1)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(places, wrapped(found))
    label = _("Worsening of {metric} when shuffled", metric=metric)
    axes.set(ylim=(len(found) - 0.5, -0.5), xlabel=label)


def _shared_range(curves: list[EffectCurve]) -> tuple[float, float]:
    """On an axis of its own, a column that does nothing would look as steep as any."""
    values = [value for curve in curves for line in curve.predictions.values() for value in line]
    margin = 0.06 * (np.ptp(values) or abs(values[0]) or 1)
    return min(values) - margin, max(values) + margin


def _effect(result: Result, curve: EffectCurve, limits: tuple[float, float], axes: Any) -> None:
    label = task_in(result).effect_label()
    if curve.kind == "category":
        places = range(len(curve.values))
        dots = {name: (line, places) for name, line in curve.predictions.items()}
        draw_classes(axes, result, dots, marker="o", linestyle="")
        axes.set_yticks(places, wrapped(curve.values))
        axes.grid(axis="y", linestyle=":")
        axes.set(xlabel=label, xlim=limits, ylim=(len(places) - 0.5, -0.5))
    else:
        x = np.array(curve.values, dtype="datetime64[s]" if curve.kind == "date" else float)
        lines = {name: (x, line) for name, line in curve.predictions.items()}
        draw_classes(axes, result, lines, marker="o", markersize=3)
        axes.set(xlabel=curve.column, ylabel=label, ylim=limits)
        _value_ticks(axes, curve, x)


def _value_ticks(axes: Any, curve: EffectCurve, x: np.ndarray) -> None:
    from matplotlib.ticker import MaxNLocator

    if curve.kind == "date":
        ticks = x[0] + (x[-1] - x[0]) * np.array([0.1, 0.5, 0.9])
        long = x[-1] - x[0] > np.timedelta64(4, "D")
        axes.set_xticks(ticks, np.datetime_as_string(ticks, "D" if long else "m").tolist())
    elif not (x % 1).any() and np.abs(x).max() < 10_000:
        # Whole numbers get whole ticks, and a year gets no separator of thousands.
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(lambda value, _place: f"{value:.0f}")


def _learning(curve: LearningCurve, metric: str, axes: Any) -> None:
    low, value, high = _ends(curve.scores)
    axes.vlines(curve.rows, low, high, color=INK, linewidth=1)
    axes.plot(curve.rows, value, "-o", color=INK, markersize=5)
    axes.set(xscale="log", xlabel=_("Train rows"), ylabel=capital(metric))
    axes.set_xticks(curve.rows, [punctuate(f"{rows:,}") for rows in curve.rows])
    axes.minorticks_off()
