"""A study's runs in MLflow. Every call can be repeated without leaving anything twice."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lacre.judging.result import Estimate
from lacre.records import settings
from lacre.records.mlflow_client import client, literal, mlflow
from lacre.side_process import aside

_KEY = "lacre.key"
_RUN = "lacre.run"
NOTE = "mlflow.note.content"
_LONGEST_VALUE = 500
_ABANDONED = "It was still marked as running when a later run of the study began."


def flat(sample: str, metrics: Mapping[str, Estimate]) -> dict[str, float]:
    """`test_recall`, `test_recall_low` and `test_recall_high`; nothing for an undefined metric."""
    values = {
        f"{sample}_{name}{suffix}": value
        for name, found in metrics.items()
        for suffix, value in (("", found.value), ("_low", found.low), ("_high", found.high))
    }
    return {name: value for name, value in values.items() if value is not None}


def safe_name(text: str) -> str:
    """A column's name as part of a metric's or a parameter's."""
    return "".join(c if c.isalnum() or c in "_- " else "_" for c in text)[:200]


class Tracker:
    def __init__(self, study: str) -> None:
        self.study = study

    @cached_property
    def client(self) -> Any:
        return client()

    @aside
    def experiment(self) -> str:
        found = self.client.get_experiment_by_name(self.study)
        if found is None:
            served = settings.tracking_uri().startswith(("http", "databricks"))
            location = None if served else f"{settings.storage_url()}/{self.study}/artifacts"
            try:
                kind = {"mlflow.experimentKind": "custom_model_development"}
                return self.client.create_experiment(self.study, location, kind)
            except mlflow().MlflowException:
                if (found := self.client.get_experiment_by_name(self.study)) is None:
                    raise
        if found.lifecycle_stage == "deleted":
            # MLflow keeps the name taken, so restoring is the only way to go on.
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    @aside
    def start(
        self,
        experiment: str,
        run: str,
        name: str,
        tags: dict[str, str],
        key: str = "",
        since: float = 0,
    ) -> str:
        """The MLflow run for this part of a run: the one that exists, or else a new one."""
        tags = {**tags, _RUN: run, _KEY: f"{run}/{key}"}

        def existing() -> list[str]:
            found = self.client.search_runs([experiment], f"tags.`{_KEY}` = '{tags[_KEY]}'")
            return [
                each.info.run_id
                for each in sorted(found, key=lambda r: (r.info.start_time, r.info.run_id))
            ]

        if ids := existing():
            self.resume(ids[0])
        else:
            self.client.create_run(experiment, int(since * 1000) or None, tags, name)
            # The client repeats a request whose reply was lost, which creates a twin.
            ids = existing()
        for twin in ids[1:]:
            self.end(twin, "KILLED")
            self.client.delete_run(twin)
        return ids[0]

    @aside
    def resume(self, run_id: str) -> None:
        """A task that is tried again takes back the reason for which the run had ended."""
        found = self.client.get_run(run_id)
        if "failure" in found.data.tags:
            self._forget_failure(run_id)
        if found.info.status != "RUNNING":
            self.client.update_run(run_id, status="RUNNING")

    def _forget_failure(self, run_id: str) -> None:
        self.describe(run_id, "")
        # Tasks that run side by side may both try.
        with suppress(mlflow().MlflowException):
            self.client.delete_tag(run_id, "failure")

    @aside
    def describe(self, run_id: str, text: str, name: str | None = None) -> None:
        """Set the run's description, and its name, which is all that the runs table shows of it."""
        airflow_url = self.client.get_run(run_id).data.tags.get("airflow_run")
        parts = [literal(text), airflow_url and f"[Airflow run]({airflow_url})"]
        self.client.set_tag(run_id, NOTE, "\n\n".join(filter(None, parts)))
        if name:
            self.client.update_run(run_id, name=name[:250])

    def relink(self, run_id: str, airflow_url: str) -> None:
        """Point the run's link to Airflow at another address of the same Airflow."""
        tags = self.client.get_run(run_id).data.tags if self.is_active(run_id) else {}
        if old := tags.get("airflow_run"):
            new = re.sub(r".*(?=/dags/[^/]+/runs/)", lambda _: airflow_url, old, count=1)
            for key in {"airflow_run", NOTE} & set(tags) if new != old else []:
                self.client.set_tag(run_id, key, tags[key].replace(old, new))

    @aside
    def end(self, run_id: str, status: str) -> None:
        self.client.set_terminated(run_id, status)

    @aside
    def end_running(
        self, experiment: str, status: str, *, run: str, others: bool, reason: str = _ABANDONED
    ) -> None:
        """End what this run has left RUNNING; or what other runs have, as a killed one does.

        Another run that is in fact alive sets its status again at its next task.
        """
        query = f"attributes.status = 'RUNNING' and tags.`{_RUN}` {'!=' if others else '='} '{run}'"
        for each in self.client.search_runs([experiment], query):
            self.log(each.info.run_id, tags={"failure": reason})
            self.describe(each.info.run_id, reason)
            self.end(each.info.run_id, status)

    @aside
    def is_active(self, run_id: str) -> bool:
        try:
            return self.client.get_run(run_id).info.lifecycle_stage == "active"
        except mlflow().MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False

    @aside
    def log(
        self,
        run_id: str,
        metrics: Mapping[str, float] | None = None,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        entities, moment = mlflow().entities, int(time.time() * 1000)
        self.client.log_batch(
            run_id,
            [
                entities.Metric(name, float(value), moment, 0)
                for name, value in (metrics or {}).items()
            ],
            [
                entities.Param(safe_name(k), _short(v))
                for k, v in (params or {}).items()
                if v is not None
            ],
            [
                entities.RunTag(name, str(value)[:4000])
                for name, value in (tags or {}).items()
                if value is not None
            ],
        )

    @aside
    def log_dataset(self, run_id: str, source: str, digest: str, rows: int, columns: int) -> None:
        entities = mlflow().entities
        dataset = entities.Dataset(
            source.rstrip("/").rpartition("/")[2][:200],
            digest[:32],
            "local",
            json.dumps({"uri": source}),
            profile=json.dumps({"num_rows": rows, "num_elements": rows * columns}),
        )
        context = entities.InputTag("mlflow.data.context", "study")
        self.client.log_inputs(run_id, [entities.DatasetInput(dataset, [context])])

    @aside
    def log_text(self, run_id: str, text: str, file: str) -> None:
        self.client.log_text(run_id, text, file)

    @aside
    def log_files(self, run_id: str, folder: Path, under: str | None = None) -> None:
        self.client.log_artifacts(run_id, str(folder), under)


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
