"""The Studies page: one row for each study that the user may read."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from babel.dates import format_timedelta

from lacre.actions.overview import Outcome, Standing, outcome_of, standing
from lacre.orchestration.dags.addresses import report_path
from lacre.orchestration.dags.outline import SCORE_SUFFIX
from lacre.orchestration.plugin.dag_runs import KnownDag, KnownRun, known_run
from lacre.orchestration.plugin.pages import Page, root
from lacre.records.study_store import StudyStore, started
from lacre.report.templating import template
from lacre.study.errors import StudyError
from lacre.study.language import number
from lacre.study.secrets import redact


@dataclass(frozen=True)
class LastRun:
    outcome: Outcome
    time: datetime
    path: str | None
    """Its Report tab; None for a run that was made without Airflow."""


@dataclass(frozen=True)
class StudyRow:
    dag: KnownDag
    standing: Standing | None = None
    last: LastRun | None = None
    failed_scoring: str | None = None
    """The Report tab of the last scoring, if that failed."""
    trouble: str | None = None


def studies_page(dags: dict[str, KnownDag], unreadable: list[str]) -> Page:
    """`unreadable` has a message for each file that cannot be read, with or without a DAG."""
    studies = [dag for dag in dags.values() if not dag.scores]
    rows = [_row(dag, dags) for dag in sorted(studies, key=lambda dag: (dag.gone, dag.dag_id))]
    shown = [dag.fault for dag in studies if dag.fault and not dag.gone]
    helpers: dict[str, Any] = {"root": root(), "quote": quote, "number": number, "ago": _ago}
    others = [line for line in unreadable if not any(line[:200] in fault for fault in shown)]
    return Page(template("studies.html").render(rows=rows, unreadable=others, **helpers))


def _row(dag: KnownDag, dags: dict[str, KnownDag]) -> StudyRow:
    score_dag = dags.get(dag.dag_id + SCORE_SUFFIX)
    scoring = known_run(score_dag.dag_id) if score_dag and score_dag.scores else None
    failed = _tab(scoring) if scoring and scoring.state == "failed" else None
    try:
        stands = standing(dag.study)
        return StudyRow(dag, stands, _last(stands, known_run(dag.dag_id)), failed)
    except (OSError, StudyError) as error:
        return StudyRow(dag, trouble=redact(f"Its storage cannot be read: {error}"))


def _last(stands: Standing, run: KnownRun | None) -> LastRun | None:
    """The later of Airflow's last run and the last one in storage, which may be a direct run."""
    store, stored = StudyStore(stands.name), stands.last_run
    if run is None or (stored and started(stored) > run.started):
        outcome = outcome_of(store, stored, stands.finished) if stored else None
        return LastRun(outcome, started(stored), None) if stored and outcome else None
    if run.under_way:
        return LastRun(Outcome(run.state), run.started, _tab(run))
    outcome = outcome_of(store, run.folder, stands.finished) or Outcome(run.state)
    return LastRun(outcome, run.started, _tab(run))


def _tab(run: KnownRun) -> str:
    return report_path(run.dag_id, run.dag_run_id)


def _ago(time: datetime) -> str:
    return format_timedelta(
        time - datetime.now(UTC), threshold=1.5, add_direction=True, locale="en"
    )
