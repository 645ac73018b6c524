"""What `run` prints."""

from collections.abc import Iterator

from lacre.cli.views.layout import bullet, finding_lines, table_lines
from lacre.judging.result import Result
from lacre.report import tables, words
from lacre.study.language import _


def result(found: Result) -> Iterator[str]:
    if found.unchanged:
        yield _(
            "Nothing has changed since the last run, whose result follows. --force runs it again."
        )
    yield f"\n{found.study}. {words.question(found)}"
    yield from table_lines(tables.samples(found))
    yield from table_lines(tables.leaderboard(found, tables.headline(found, 2)))
    yield from table_lines(tables.confusion(found))
    yield from finding_lines(found.findings)
    yield f"\n{words.final_score(found)}\n{words.plain_score(found)}"
    if found.backtest:
        pooled = words.with_interval(found.backtest.pooled.metrics[found.metric])
        yield f"{_('Backtest')}, {_('All periods').lower()}: {pooled}."
    yield f"\n{_('Verdict')}: {_(words.OUTCOMES[found.verdict.outcome]).lower()}"
    yield from map(bullet, found.verdict.reasons)
    yield "\n" + _(
        "Registered as version {version} of '{study}'.",
        version=str(found.model_version),
        study=found.study,
    )
    yield f"{_('Report')}: {found.run_dir}/report.html"
    yield f"{_('MLflow run')}: {found.mlflow_run_id}"
