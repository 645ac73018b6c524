"""Writing a model as a folder in MLflow's pyfunc format."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lacre.judging.drift import Histogram
from lacre.model.bundle import copy_code, requirements
from lacre.model.formats import MODEL_FORMAT
from lacre.model.model import Model
from lacre.records.mlflow_client import mlflow
from lacre.version import __version__


@contextmanager
def packaged(
    run: str,
    model: Model,
    files: dict[str, bytes],
    profile: dict[str, Histogram],
    extension: str | None,
) -> Iterator[Path]:
    """`files` are the pickled models, their keys and the study."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (data := scratch / "lacre").mkdir()
        histograms = {column: each.model_dump() for column, each in profile.items()}
        about = {"format": MODEL_FORMAT, "lacre": __version__, "run": run, "profile": histograms}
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
    outputs = [ColSpec(kind, "prediction"), *(ColSpec("double", name) for name in numbers)]
    if model.ranking:
        outputs += [ColSpec("long", "rank"), ColSpec("boolean", "selected")]
    # Optional to MLflow, which takes a blank for a missing column; the model names what it lacks.
    inputs = [ColSpec(AnyType(), name, required=False) for name in model.inputs]
    return ModelSignature(Schema(inputs) if inputs else None, Schema(outputs))
