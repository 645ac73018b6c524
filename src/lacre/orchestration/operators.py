"""The DAGs' tasks. XCom carries only addresses: a run's name, candidates' places, links."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetAlias, BaseOperator, BaseOperatorLink
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from lacre.actions.studies import opened
from lacre.orchestration.connections import resolve_in_task
from lacre.records import settings
from lacre.stages.pipeline import Order, perform
from lacre.study.errors import StudyError

# Told of each task as it starts; only an embedded run, which shares the process, listens.
listeners: list[Callable[[str], None]] = []


def champion_asset(study: str) -> Asset:
    return Asset(name=f"{study}_champion", uri=f"lacre://champion/{quote(study)}", group="model")


def champion_alias(study: str) -> AssetAlias:
    """An outlet that fires only when told to, where a plain asset would fire on every run."""
    return AssetAlias(f"{study}_promotion")


class MlflowLink(BaseOperatorLink):
    name = "MLflow run"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return getattr(operator, "mlflow_url", "")


class LacreOperator(BaseOperator):
    operator_extra_links = (MlflowLink(),)
    ui_color = "#f6dcdc"

    def __init__(self, *, study_file: str, **keys: Any) -> None:
        super().__init__(**keys)
        self.study_file = study_file
        self.mlflow_url = ""

    def on_kill(self) -> None:
        """Airflow's handler of SIGTERM calls this, and would otherwise let the task go on."""
        raise KeyboardInterrupt

    @contextmanager
    def working(self, step: str, context: Any) -> Iterator[str]:
        """Yields the name of the run's folder. A fault in the study is not retried."""
        from lacre.records.study_store import run_id

        for listener in listeners:
            listener(step)
        try:
            yield run_id(context["dag_run"].run_after, context["run_id"])
        except StudyError as error:
            name = Path(self.study_file).name
            raise AirflowFailException(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None

    def link_to(self, run: str, mlflow_run: str | None = None) -> None:
        from lacre.stages.context import Context

        ingested = Context(self.dag_id, run, None).ingested
        self.mlflow_url = settings.mlflow_run_url(
            ingested.mlflow_experiment_id, mlflow_run or ingested.mlflow_run_id
        )


class Ingest(LacreOperator):
    def execute(self, context: Any) -> str:
        from airflow.sdk.configuration import conf

        from lacre.actions.run import result_of

        base = conf.get("api", "base_url", fallback="") or "http://127.0.0.1:8080"
        page = f"{base.rstrip('/')}/dags/{quote(self.dag_id)}/runs/{quote(context['run_id'])}"
        with self.working(self.task_id, context) as run:
            with opened(self.study_file) as study:
                if budget := context["params"].get("budget"):
                    study = study.model_copy(update={"budget": float(budget)})
            order = Order(
                study, resolve_in_task, force=context["params"]["force"], airflow_url=page
            )
            repeats = perform(self.task_id, self.dag_id, run, order=order).repeats
            self.link_to(repeats or run)
            if repeats:
                _fail_if_rejected(result_of(self.dag_id, run).verdict)
                raise AirflowSkipException(f"Nothing has changed since run {repeats}.")
        return run


class Stage(LacreOperator):
    def execute(self, context: Any) -> None:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            perform(self.task_id, self.dag_id, run)


class Split(LacreOperator):
    def execute(self, context: Any) -> list[dict[str, Any]]:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            plan = perform(self.task_id, self.dag_id, run).plan
        return [{"place": place, "name": name} for place, name in enumerate(plan.candidates)]


class Train(LacreOperator):
    def __init__(self, *, candidate: dict[str, Any], **keys: Any) -> None:
        super().__init__(**keys)
        self.candidate = candidate

    def execute(self, context: Any) -> None:
        with self.working(f"{self.task_id} {self.candidate['name']}", context) as run:
            trained = perform(self.task_id, self.dag_id, run, candidate=self.candidate["place"])
            self.link_to(run, trained.mlflow_run_id)
        if trained.left_out:
            self.log.warning("Left out: %s", trained.left_out)


class Register(LacreOperator):
    def execute(self, context: Any) -> None:
        with self.working(self.task_id, context) as run:
            self.link_to(run)
            registered = perform(self.task_id, self.dag_id, run)
        self.log.info("Version %s is %s.", registered.model_version, registered.verdict.outcome)
        _fail_if_rejected(registered.verdict)
        if registered.verdict.outcome == "promoted":
            events = context["outlet_events"][champion_alias(self.dag_id)]
            events.add(champion_asset(self.dag_id), extra={"version": registered.model_version})


class Score(LacreOperator):
    def execute(self, context: Any) -> str | None:
        from lacre.actions.score import score_study
        from lacre.records.registry import Registry

        with self.working(self.task_id, context) as run, opened(self.study_file) as study:
            if Registry(study.name).champion() is None:
                raise AirflowSkipException(f"'{study.name}' has no champion yet.")
            scoring = score_study(study, resolve_in_task, run)
        self.mlflow_url = settings.mlflow_run_url(
            scoring.mlflow_experiment_id, scoring.mlflow_run_id
        )
        self.log.info("Scored %s rows with version %s.", scoring.rows, scoring.model_version)
        if drifted := [each.column for each in scoring.drift if each.drifted]:
            self.log.warning("Drift in: %s", ", ".join(drifted))
        return scoring.output


def _fail_if_rejected(verdict: Any) -> None:
    if verdict.outcome == "rejected":
        raise AirflowFailException(f"The model was rejected. {' '.join(verdict.reasons)}")
