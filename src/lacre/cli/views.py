"""What the commands print: results as lines of text for a terminal."""

from __future__ import annotations

import json
import shutil
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lacre.audit.sample_sizes import ROLES
from lacre.judging.live import Monitoring, Scoring
from lacre.judging.result import Finding, Result
from lacre.report import scoring as live_tables
from lacre.report import tables, words
from lacre.report.figure import width_of
from lacre.report.groups import seats_in_words
from lacre.report.series import horizons
from lacre.report.table import Cell, Shown, Table
from lacre.study.language import N_, _
from lacre.table.cleaning import REASONS
from lacre.tasks.task import task_named

if TYPE_CHECKING:  # a command loads only its own action
    from lacre.actions.check import Check
    from lacre.actions.compare import Compared
    from lacre.actions.versions import History


def table_lines(table: Table | None) -> Iterator[str]:
    if not table:
        return
    table = table.readable()
    lines = [table.head, *([_text(cell) for cell in row] for row in table.shown())]
    widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]
    right = {at for row in table.rows for at, c in enumerate(row) if isinstance(c, int | float)}
    yield f"\n{table.title}"
    for line in lines:
        gaps = [" " * (width - width_of(text)) for text, width in zip(line, widths, strict=True)]
        cells = (gaps[at] + t if at in right else t + gaps[at] for at, t in enumerate(line))
        yield f"  {'  '.join(cells)}".rstrip()


def _text(cell: Shown) -> str:
    return f"{cell.text} ({cell.interval})" if cell.interval else cell.text


def grid(title: str, head: list[str], rows: list[list[Cell]]) -> Iterator[str]:
    return table_lines(Table("", title, head, rows))


def bullet(text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False
    )


def finding_lines(findings: list[Finding]) -> Iterator[str]:
    yield f"\n{_('Findings')}" if findings else f"\n{_('The audit found nothing to report.')}"
    yield from (
        bullet(f"{finding.code}: {finding.message} {finding.remedy}") for finding in findings
    )


_PERIODS = {
    "irregular": N_(" (the times keep to no step, so each is one period)"),
    "none": N_(" (the times run on, so only durations such as 3 hours measure them)"),
    "working_day": N_(" (weekends and short holidays are skipped)"),
}


def check(found: Check) -> Iterator[str]:
    task = task_named(found.task).of(found.target, found.classes, found.merged)
    kind = found.task
    if found.positive is not None:
        kind += "; " + _("positive class: {label}", label=task.class_title(found.positive))
    yield _(
        "{study}: {rows} rows. Target: {target} ({task}).",
        study=found.study,
        rows=found.rows,
        target=found.target,
        task=kind,
    )
    if found.period:
        period = found.period + _(_PERIODS.get(found.period, ""))
        yield _("Period: {period}. To choose another, set split.period.", period=period)
    roles = {**dict.fromkeys(found.features, _("feature")), found.target: _("target")}
    columns: list[list[Cell]] = [
        [name, kind, found.blanks[name], roles.get(name, "")]
        for name, kind in found.columns.items()
    ]
    yield from grid(_("Columns"), [_("Name"), _("Type"), _("Blanks"), _("Use")], columns)
    if found.auto:
        yield _("A run will also look for features of its own (features.auto).")
    sizes: list[list[Cell]] = [
        [_(ROLES[name]), size.rows, size.events] for name, size in found.samples.items()
    ]
    sizes += [[f"{_('dropped')}: {_(REASONS[why])}", n, None] for why, n in found.dropped.items()]
    events = _("Events") * (found.samples["train"].events is not None)
    yield from grid(_("Samples"), [_("Sample"), _("Rows"), events], sizes)
    yield from finding_lines(found.findings)


def result(found: Result) -> Iterator[str]:
    if found.unchanged:
        yield _(
            "Nothing has changed since the last run, whose result follows. --force runs it again."
        )
    yield f"\n{found.study}. {words.question(found)}"
    yield from table_lines(tables.samples(found))
    yield from table_lines(tables.leaderboard(found, tables.headline(found, 2)))
    if found.entry(found.winner).learner == "blend":
        yield from table_lines(tables.blend(found))
    yield from table_lines(horizons(found))
    if not words.is_ranked(found):
        yield from table_lines(
            matrix := tables.commonest_confusions(found) or tables.confusion(found)
        )
        if matrix and (note := matrix.readable().note):
            yield f"  {note}"
    yield from finding_lines(found.findings)
    if found.equivalence:
        yield f"\n{words.equivalence(found)}"
    if found.auto_features:
        yield f"\n{words.auto_features(found)}"
    yield f"\n{words.final_score(found)}\n{words.plain_score(found)}"
    if mattered := words.what_mattered(found):
        yield mattered
    if found.lists:
        yield seats_in_words(found)
    if found.backtest:
        pooled = words.with_interval(found.backtest.pooled.metrics[found.metric])
        yield f"{_('Backtest')}, {_('All periods').lower()}: {pooled}."
    if found.exploration:
        yield "\n" + _(
            "This was an exploration, so validation stayed sealed and nothing was registered."
        )
    else:
        yield f"\n{_('Verdict')}: {_(words.OUTCOMES[found.verdict.outcome]).lower()}"
        yield from map(bullet, found.verdict.reasons)
        yield "\n" + _(
            "Registered as version {version} of '{study}'.",
            version=str(found.model_version),
            study=found.study,
        )
    yield f"{_('Report')}: {found.run_dir}/report.html"
    yield f"{_('MLflow run')}: {found.mlflow_run_id}"


def comparison(rows: list[Compared]) -> Iterator[str]:
    best, metric = rows[0], words.capital(words.metric_title(rows[0].metric))
    cells: list[list[Cell]] = [
        [
            row.label or row.run,
            words.candidate_title(row.winner),
            row.score,
            _difference(row, best),
            _changes(row),
        ]
        for row in rows
    ]
    yield from grid(
        _("Best first, on the {rows} test rows that they share", rows=best.rows),
        [_("Name"), _("Winner"), metric, _("Difference from the best"), _("What differs")],
        cells,
    )
    yield "\n" + _("If the interval of a difference includes 0, the difference may be chance.")


def _difference(row: Compared, best: Compared) -> Cell:
    if row.difference.value is None:
        return row.difference.reason
    return None if row is best else row.difference


def _changes(row: Compared) -> str:
    shown = (
        f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in row.changes.items()
    )
    return "; ".join(text if len(text) <= 60 else text.partition(":")[0] for text in shown)


def scoring(found: Scoring) -> Iterator[str]:
    if found.output is None:
        yield _(
            "Every row has a target, so there is nothing to score. score.source names other rows."
        )
    else:
        version = str(found.model_version)
        scored = _("Scored {rows} rows with version {version}", rows=found.rows, version=version)
        yield f"{scored}: {found.output}"
        yield live_tables.drift_sentence(found)
    yield from found.remarks
    yield from table_lines(live_tables.drift_table(found))
    yield from table_lines(live_tables.own_targets_table(found))
    if found.monitoring and found.monitoring.periods:
        yield from table_lines(live_tables.versions_table(found.monitoring))
    if found.findings:
        yield from finding_lines(found.findings)
    yield "\n" + _("The report is {path}", path=found.report)


def monitoring(found: Monitoring) -> Iterator[str]:
    if not (versions := live_tables.versions_table(found)):
        yield _("No predictions are kept yet. `lacre score` makes them and keeps them.")
        return
    yield from table_lines(versions)
    yield f"\n{versions.note}"
    yield from table_lines(live_tables.periods_table(found))
    if found.findings:
        yield from finding_lines(found.findings)


def history(found: History) -> Iterator[str]:
    if not found.versions:
        yield f"'{found.study}' has no version yet."
        return
    versions: list[list[Cell]] = [
        [
            str(v.version),
            _when(v.time),
            v.verdict,
            v.winner,
            v.metric,
            v.score,
            "champion" * (v.version == found.champion),
        ]
        for v in found.versions
    ]
    head = ["Version", "Time (UTC)", "Verdict", "Winner", "Metric", "Final score", ""]
    yield from grid(f"Versions of '{found.study}'", head, versions)
    if found.moves:
        yield "\nMoves of the champion"
    for place, move in enumerate(found.moves):
        gone = ", in a registered model since deleted" if place < found.deleted_moves else ""
        step = f"{move.previous or 'none'} to {move.version} ({move.action}{gone})"
        yield bullet(f"{_when(move.time)}, {step}: {move.reason}")


def _when(time: str) -> str:
    return time[:16].replace("T", " ")
