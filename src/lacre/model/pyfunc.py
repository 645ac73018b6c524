"""A stored model as `mlflow.pyfunc` loads and serves it."""

import inspect
import json
from pathlib import Path
from typing import Any

import pandas as pd

from lacre.columns.errors import StudyError
from lacre.model.checked import CheckedModel
from lacre.model.loader import load_model


class PyfuncModel:
    def __init__(self, model: CheckedModel) -> None:
        self.model = model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            predictions = self.model.predict(_as_sent(pd.DataFrame(rows), self))
        except StudyError as error:
            raise _bad_request(str(error)) from None
        # MLflow's server would write NaN, which is not JSON. It writes None as null.
        gaps = [name for name in predictions if predictions[name].hasnans]
        cells = predictions[gaps].astype(object)
        return predictions.assign(**cells.where(cells.notna(), None))


def _as_sent(rows: pd.DataFrame, model: PyfuncModel) -> pd.DataFrame:
    """The rows with the columns that MLflow has dropped because the signature lacks them.

    Without those, a misspelt key cannot be told from a blank. MLflow has no setting that keeps
    both a signature and other columns, so they are read from the arguments of its own `predict`.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_qualname != "PyFuncModel.predict":
        frame = frame.f_back
    call = frame.f_locals if frame else {}
    sent = call.get("data") if getattr(call.get("self"), "_model_impl", None) is model else None
    if isinstance(sent, list) and all(isinstance(record, dict) for record in sent):
        sent = pd.DataFrame(sent)
    return sent if isinstance(sent, pd.DataFrame) else rows


def _bad_request(message: str) -> Exception:
    """MLflow's server passes on the message of its own errors only."""
    from mlflow.exceptions import MlflowException
    from mlflow.protos.databricks_pb2 import BAD_REQUEST

    class BadRows(MlflowException, StudyError):
        pass

    return BadRows(message, BAD_REQUEST)


def _load_pyfunc(path: str) -> PyfuncModel:
    about = json.loads(Path(path, "model.json").read_text("utf-8"))
    return PyfuncModel(CheckedModel(load_model(Path(path)), about["profile"], about["wording"]))
