"""Opening a stored model, in Lacre or as an `mlflow.pyfunc` model.

A registered model holds a copy of this code under a package name of its own, so that it needs no
Lacre installed and never hides the one that is.
"""

import json
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lacre.columns.errors import StudyError
from lacre.model import storage
from lacre.model.formats import MODEL_FORMAT, check_format
from lacre.model.model import Model

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class ChangedAnswers(Exception):
    pass


def _unpickle(content: bytes) -> Any:
    """A custom learner's module imports Lacre to announce itself, but predicts without it."""
    try:
        return pickle.loads(content)
    except ModuleNotFoundError as error:
        if error.name != "lacre":
            raise
    from unittest.mock import MagicMock

    sys.modules["lacre"] = MagicMock()
    try:
        return pickle.loads(content)
    finally:
        del sys.modules["lacre"]


def load_model(
    folder: Path, *, sealed: bool = False, unpickle: Callable[[bytes], Any] = _unpickle
) -> Model:
    """With `sealed`, the model as it was before any `refit: all`."""
    about = json.loads((folder / "model.json").read_bytes())
    check_format(about["format"], MODEL_FORMAT, "the model")
    if (python := about["tied_to"].get("python", PYTHON)) != PYTHON:
        raise StudyError(
            f"the model holds code that only Python {python} can run, and this is Python {PYTHON}. "
            "Use that Python, or train the model again with this one."
        )
    own = folder / ("sealed" if sealed and (folder / "sealed").exists() else "model")
    model = storage.read(own, unpickle)
    probes = storage.read(own / "probes", unpickle)
    if probes and not probes.hold_for(model):
        raise ChangedAnswers("the model no longer gives the answers that it gave when it was made")
    return model
