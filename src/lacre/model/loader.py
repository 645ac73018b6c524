"""Opening a stored model, in Lacre or as an `mlflow.pyfunc` model.

A registered model holds a copy of this code under a package name of its own, so that it needs no
Lacre installed and never hides the one that is.
"""

import json
import pickle
from pathlib import Path
from typing import IO, Any

import pandas as pd

from lacre.model.formats import MODEL_FORMAT, check_format
from lacre.model.model import Model
from lacre.model.renames import current_name

_PACKAGE = __name__.partition(".")[0]


class Unpickler(pickle.Unpickler):
    """Finds Lacre's classes where they are today, and notes which other libraries were needed."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.libraries: set[str] = set()

    def find_class(self, module: str, name: str) -> Any:
        package, _, inner = module.partition(".")
        if package == "lacre":
            inner, name = current_name(inner, name)
            module = f"{_PACKAGE}.{inner}"
        else:
            self.libraries.add(package)
        return super().find_class(module, name)


def unpickle(file: IO[bytes]) -> Any:
    return Unpickler(file).load()


def load_model(folder: Path, *, sealed: bool = False) -> Model:
    """With `sealed`, the model as it was before any `refit: all`."""
    check_format(
        json.loads((folder / "model.json").read_text())["format"], MODEL_FORMAT, "the model"
    )
    name = "sealed.pkl" if sealed and (folder / "sealed.pkl").exists() else "model.pkl"
    with (folder / name).open("rb") as file:
        return unpickle(file)


class PyfuncModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        return self.model.predict(pd.DataFrame(rows))


def _load_pyfunc(path: str) -> PyfuncModel:
    return PyfuncModel(load_model(Path(path)))
