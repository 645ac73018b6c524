"""What `run`, `explore` and `compare` print."""

import json
from collections.abc import Iterator

from lacre.actions.compare import Compared
from lacre.cli.views.layout import bullet, finding_lines, grid, table_lines
from lacre.judging.result import Result
from lacre.report import tables, words
from lacre.report.tables import Cell
from lacre.study.language import _


def result(found: Result) -> Iterator[str]:
    if found.unchanged:
        yield _(
            "Nothing has changed since the last run, whose result follows. --force runs it again."
        )
    yield f"\n{found.study}. {words.question(found)}"
    yield from table_lines(tables.samples(found))
    yield from table_lines(tables.leaderboard(found, tables.headline(found, 2)))
    if not words.is_ranked(found):
        yield from table_lines(tables.confusion(found))
    yield from finding_lines(found.findings)
    yield f"\n{words.final_score(found)}\n{words.plain_score(found)}"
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
        [row.label or row.run, row.winner, row.score, _difference(row, best), _changes(row)]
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
