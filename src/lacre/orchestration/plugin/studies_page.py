"""The Studies page: one row for each study that the user may read."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from babel.dates import format_timedelta

from lacre.actions.overview import Outcome, Standing, outcome_of, standing
from lacre.columns.errors import StudyError
from lacre.orchestration.dags.addresses import report_path
from lacre.orchestration.plugin.dag_runs import KnownDag, KnownRun, known_run, score_dag_of
from lacre.orchestration.plugin.pages import Page, root
from lacre.records.study_store import StudyStore, started
from lacre.report.templating import template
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
    score_dag: KnownDag | None = None
    scoring: LastRun | None = None
    scoring_hidden: bool = False
    """The user may not read the runs of the study's score DAG."""
    trouble: str | None = None


def studies_page(dags: dict[str, KnownDag], allowed: set[str], unreadable: list[str]) -> Page:
    """`unreadable` has a message for each file that cannot be read, with or without a DAG."""
    studies = [dag for dag in dags.values() if not dag.scores and dag.dag_id in allowed]
    studies.sort(key=lambda dag: (dag.gone, dag.dag_id))
    rows = [_row(dag, score_dag_of(dag.dag_id, dags), allowed) for dag in studies]
    shown = [dag.fault for dag in studies if dag.fault and not dag.gone]
    helpers: dict[str, Any] = {"root": root(), "quote": quote, "number": number, "ago": _ago}
    others = [line for line in unreadable if not any(line[:200] in fault for fault in shown)]
    return Page(template("studies.html").render(rows=rows, unreadable=others, **helpers))


def _row(dag: KnownDag, score_dag: KnownDag | None, allowed: set[str]) -> StudyRow:
    try:
        stands = standing(dag.study)
        last = _last(stands, known_run(dag.dag_id))
        if score_dag and score_dag.dag_id not in allowed:
            return StudyRow(dag, stands, last, scoring_hidden=True)
        scoring = _last_scoring(stands, known_run(score_dag.dag_id) if score_dag else None)
        return StudyRow(dag, stands, last, score_dag, scoring)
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
    unknown = Outcome(run.state, "It left no result.")
    outcome = outcome_of(store, run.folder, stands.finished) or unknown
    return LastRun(outcome, run.started, _tab(run))


def _last_scoring(stands: Standing, run: KnownRun | None) -> LastRun | None:
    """The storage knows of every scoring, except one that is under way or was killed."""
    stored = stands.scoring
    if run and run.under_way:
        return LastRun(Outcome(run.state), run.started, _tab(run))
    ours = stored and run and stored.last.run == run.folder
    killed = run and run.state == "failed" and not (ours and stored and stored.failure)
    if run and run.ended and killed and (not stored or run.ended > stored.last.time):
        return LastRun(Outcome("failed", "It was stopped from outside."), run.ended, _tab(run))
    if stored is None:
        return None
    if found := stored.scoring:
        detail = f"{number(found.rows)} rows, with version {found.model_version}"
        drift = f"Drift in {', '.join(found.drifted)}." if found.drifted else ""
        outcome = Outcome("scored", detail, drift)
    else:
        outcome = Outcome("failed", stored.failure or "")
    return LastRun(outcome, stored.last.time, _tab(run) if run and ours else None)


def _tab(run: KnownRun) -> str:
    return report_path(run.dag_id, run.dag_run_id)


def _ago(time: datetime) -> str:
    return format_timedelta(
        time - datetime.now(UTC), threshold=1.5, add_direction=True, locale="en"
    )
