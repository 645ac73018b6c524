"""Writing a model's files as a folder in MLflow's pyfunc format."""

from pathlib import Path

from lacre.records.mlflow_client import mlflow
from lacre.side_process import aside


@aside
def save_pyfunc(
    folder: Path,
    data: Path,
    code: Path,
    requirements: list[str],
    inputs: list[str],
    outputs: dict[str, str],
    forecasts: bool,
) -> None:
    pyfunc = mlflow().pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    # Of any type, because MLflow would refuse a blank among whole numbers, or a date as text.
    # Optional, because it takes a blank for a missing column; the model names what it lacks.
    taken = [ColSpec(AnyType(), name, required=False) for name in inputs]
    # A forecast's rows get these two if they bring their time, in whatever type that has.
    when = {"target_time": AnyType(), "ahead": "long"} if forecasts else {}
    given = [ColSpec(kind, name, required=False) for name, kind in when.items()]
    given += [ColSpec(kind, name) for name, kind in outputs.items()]
    given.append(ColSpec("string", "problem", required=False))
    pyfunc.save_model(
        folder,
        loader_module=f"{code.name}.model.pyfunc",
        data_path=str(data),
        code_paths=[str(code)],
        pip_requirements=requirements,
        signature=ModelSignature(Schema(taken) if taken else None, Schema(given)),
    )
