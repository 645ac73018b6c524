"""The real DAG, run in this process on Lacre's own SQLite Airflow."""

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass

from lacre.orchestration.services import home
from lacre.records.study_store import run_id
from lacre.stages import step_title
from lacre.study.errors import RunError
from lacre.study.language import _
from lacre.study.schema import Study


def run_embedded(study: Study, force: bool, progress: Callable[[str], None]) -> str:
    """The name of the run's folder. The caller holds the owner's lock."""
    if "airflow" in sys.modules:
        raise RunError("Airflow was imported before Lacre could point it at LACRE_HOME")
    if not home.database().exists():
        progress(_("setting up Airflow (first run only)"))
    home.prepare()
    home.add_guest(study)
    os.environ.update(home.environment(), LACRE_STUDIES="")
    os.environ.setdefault("LACRE_RETRY_SECONDS", "1")

    from lacre.orchestration.dags import operators
    from lacre.orchestration.dags.factory import study_dag
    from lacre.orchestration.dags.outline import outline_of
    from lacre.orchestration.services.startup import fail_abandoned_runs

    fail_abandoned_runs()
    interrupts = _Interrupts(progress)
    operators.listeners.append(interrupts.task_starts)
    try:
        dag_run = study_dag(outline_of(study, guest=True)).test(run_conf={"force": force})
    except BaseException:
        fail_abandoned_runs()
        raise
    if interrupts.interrupted:
        raise KeyboardInterrupt
    return run_id(dag_run.run_after, dag_run.run_id)


@dataclass
class _Interrupts:
    """Airflow takes Ctrl-C for one task's failure, and would try again; this ends the run."""

    progress: Callable[[str], None]
    interrupted: bool = False

    def task_starts(self, step: str) -> None:
        from airflow.sdk.exceptions import AirflowFailException

        if self.interrupted:
            raise AirflowFailException("Interrupted.")
        for sent in (signal.SIGINT, signal.SIGTERM):
            signal.signal(sent, self._interrupt)
        self.progress(step_title(step))

    def _interrupt(self, *details: object) -> None:
        self.interrupted = True
        raise KeyboardInterrupt
