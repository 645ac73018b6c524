"""Writing a model as format 3, and finding out which libraries it needs."""

import io
import pickle
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from lacre.model import storage
from lacre.model.boosters import BoosterFile
from lacre.model.loader import PYTHON
from lacre.model.model import Model
from lacre.model.probes import make_probes
from lacre.model.sentences import LIBRARIES, SentenceEncoder
from lacre.study.code import pickle_with_code

# Never Lacre itself: a package of that name in an index is a stranger's.
_ALWAYS = ("mlflow", "numpy", "pandas", "pyarrow", "scipy", "joblib", "threadpoolctl")
# Looking a module's package up is slow, as it reads every package's list of files.
_PACKAGES = {"sklearn": "scikit-learn"}
_PACKAGES |= {name: name for name in ("numpy", "scipy", "cloudpickle", "lightgbm", "catboost")}
_installed = cache(packages_distributions)


@dataclass
class ModelWriter:
    extension: str | None = None
    """The pinned package that provides the winner's learner, if Lacre does not."""
    _needed: list[str] = field(default_factory=lambda: [*_ALWAYS])
    _pickled: set[str] = field(default_factory=set)

    def write(self, model: Model, typed: pd.DataFrame, folder: Path) -> None:
        """`typed` has the model's features, for rows like those that it learned from."""
        kinds = storage.write(model, folder, self._pickle)
        self._needed += _packages({k.library for k in kinds if issubclass(k, BoosterFile)})
        self._needed += ["duckdb"] * bool(model.steps and model.steps.uses_sql)
        self._needed += LIBRARIES * (SentenceEncoder in kinds)
        stored = storage.read(folder, pickle.loads)
        probes = make_probes(stored, typed)
        # Another package's estimator may answer at random, and then has no answers to keep.
        repeats = not self._pickled or probes.hold_for(stored)
        storage.write(probes if repeats else None, folder / "probes", self._pickle)

    @property
    def tied_to(self) -> dict[str, str]:
        """The versions that its pickled estimators need. Empty for a model that is all data."""
        tied = {name: version(name) for name in _packages(self._pickled - {"cloudpickle"})}
        # cloudpickle appears in a pickle that holds code, which is Python's own bytecode.
        return tied | ({"python": PYTHON} if "cloudpickle" in self._pickled else {})

    @property
    def requirements(self) -> list[str]:
        pinned = [f"{name}=={_public(name)}" for name in self._needed + _packages(self._pickled)]
        return list(dict.fromkeys([*pinned, *filter(None, [self.extension])]))

    def _pickle(self, estimator: object) -> bytes:
        content = cloudpickle.dumps(estimator) if self.extension else pickle_with_code(estimator)
        self._pickled |= _modules_in(content)
        return content


def _public(package: str) -> str:
    """Its version without a build's label, such as torch's +cpu, which no index has."""
    return version(package).partition("+")[0]


def _modules_in(content: bytes) -> set[str]:
    found = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found.add(module.partition(".")[0])
            return super().find_class(module, name)

    Noting(io.BytesIO(content)).load()
    return found - {"lacre", *sys.stdlib_module_names}


def _packages(modules: set[str]) -> list[str]:
    known = sorted(_PACKAGES[module] for module in modules & set(_PACKAGES))
    others = sorted(modules - set(_PACKAGES))
    return known + [package for module in others for package in _installed().get(module, [])]
