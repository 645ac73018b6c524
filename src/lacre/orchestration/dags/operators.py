"""The DAGs' tasks. XCom carries only addresses: a run's name, candidates' places, links."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from airflow.sdk import BaseOperator, BaseOperatorLink
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from lacre.actions.studies import opened
from lacre.columns.errors import StudyError
from lacre.orchestration.connections import resolve_in_task
from lacre.orchestration.dags.addresses import folder_of, in_airflow, report_url, run_path, study_of
from lacre.orchestration.dags.champion import announcement, champion_asset
from lacre.orchestration.dags.failures import TRIGGER_A_NEW_RUN, whom_to_alert
from lacre.records import settings
from lacre.stages import RunRequest, perform
from lacre.study.schema import Study

# Told of each task as it starts; only an embedded run, which shares the process, listens.
listeners: list[Callable[[str], None]] = []


class MlflowLink(BaseOperatorLink):
    name = "MLflow run"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return getattr(operator, "mlflow_url", "")


class LacreOperator(BaseOperator):
    operator_extra_links = (MlflowLink(),)
    ui_color = "#f6dcdc"
    reads_the_study_file = False
    """Otherwise the task reads only what its run has frozen, and clearing it changes nothing."""

    def __init__(self, *, study_file: str, fault: str | None, **keys: Any) -> None:
        super().__init__(**keys)
        self.study_file, self.fault = study_file, fault
        self.mlflow_url = ""

    def on_kill(self) -> None:
        """Airflow's handler of SIGTERM calls this, and would otherwise let the task go on."""
        raise KeyboardInterrupt

    @contextmanager
    def working(self, step: str, context: Any) -> Iterator[str]:
        """Yields the name of the run's folder. A fault in the study is not retried."""
        for listener in listeners:
            listener(step)
        try:
            yield folder_of(context)
        except StudyError as error:
            name = Path(self.study_file).name
            self.fail(f"{name}: {str(error).removeprefix(f'{name}: ')}")

    def fail(self, message: str) -> NoReturn:
        """Airflow logs an exception's text after its traceback, so the log gets the message first."""
        self.log.error("%s", message)
        if not self.reads_the_study_file:
            self.log.error(TRIGGER_A_NEW_RUN)
        raise AirflowFailException(message) from None

    def fail_if_rejected(self, verdict: Any) -> None:
        if verdict.outcome == "rejected":
            self.fail(f"The model was rejected. {' '.join(verdict.reasons)}")

    @contextmanager
    def opened_study(self, context: Any) -> Iterator[Study]:
        if self.fault:
            raise StudyError(self.fault)
        # A bundle with versions, such as Git's, keeps each commit's copy of the file.
        bundle = getattr(context["ti"], "bundle_instance", None)  # `dag.test()` gives none
        versioned = bundle is not None and bundle.version is not None
        with opened(self.study_file, check_name=not versioned) as study:
            if study.name != study_of(self):
                raise StudyError(f"the study is now named '{study.name}'; run that DAG instead.")
            yield study

    def link_to(self, run: str, mlflow_run: str | None = None) -> None:
        ingested = self.run_context(run).ingested
        self.mlflow_url = settings.mlflow_run_url(
            ingested.mlflow_experiment_id, mlflow_run or ingested.mlflow_run_id
        )

    def run_context(self, run: str) -> Any:
        from lacre.runs.context import Context

        return Context(study_of(self), run, None)


class IngestOperator(LacreOperator):
    reads_the_study_file = True

    def execute(self, context: Any) -> str:
        from lacre.actions.run import result_of
        from lacre.records.study_store import recorded

        with self.working(self.task_id, context) as run:
            with recorded(partial(self.run_context(run).store.leave_receipt, run)):
                request = self._request(context)
            repeats = perform(self.task_id, self.dag_id, run, request=request).repeats
            self.link_to(repeats or run)
            if repeats:
                self.log.info("Nothing has changed since run %s. Force trains again.", repeats)
                if verdict := result_of(self.dag_id, run).verdict:
                    self.fail_if_rejected(verdict)
                raise AirflowSkipException(f"Nothing has changed since run {repeats}.")
        return run

    def _request(self, context: Any) -> RunRequest:
        form = context["params"]
        with self.opened_study(context) as study:
            if form["label"] and not form["explore"]:
                # Going on would open the validation rows for someone who meant to explore.
                raise StudyError(
                    "Label names an exploration. Switch Explore on, or leave it empty."
                )
            if form["budget"]:
                study = study.model_copy(update={"budget": float(form["budget"])})
        return RunRequest(
            study,
            resolve_in_task,
            force=form["force"],
            airflow_url=in_airflow(run_path(self.dag_id, context["run_id"])),
            explore=form["explore"],
            label=form["label"] or None,
        )


class StageOperator(LacreOperator):
    def execute(self, context: Any) -> None:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            perform(self.task_id, self.dag_id, run)


class SplitOperator(LacreOperator):
    def execute(self, context: Any) -> list[dict[str, Any]]:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            plan = perform(self.task_id, self.dag_id, run).plan
        return [{"place": place, "name": name} for place, name in enumerate(plan.candidates)]


class TrainOperator(LacreOperator):
    def __init__(self, *, candidate: dict[str, Any], **keys: Any) -> None:
        super().__init__(**keys)
        self.candidate = candidate

    def execute(self, context: Any) -> None:
        with self.working(f"{self.task_id} {self.candidate['name']}", context) as run:
            trained = perform(self.task_id, self.dag_id, run, candidate=self.candidate["place"])
            self.link_to(run, trained.mlflow_run_id)
        if trained.left_out:
            self.log.warning("Left out: %s", trained.left_out)


class ValidateOperator(LacreOperator):
    def execute(self, context: Any) -> None:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            if self.run_context(run).exploring:
                perform("explore", self.dag_id, run)
                # Airflow then skips `register` too.
                raise AirflowSkipException("An exploration leaves the validation rows sealed.")
            perform(self.task_id, self.dag_id, run)


class RegisterOperator(LacreOperator):
    def execute(self, context: Any) -> None:
        from lacre.actions.alerts import alert_verdict

        with self.working(self.task_id, context) as run:
            self.link_to(run)
            if self.run_context(run).exploring:
                raise AirflowSkipException("An exploration registers no model.")
            if self.outlets:
                announcement(self.run_context(run).store, run).write(b"")
            registered = perform(self.task_id, self.dag_id, run)
        self.log.info("Version %s is %s.", registered.model_version, registered.verdict.outcome)
        if study := whom_to_alert(Path(self.study_file), self.dag_id):
            alert_verdict(study, run, resolve_in_task, link=report_url(context))
        self.fail_if_rejected(registered.verdict)
        for alias in self.outlets if registered.verdict.outcome == "promoted" else []:
            events = context["outlet_events"][alias]
            events.add(champion_asset(self.dag_id), extra={"version": registered.model_version})


class ScoreOperator(LacreOperator):
    reads_the_study_file = True

    def execute(self, context: Any) -> str | None:
        from lacre.actions.score import score_study
        from lacre.records.moves import Champion
        from lacre.records.registry import Registry
        from lacre.records.study_store import recorded

        with self.working(self.task_id, context) as run:
            store = self.run_context(run).store
            with recorded(partial(store.end_scoring, run)), self.opened_study(context) as study:
                ready = Champion(store, Registry(study.name)).current() is not None
                link = report_url(context)
                scoring = score_study(study, resolve_in_task, run, link=link) if ready else None
        if scoring is None:
            raise AirflowSkipException(f"'{study.name}' has no champion yet.")
        self.mlflow_url = settings.mlflow_run_url(
            scoring.mlflow_experiment_id, scoring.mlflow_run_id
        )
        self.log.info("Scored %s rows with version %s.", scoring.rows, scoring.model_version)
        if scoring.output:
            self.log.info("The predictions are in %s", scoring.output)
        if drifted := [each.column for each in scoring.drift if each.drifted]:
            self.log.warning("Drift in: %s", ", ".join(drifted))
        return scoring.output
