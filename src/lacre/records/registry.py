"""A study's model versions in MLflow's registry."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lacre.judging.drift import Histogram
from lacre.judging.result import FORMAT
from lacre.model.bundle import copy_code, requirements
from lacre.model.loader import load_model
from lacre.model.model import Model
from lacre.records.mlflow_client import client, mlflow
from lacre.study.errors import StudyError
from lacre.version import __version__

CHAMPION = "champion"
_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class Registered:
    version: int
    run: str
    model: Model
    seen: np.ndarray
    """The keys of the rows that this model learned from or was chosen on."""
    profile: dict[str, Histogram]


class Registry:
    def __init__(self, study: str) -> None:
        self.name, self.client = study, client()

    def _or_none(self, call: Any, *arguments: object) -> Any:
        try:
            return call(self.name, *arguments)
        except mlflow().MlflowException as error:
            if error.error_code not in _ABSENT:
                raise
            return None

    def champion(self) -> int | None:
        model = self._or_none(self.client.get_registered_model)
        return int(model.aliases[CHAMPION]) if model and CHAMPION in model.aliases else None

    def set_champion(self, version: int) -> None:
        self.client.set_registered_model_alias(self.name, CHAMPION, str(version))

    def find(self, version: int) -> Any:
        return self._or_none(self.client.get_model_version, str(version))

    def require(self, version: int) -> Any:
        if (found := self.find(version)) is None:
            raise StudyError(f"'{self.name}' has no version {version}; `lacre history` lists them.")
        return found

    def versions(self, mlflow_run_id: str | None = None) -> list[Any]:
        query = f"name = '{self.name}'" + (
            f" and run_id = '{mlflow_run_id}'" if mlflow_run_id else ""
        )
        return sorted(self.client.search_model_versions(query), key=lambda each: int(each.version))

    def register(
        self, mlflow_run_id: str, folder: Path, tags: dict[str, str], description: str
    ) -> int:
        """The run's one version, however often this is called."""
        if not (versions := self.versions(mlflow_run_id)):
            try:
                self.client.create_registered_model(self.name)
            except mlflow().MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            self.client.log_artifacts(mlflow_run_id, str(folder), "model")
            source = f"{self.client.get_run(mlflow_run_id).info.artifact_uri}/model"
            self.client.create_model_version(
                self.name, source, mlflow_run_id, tags, description=description
            )
            versions = self.versions(mlflow_run_id)
        for twin in versions[1:]:
            self.client.delete_model_version(self.name, twin.version)
        return int(versions[0].version)

    def describe(self, version: int, verdict: str, description: str) -> None:
        self.client.set_model_version_tag(self.name, str(version), "verdict", verdict)
        self.client.update_model_version(self.name, str(version), description)

    def load(self, version: int, *, sealed: bool = False) -> Registered:
        found = self.require(version)
        if "lacre.run" not in found.tags:
            raise StudyError(f"version {version} of '{self.name}' was not made by Lacre.")
        with tempfile.TemporaryDirectory() as scratch:
            data = self.client.download_artifacts(found.run_id, "model/data/lacre", scratch)
            return open_registered(Path(data), version, sealed=sealed)


def open_registered(data: Path, version: int, *, sealed: bool = False) -> Registered:
    model = load_model(data, sealed=sealed)
    about = json.loads((data / "model.json").read_text("utf-8"))
    own = sealed and (data / "sealed_keys.npy").exists()
    keys = np.load(data / ("sealed_keys.npy" if own else "model_keys.npy"))
    profile = {name: Histogram.model_validate(each) for name, each in about["profile"].items()}
    return Registered(version, about["run"], model, keys, profile)


@contextmanager
def packaged(
    run: str,
    model: Model,
    files: dict[str, bytes],
    profile: dict[str, Histogram],
    extension: str | None,
) -> Iterator[Path]:
    """A folder in MLflow's pyfunc format. `files` are the pickled models and their keys."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (data := scratch / "lacre").mkdir()
        histograms = {column: each.model_dump() for column, each in profile.items()}
        about = {"format": FORMAT, "lacre": __version__, "run": run, "profile": histograms}
        for file, content in {**files, "model.json": json.dumps(about).encode()}.items():
            (data / file).write_bytes(content)
        code = copy_code(scratch)
        mlflow().pyfunc.save_model(
            scratch / "model",
            loader_module=f"{code.name}.model.loader",
            data_path=str(data),
            code_paths=[str(code)],
            pip_requirements=requirements(files["model.pkl"], extension),
            signature=_signature(model),
        )
        shutil.rmtree(data)
        yield scratch / "model"


def _signature(model: Model) -> Any:
    """Inputs of any type: MLflow would refuse a blank in a whole-number column, or a date as text."""
    mlflow()
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    label = model.target.classes[0] if model.target.classes else 0.0
    kind = {bool: "boolean", int: "long", float: "double", str: "string"}[type(label)]
    numbers = model.target.probability_columns or ["prediction_low", "prediction_high"]
    outputs = Schema([ColSpec(kind, "prediction"), *(ColSpec("double", name) for name in numbers)])
    # Optional to MLflow, which takes a blank for a missing column; the model names what it lacks.
    inputs = [ColSpec(AnyType(), name, required=False) for name in model.features.types]
    return ModelSignature(Schema(inputs) if inputs else None, outputs)
