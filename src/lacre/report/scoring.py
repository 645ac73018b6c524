"""A scoring's tables, and its report: one HTML file that needs nothing else."""

import base64
from functools import partial
from typing import Any

import numpy as np

from lacre.audit.live import decay_of
from lacre.judging.live import Monitoring, PeriodLive, Scoring, VersionLive
from lacre.report import words
from lacre.report.figure import GREY, INK, WAX, Plot, legend_below
from lacre.report.table import Cell, Table
from lacre.report.templating import template
from lacre.study.language import _, locale


def drift_sentence(scoring: Scoring) -> str:
    if scoring.drifted:
        return _(
            "Drift: the scored rows differ from the training rows in {columns}.",
            columns=", ".join(scoring.drifted),
        )
    return _("No drift: no column differs clearly from the training rows.")


def drift_table(scoring: Scoring) -> Table | None:
    rows: list[list[Cell]] = [
        [
            each.column,
            round(each.psi, 3),
            scoring.unusable.get(each.column, 0),
            _("drifted") if each.drifted else "",
        ]
        for each in scoring.drift
    ]
    note = _(
        "PSI, the population stability index, is 0 when a column's values are spread as they were "
        "in training, and grows as they move. A column has drifted when its PSI is 0.2 or more and "
        "chance does not explain it."
    )
    head = [_("Column"), "PSI", _("Unseen or unreadable"), ""]
    return Table("drift", _("Drift from the training rows"), head, rows, note) if rows else None


def own_targets_table(scoring: Scoring) -> Table | None:
    if not scoring.live:
        return None
    title = _(
        "Live scores on {rows} rows with a target, none of them learned from",
        rows=scoring.live.rows,
    )
    rows: list[list[Cell]] = [
        [words.capital(words.metric_title(name)), found]
        for name, found in scoring.live.metrics.items()
    ]
    return Table("own_targets", title, [_("Metric"), _("Value")], rows)


def _provisional(live: VersionLive | PeriodLive) -> str:
    return _("provisional") if live.provisional else ""


def versions_table(monitoring: Monitoring) -> Table | None:
    rows: list[list[Cell]] = [
        [
            str(each.version),
            words.metric_title(each.metric),
            each.final,
            each.metrics.get(each.metric),
            each.rows,
            each.waiting,
            each.too_late,
            _("decayed") if decay_of(monitoring, each.version) else _provisional(each),
        ]
        for each in monitoring.versions
    ]
    head = [_("Version"), _("Metric"), _("Final score"), _("Live score"), _("Rows")]
    head += [_("Waiting"), _("Too late"), ""]
    note = _(
        "The live score compares predictions with targets that arrived afterwards. Waiting rows "
        "have no target yet. Rows whose target was known before the prediction are too late to count."
    )
    if any(map(_provisional, monitoring.versions)) or any(map(_provisional, monitoring.periods)):
        note += " " + _(
            "A provisional score is low, but the targets that have arrived are not typical of the "
            "rows that still wait, and that may be the only reason."
        )
    if unsure := sum(each.ambiguous for each in monitoring.versions):
        note += " " + _(
            "{count} predictions match several rows of the source and are left out; an id in the "
            "study would tell those rows apart.",
            count=unsure,
        )
    for version, why in monitoring.unjudged.items():
        note += " " + _("Version {version} is left out: {why}", version=str(version), why=why)
    return Table("versions", _("Live score by version"), head, rows, note) if rows else None


def periods_table(monitoring: Monitoring) -> Table | None:
    metric = {each.version: each.metric for each in monitoring.versions}
    rows: list[list[Cell]] = [
        [
            words.period_title(each.period),
            str(each.version),
            each.rows,
            each.metrics.get(metric[each.version]),
            _("decayed") if each.decayed else _provisional(each),
        ]
        for each in reversed(monitoring.periods)
    ]
    head = [_("Period"), _("Version"), _("Rows"), _("Live score"), ""]
    return Table("periods", _("Live score over time"), head, rows) if rows else None


def scoring_page(scoring: Scoring) -> str:
    tables, picture = [drift_table(scoring), own_targets_table(scoring)], None
    if monitoring := scoring.monitoring:
        tables = [versions_table(monitoring), periods_table(monitoring), *tables]
        if monitoring.periods:
            picture = _picture(monitoring)
    return template("scoring.html").render(
        words=words,
        locale=locale().replace("_", "-"),
        scoring=scoring,
        drift=drift_sentence(scoring),
        tables=[table for table in tables if table],
        picture=picture,
    )


def _picture(monitoring: Monitoring) -> dict[str, str]:
    caption = _(
        "Each dot is the live score of one period, with its 95% interval. A model that holds up "
        "stays near the dashed line of its final score."
    )
    plot = Plot("live", _("Live score by period"), partial(_over_time, monitoring), (6.4, 3.0))
    source = f"data:image/svg+xml;base64,{base64.b64encode(plot.render('svg')).decode()}"
    return {"title": plot.title, "source": source, "caption": caption}


def _over_time(monitoring: Monitoring, axes: Any) -> None:
    """The latest versions that have a live score, as long as they share a metric."""
    scored = [each for each in monitoring.versions if each.rows]
    shown = [each for each in scored if each.metric == scored[-1].metric][-3:]
    numbers = [each.version for each in shown]
    periods = [each for each in monitoring.periods if each.version in numbers]
    labels = list(dict.fromkeys(each.period for each in periods))
    for back, (version, colour) in enumerate(zip(shown[::-1], (INK, WAX, GREY), strict=False)):
        own = [each for each in periods if each.version == version.version]
        places = np.array([labels.index(each.period) for each in own]) - 0.08 * back
        _one_version(axes, version, own, places, colour)
    step = len(labels) // 6 + 1
    axes.set_xticks(range(len(labels))[::step], list(map(words.period_title, labels[::step])))
    metric = words.capital(words.metric_title(scored[-1].metric))
    axes.set(xlabel=_("Period"), ylabel=metric, xlim=(-0.5, len(labels) - 0.5))
    axes.plot([], [], "--", color=GREY, linewidth=1, label=_("Final score"))
    legend_below(axes)


def _one_version(
    axes: Any, version: VersionLive, periods: list[PeriodLive], places: np.ndarray, colour: str
) -> None:
    found = [each.metrics[version.metric] for each in periods]
    low, value, high = np.array([[e.low, e.value, e.high] for e in found], dtype=float).T
    axes.vlines(places, low, high, color=colour, linewidth=1)
    axes.plot(places, value, "o", color=colour, label=f"{_('Version')} {version.version}")
    if version.final and version.final.value is not None:
        axes.axhline(version.final.value, linestyle="--", color=colour, linewidth=1)
