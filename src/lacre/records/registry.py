"""A study's model versions in MLflow's registry."""

import json
import re
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lacre.columns.errors import StudyError
from lacre.records.mlflow_client import client, literal, mlflow
from lacre.records.study_store import StudyStore
from lacre.records.tracking import NOTE, Tracker, safe_name
from lacre.side_process import aside
from lacre.study.secrets import redact

if TYPE_CHECKING:
    from lacre.records.registered import Registered

CHAMPION = "champion"
_LONGEST_HEADLINE = 400
_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class StoredVersion:
    version: int
    run_id: str
    source: str
    tags: dict[str, str]
    creation_timestamp: int

    @classmethod
    def of(cls, found: Any) -> "StoredVersion":
        tags = dict(found.tags)
        return cls(int(found.version), found.run_id, found.source, tags, found.creation_timestamp)


class Registry:
    def __init__(self, study: str) -> None:
        self.name = study

    @cached_property
    def client(self) -> Any:
        return client()

    def _or_none(self, call: Any, *arguments: object) -> Any:
        try:
            return call(self.name, *arguments)
        except mlflow().MlflowException as error:
            if error.error_code not in _ABSENT:
                raise
            return None

    @aside
    def champion(self) -> int | None:
        model = self._or_none(self.client.get_registered_model)
        return int(model.aliases[CHAMPION]) if model and CHAMPION in model.aliases else None

    @aside
    def created(self) -> int | None:
        """When the registered model was created, in milliseconds, if it exists."""
        model = self._or_none(self.client.get_registered_model)
        return model.creation_timestamp if model else None

    @aside
    def set_champion(self, version: int) -> None:
        self.client.set_registered_model_alias(self.name, CHAMPION, str(version))

    @aside
    def find(self, version: int) -> StoredVersion | None:
        found = self._or_none(self.client.get_model_version, str(version))
        return StoredVersion.of(found) if found else None

    def require(self, version: int) -> StoredVersion:
        if (found := self.find(version)) is None:
            raise StudyError(f"'{self.name}' has no version {version}; `lacre history` lists them.")
        return found

    @aside
    def versions(self, mlflow_run_id: str | None = None) -> list[StoredVersion]:
        query = f"name = '{self.name}'" + (
            f" and run_id = '{mlflow_run_id}'" if mlflow_run_id else ""
        )
        found = map(StoredVersion.of, self.client.search_model_versions(query))
        return sorted(found, key=lambda each: each.version)

    @aside
    def register(
        self, mlflow_run_id: str, folder: Path, tags: dict[str, str], description: str
    ) -> int:
        """Register the run's model and return its version. A second call returns the same one."""
        if not (versions := self.versions(mlflow_run_id)):
            try:
                self.client.create_registered_model(self.name)
            except mlflow().MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            self.client.log_artifacts(mlflow_run_id, str(folder), "model")
            source = f"{self.client.get_run(mlflow_run_id).info.artifact_uri}/model"
            self.client.create_model_version(
                self.name, source, mlflow_run_id, tags, description=literal(description)
            )
            versions = self.versions(mlflow_run_id)
        for twin in versions[1:]:
            self.client.delete_model_version(self.name, str(twin.version))
        return versions[0].version

    @aside
    def show_in_experiment(self, version: int, folder: Path, metrics: dict[str, float]) -> None:
        """List the version under the experiment's Models tab, which shows only logged models.

        A logged model has files of its own, and programs expect the run's under `model` too.
        """
        found, entities = self.require(version), mlflow().entities
        experiment = self.client.get_run(found.run_id).info.experiment_id
        query = f"source_run_id = '{found.run_id}'"
        logged = next(iter(self.client.search_logged_models([experiment], query)), None)
        if logged and logged.status == "READY":
            return
        logged = logged or self.client.create_logged_model(
            experiment,
            safe_name(f"v{version} {found.tags['winner']}"),
            found.run_id,
            {"mlflow.modelVersions": json.dumps([{"name": self.name, "version": version}])},
            {"winner": found.tags["winner"]},
        )
        self.client.log_model_artifacts(logged.model_id, str(folder))
        scores = [
            entities.Metric(name, value, found.creation_timestamp, 0, model_id=logged.model_id)
            for name, value in metrics.items()
        ]
        self.client.log_batch(found.run_id, scores)
        if not self.client.get_run(found.run_id).outputs.model_outputs:
            self.client.log_outputs(found.run_id, [entities.LoggedModelOutput(logged.model_id, 0)])
        self.client.finalize_logged_model(logged.model_id, "READY")

    @aside
    def describe(self, version: int, verdict: str, description: str) -> None:
        self.client.set_model_version_tag(self.name, str(version), "verdict", verdict)
        self.client.update_model_version(self.name, str(version), literal(description))

    @aside
    def link_report(self, version: int, report: bytes) -> None:
        """Lead to the report from the version's page, and put it among its logged model's files."""
        found = self.client.get_model_version(self.name, str(version))
        experiment = self.client.get_run(found.run_id).info.experiment_id
        link = f"\n\n[report.html](#/experiments/{experiment}/runs/{found.run_id}/artifacts/report.html)"
        described = (found.description or "").removesuffix(link)
        self.client.update_model_version(self.name, str(version), described + link)
        query = f"source_run_id = '{found.run_id}'"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "report.html").write_bytes(report)
            for logged in self.client.search_logged_models([experiment], query):
                self.client.log_model_artifacts(logged.model_id, folder)

    @aside
    def set_headline(self, version: int, text: str) -> None:
        """Say above the verdict, on the pages of a version and its run, what has happened since."""

        def headed(description: str | None) -> str:
            # Lacre's own descriptions never open in bold, since `literal` escapes every asterisk.
            verdict = re.sub(r"^\*\*[^*]*\*\*\n\n", "", description or "")
            return f"**{literal(' '.join(text.split())[:_LONGEST_HEADLINE])}**\n\n{verdict}"

        if found := self._or_none(self.client.get_model_version, str(version)):
            self.client.update_model_version(self.name, str(version), headed(found.description))
            if found.run_id and Tracker(self.name).is_active(found.run_id):
                note = self.client.get_run(found.run_id).data.tags.get(NOTE)
                self.client.set_tag(found.run_id, NOTE, headed(note))

    def load(self, version: int, *, sealed: bool = False) -> "Registered":
        # Imported here, so that the side process need not load scikit-learn.
        from lacre.records.registered import open_registered

        found = self.require(version)
        if "lacre.run" not in found.tags:
            raise StudyError(f"version {version} of '{self.name}' was not made by Lacre.")
        with tempfile.TemporaryDirectory() as scratch:
            if (data := self._download(found.run_id, "model/data/lacre", scratch)) is None:
                raise StudyError(
                    f"the files of version {version} are no longer at {redact(found.source)}. "
                    "Restore them from a backup, or choose another version from `lacre history`."
                )
            pins = self._download(found.run_id, "model/requirements.txt", scratch)
            opened = open_registered(
                data, version, sealed=sealed, requirements=pins.read_text() if pins else ""
            )
            if opened.study is not None:
                return opened
            # A model of format 1 does not carry its study, but its run kept it in two places.
            frozen = StudyStore(self.name).runs / opened.run / "work/study.yaml"
            if frozen.exists():
                return replace(opened, study=frozen.read().decode())
            logged = self._download(found.run_id, "study.yaml", scratch)
            return replace(opened, study=logged.read_text("utf-8") if logged else None)

    @aside
    def _download(self, mlflow_run_id: str, path: str, folder: str) -> Path | None:
        """Download an artifact, or return None if the run has none of that name."""
        beside = self.client.list_artifacts(mlflow_run_id, path.rpartition("/")[0] or None)
        if path not in {each.path for each in beside}:
            return None
        return Path(self.client.download_artifacts(mlflow_run_id, path, folder))
