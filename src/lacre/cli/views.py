"""Results as text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lacre.judging.caveats import ROLES
from lacre.judging.result import Estimate, Finding, Result
from lacre.learning.cleaning import REASONS
from lacre.report import tables, words
from lacre.report.tables import Cell, Table
from lacre.study.language import _, number

if TYPE_CHECKING:
    from lacre.actions.check import Check
    from lacre.actions.score import Scoring
    from lacre.actions.versions import History


def _text(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return words.with_interval(cell)
    return "" if cell is None else cell if isinstance(cell, str) else number(cell)


def _grid(title: str, head: list[str], rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    lines = [head, *([_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    right = [any(isinstance(row[place], int | float) for row in rows) for place in range(len(head))]
    yield f"\n{title}"
    for line in lines:
        cells = (
            t.rjust(w) if r else t.ljust(w) for t, w, r in zip(line, widths, right, strict=True)
        )
        yield f"  {'  '.join(cells)}".rstrip()


def _table(table: Table | None) -> Iterator[str]:
    if table:
        yield from _grid(table.title, table.head, table.rows)


def _item(text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False
    )


def _findings(findings: list[Finding]) -> Iterator[str]:
    yield f"\n{_('Findings')}" if findings else f"\n{_('The audit found nothing to report.')}"
    yield from (
        _item(f"{finding.code}: {finding.message} {finding.remedy}") for finding in findings
    )


def result(found: Result) -> Iterator[str]:
    if found.unchanged:
        yield _(
            "Nothing has changed since the last run, whose result follows. --force runs it again."
        )
    yield f"\n{found.study}. {words.question(found)}"
    yield from _table(tables.samples(found))
    yield from _table(tables.leaderboard(found, tables.headline(found, 2)))
    yield from _table(tables.confusion(found))
    yield from _findings(found.findings)
    yield f"\n{words.final_score(found)}\n{words.plain_score(found)}"
    if found.backtest:
        pooled = words.with_interval(found.backtest.pooled.metrics[found.metric])
        yield f"{_('Backtest')}, {_('All periods').lower()}: {pooled}."
    yield f"\n{_('Verdict')}: {_(words.OUTCOMES[found.verdict.outcome]).lower()}"
    yield from map(_item, found.verdict.reasons)
    yield "\n" + _(
        "Registered as version {version} of '{study}'.",
        version=str(found.model_version),
        study=found.study,
    )
    yield f"{_('Report')}: {found.run_dir}/report.html"
    yield f"{_('MLflow run')}: {found.mlflow_run_id}"


def check(found: "Check") -> Iterator[str]:
    positive = "" if found.positive is None else f"; positive class: {found.positive}"
    yield f"{found.study}: {found.rows:,} rows. Target: {found.target} ({found.task}{positive})."
    roles = {**dict.fromkeys(found.features, "feature"), found.target: "target"}
    columns: list[list[Cell]] = [
        [name, kind, found.blanks[name], roles.get(name, "")]
        for name, kind in found.columns.items()
    ]
    yield from _grid("Columns", ["Name", "Type", "Blanks", "Use"], columns)
    sizes: list[list[Cell]] = [
        [ROLES[name], size.rows, size.events] for name, size in found.samples.items()
    ]
    sizes += [[f"dropped: {REASONS[why]}", count, None] for why, count in found.dropped.items()]
    yield from _grid("Samples", ["Sample", "Rows", "Events" * (found.task == "binary")], sizes)
    yield from _findings(found.findings)


def history(found: "History") -> Iterator[str]:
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
    yield from _grid(f"Versions of '{found.study}'", head, versions)
    if found.moves:
        yield "\nMoves of the champion"
    for move in found.moves:
        yield _item(
            f"{_when(move.time)}, {move.previous or 'none'} to {move.version} ({move.action}): {move.reason}"
        )


def _when(time: str) -> str:
    return time[:16].replace("T", " ")


def scoring(found: "Scoring") -> Iterator[str]:
    if found.output is None:
        yield "Every row has a target, so there is nothing to score. score.source names other rows."
        return
    yield f"Scored {found.rows:,} rows with version {found.model_version}: {found.output}"
    rows: list[list[Cell]] = [
        [
            each.column,
            round(each.psi, 3),
            found.unusable.get(each.column, 0),
            "drifted" * each.drifted,
        ]
        for each in found.drift
    ]
    yield from _grid(
        "Drift from the training rows", ["Column", "PSI", "Unseen or unreadable", ""], rows
    )
    if found.live:
        title = f"Live scores on {found.live.rows:,} rows with a target, none of them learned from"
        yield from _grid(
            title, ["Metric", "Value"], [[*each] for each in found.live.metrics.items()]
        )
