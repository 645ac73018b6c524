"""What `score` and `monitor` print."""

from collections.abc import Iterator

from lacre.cli.views.layout import finding_lines, table_lines
from lacre.judging.live import Monitoring, Scoring
from lacre.report import scoring as tables
from lacre.study.language import _


def scoring(found: Scoring) -> Iterator[str]:
    if found.output is None:
        yield _(
            "Every row has a target, so there is nothing to score. score.source names other rows."
        )
    else:
        version = str(found.model_version)
        scored = _("Scored {rows} rows with version {version}", rows=found.rows, version=version)
        yield f"{scored}: {found.output}"
        yield tables.drift_sentence(found)
    yield from found.remarks
    yield from table_lines(tables.drift_table(found))
    yield from table_lines(tables.own_targets_table(found))
    if found.monitoring and found.monitoring.periods:
        yield from table_lines(tables.versions_table(found.monitoring))
    if found.findings:
        yield from finding_lines(found.findings)
    yield "\n" + _("The report is {path}", path=found.report)


def monitoring(found: Monitoring) -> Iterator[str]:
    if not (versions := tables.versions_table(found)):
        yield _("No predictions are kept yet. `lacre score` makes them and keeps them.")
        return
    yield from table_lines(versions)
    yield f"\n{versions.note}"
    yield from table_lines(tables.periods_table(found))
    if found.findings:
        yield from finding_lines(found.findings)
