"""The report on a forecast: its scores by horizon, and some series with their forecasts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lacre.columns.spans import DAY
from lacre.explaining.records import ForecastPath, SeriesExample
from lacre.judging.result import Estimate, HorizonScore, Result
from lacre.report.details import Details
from lacre.report.figure import COLOURS, GREY, INK, WAX, Plot, legend_below
from lacre.report.table import Cell, Table
from lacre.report.words import candidate_title, capital, final_rows, metric_title, period_title
from lacre.study.language import N_, _, percent, stated_percent

_KINDS = {"largest": N_("Among the largest: {name}"), "worst": N_("Among the worst: {name}")}
_MOST_TICKS = 4


def _scores(result: Result) -> dict[str, list[Estimate]]:
    """The study's metric at each horizon, for the winner and then for each simple rule."""
    cards = {result.winner: [each.metrics for each in result.horizons]}
    cards |= {rule: [getattr(e, rule) for e in result.horizons] for rule in result.final_rules}
    return {
        capital(candidate_title(name)): [card[result.metric] for card in its]
        for name, its in cards.items()
    }


def horizons(result: Result) -> Table | None:
    if not result.horizons:
        return None
    scores, covered = _scores(result), result.horizons[0].coverage is not None
    rows: list[list[Cell]] = [
        [each.ahead, each.rows, ours, *(rule.value for rule in rules), *_coverage(each)]
        for each, ours, *rules in zip(result.horizons, *scores.values(), strict=True)
    ]
    inside = _("Inside the {share} interval", share=stated_percent(result.interval))
    metric = capital(metric_title(result.metric, result))
    title = _("{metric} by horizon on {rows}", metric=metric, rows=final_rows(result))
    return Table("horizons", title, [_("Ahead"), _("Rows"), *scores, *[inside] * covered], rows)


def _coverage(score: HorizonScore) -> list[Cell]:
    return [percent(score.coverage.value or 0)] if score.coverage else []


def series_plots(result: Result, details: Details) -> Iterator[Plot]:
    if len(result.horizons) > 1:
        title = _("{metric} by horizon", metric=capital(metric_title(result.metric, result)))
        caption = _("The band is the 95% interval of the model's score.")
        yield Plot("horizons", title, partial(_horizon_plot, result), (5.6, 3.0), caption)
    for number, example in enumerate(details.series, 1):
        alone = len(details.series) == 1
        title = example.name or result.target
        title = title if alone else _(_KINDS[example.kind], name=title)
        draw = partial(_series_plot, example, result.target)
        yield Plot(f"series_{number}", title, draw, (4.2, 2.9))


def _horizon_plot(result: Result, axes: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    ahead, scores = [each.ahead for each in result.horizons], _scores(result)
    for (name, found), colour in zip(scores.items(), COLOURS, strict=False):
        values = np.array([[each.value, each.low, each.high] for each in found], float).T
        axes.plot(ahead, values[0], "-o", color=colour, markersize=3, label=name)
        if colour == INK:
            axes.fill_between(ahead, *values[1:], color=INK, alpha=0.15, linewidth=0)
    highest = max(each.value or 0 for found in scores.values() for each in found)
    axes.set(xlabel=_("Periods ahead"), ylabel=capital(metric_title(result.metric, result)))
    axes.set(xlim=(ahead[0] - 0.3, ahead[-1] + 0.3))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.5 * highest) if highest > 0 else None)
    ticks = MaxNLocator(9, integer=True).tick_values(ahead[0], ahead[-1])
    ticks = [int(each) for each in ticks if ahead[0] <= each <= ahead[-1]]
    axes.set_xticks(ticks, map(str, ticks))
    legend_below(axes)


def _series_plot(example: SeriesExample, target: str, axes: Any) -> None:
    gaps = np.flatnonzero(np.diff(example.periods) > 1) + 1
    times, values = (np.insert(each, gaps, np.nan) for each in (example.times, example.values))
    axes.plot(times, values, ".-", color=GREY, markersize=3, linewidth=1, label=_("Actual"))
    _draw_path(axes, example.checked, WAX, _("Earlier forecast"))
    _draw_path(axes, example.future, INK, _("Forecast"))
    every = np.array([*example.times, *(example.future.times if example.future else [])])
    ticks = every[:: -(-len(every) // _MOST_TICKS)]
    axes.set_xticks(ticks, _time_titles(ticks, every, example.dated))
    axes.set(ylabel=target)
    legend_below(axes)


def _draw_path(axes: Any, path: ForecastPath | None, colour: str, label: str) -> None:
    if path is None:
        return
    axes.plot(path.times, path.values, ".-", color=colour, markersize=3, label=label)
    if len(path.times) > 1:
        axes.fill_between(path.times, path.low, path.high, color=colour, alpha=0.18, linewidth=0)
    else:
        axes.vlines(path.times, path.low, path.high, color=colour, alpha=0.3, linewidth=5)


def _time_titles(ticks: np.ndarray, every: np.ndarray, dated: bool) -> list[str]:
    """With no more detail than tells the periods apart."""
    if not dated:
        return [period_title(each) for each in ticks.tolist()]
    step, moments = np.diff(every).min(initial=np.inf), ticks.astype("datetime64[s]")
    unit = "Y" if step > 360 * DAY else "M" if step > 27 * DAY else "D" if step >= DAY else "m"
    texts = [str(each).replace("T", " ") for each in moments.astype(f"datetime64[{unit}]")]
    return [(text if unit in "YM" else period_title(text)).replace(" ", "\n") for text in texts]
