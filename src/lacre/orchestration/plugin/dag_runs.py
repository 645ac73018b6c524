"""What Airflow's own database knows of the studies' DAGs and of their runs."""

from dataclasses import dataclass
from datetime import datetime

from airflow.models import DagModel, DagRun, DagTag, TaskInstance
from airflow.models.errors import ParseImportError
from airflow.utils.session import create_session
from sqlalchemy import select

from lacre.orchestration.dags.outline import BROKEN_TAG, NO_DAG, SCORE_SUFFIX, SCORE_TAG, TAG
from lacre.records.study_store import run_id


@dataclass(frozen=True)
class KnownDag:
    dag_id: str
    scores: bool
    paused: bool
    gone: bool
    """No file gives this DAG any more."""
    fault: str | None

    @property
    def study(self) -> str:
        return self.dag_id.removesuffix(SCORE_SUFFIX) if self.scores else self.dag_id


@dataclass(frozen=True)
class KnownRun:
    dag_id: str
    dag_run_id: str
    folder: str
    state: str
    started: datetime
    ended: datetime | None
    tasks: list[tuple[str, str]]
    """Each task instance's id and state."""

    @property
    def under_way(self) -> bool:
        return self.state in ("queued", "running")

    def tasks_in(self, *states: str) -> list[str]:
        return sorted({task for task, state in self.tasks if state in states})

    @property
    def progress(self) -> str:
        """A text that changes whenever the run's page would."""
        return " ".join([self.state, str(self.ended), *self.tasks_in("running", "up_for_retry")])


def known_dags(dag_id: str | None = None) -> dict[str, KnownDag]:
    ours = select(DagModel).where(DagModel.tags.any(DagTag.name.in_([TAG, SCORE_TAG])))
    with create_session() as session:
        found = session.scalars(ours.where(DagModel.dag_id == dag_id) if dag_id else ours)
        return {dag.dag_id: _known(dag) for dag in found}


def score_dag_of(study: str, dags: dict[str, KnownDag]) -> KnownDag | None:
    return next((dag for dag in dags.values() if dag.scores and dag.study == study), None)


def _known(dag: DagModel) -> KnownDag:
    tags = {tag.name for tag in dag.tags}
    fault = dag.description if BROKEN_TAG in tags else None
    return KnownDag(dag.dag_id, SCORE_TAG in tags, dag.is_paused, dag.is_stale, fault)


def known_run(dag_id: str, dag_run_id: str | None = None) -> KnownRun | None:
    """That run, or the DAG's latest."""
    runs = select(DagRun).filter_by(dag_id=dag_id, **({"run_id": dag_run_id} if dag_run_id else {}))
    with create_session() as session:
        run = session.scalar(runs.order_by(DagRun.run_after.desc()).limit(1))
        if run is None:
            return None
        tasks = select(TaskInstance.task_id, TaskInstance.state)
        return KnownRun(
            dag_id,
            run.run_id,
            run_id(run.run_after, run.run_id),
            str(run.state),
            run.run_after,
            run.end_date,
            list(session.execute(tasks.filter_by(dag_id=dag_id, run_id=run.run_id)).tuples()),
        )


def unreadable_studies() -> list[str]:
    """The messages that `raise_faults` left among Airflow's import errors, each naming its file."""
    with create_session() as session:
        errors = list(session.scalars(select(ParseImportError.stacktrace)))
    return [
        line
        for error in errors
        if error and f"{NO_DAG}\n" in error
        for line in error.rpartition(f"{NO_DAG}\n")[2].splitlines()
        if line.strip()
    ]
