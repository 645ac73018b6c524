"""Opening the pickles that any release stored: in run folders, and as models of formats 1 and 2.

A pickle names each of its classes by module and name. Every class that a release has pickled and
that has moved since has a line here, and the lines are never removed.
"""

import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np

from lacre.library_warnings import data_warnings_hidden
from lacre.records.migrations import estimators
from lacre.records.migrations.estimators import State

# Pickles that begin without this are from the time when models held their libraries' objects.
_HEADER = b"lacre 3\n"
_MODULES = {
    "learning.encoding": "model.encoder",
    "learning.predictors": "model.predictors",
}
_CLASSES = {
    ("learning.boosters", "CatBoost"): ("model.boosters", "FittedCatBoost"),
    ("learning.boosters", "LightGBM"): ("model.boosters", "FittedBooster"),
    ("learning.examples", "Scale"): ("model.design", "TargetScale"),
    ("learning.members.boosting", "Trees"): ("model.boosters", "BoostedTrees"),
    ("learning.members.kernel", "Machine"): ("model.kernel", "KernelRidge"),
    ("learning.members.network", "Network"): ("model.network", "Network"),
    ("learning.members.network", "Ramps"): ("model.network", "PiecewiseLinearEncoder"),
    # These are in run folders only, never in a registered model.
    ("learning.portfolio", "Settled"): ("learners.recipes", "Recipe"),
    ("learning.recipes", "Baseline"): ("learners.baseline", "Baseline"),
    ("learning.recipes", "PlainFit"): ("learners.recipes", "Recipe"),
    ("learning.refitting", "BlendRecipe"): ("training.refitting", "BlendRecipe"),
    ("learning.training", "Trained"): ("training.candidates", "TrainedCandidate"),
}


def _recipe(state: State) -> State:
    """Format 1 had a record of its own for a tuned member, which named the learner so."""
    return state | {"learner": state["name"], "tuned": True} if "name" in state else state


# For a record whose fields have changed since format 2: from the stored ones to today's.
_UPGRADES: dict[str, Callable[[State], State]] = {
    "Fitted": estimators.fitted,
    "Mixture": estimators.mixture,
    "Recipe": _recipe,
    # Times with a zone were then moved to UTC.
    "Spelling": lambda state: {"zone": "UTC"} | state,
}
# What `estimators` reads in full, so that it needs no class to be unpickled into.
_REPLACED = ("lacre.model.boosters", "lacre.model.encoder", "skrub")
_PLAIN = ("builtins", "collections", "copyreg", "datetime", "numpy", "scipy", "lacre")


def dumps(value: object) -> bytes:
    return _HEADER + cloudpickle.dumps(value)


def loads(content: bytes) -> Any:
    if content.startswith(_HEADER):
        return load_current(memoryview(content)[len(_HEADER) :])
    return load_old(content)[0]


def load_current(content: bytes | memoryview) -> Any:
    with data_warnings_hidden():
        return _Unpickler(io.BytesIO(content)).load()


def load_old(content: bytes) -> tuple[Any, bool]:
    """Also whether it took the libraries' own classes, which only a listed estimator needs."""
    with suppress(Exception):
        return _InertUnpickler(io.BytesIO(content)).load(), False
    with data_warnings_hidden():
        return _OldUnpickler(io.BytesIO(content)).load(), True


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package, _, inner = module.partition(".")
        if package == "lacre":
            inner, name = _CLASSES.get((inner, name)) or (_MODULES.get(inner, inner), name)
            module = f"lacre.{inner}"
        return self.find(module, name)

    def find(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if module == "sklearn.tree._tree" and name == "Tree":
            return _tree
        if module == "sklearn.tree._classes":
            return _upgraded(found, _without_categories)
        return found


class _OldUnpickler(_Unpickler):
    def find(self, module: str, name: str) -> Any:
        if module.startswith(_REPLACED):
            return _inert(module, name)
        found = super().find(module, name)
        record = module.startswith("lacre.") and is_dataclass(found)
        return _upgraded(found, _todays_fields) if record else found


class _InertUnpickler(_OldUnpickler):
    def find(self, module: str, name: str) -> Any:
        plain = module.partition(".")[0] in _PLAIN
        return super().find(module, name) if plain else _inert(module, name)


class _Inert:
    """Stands in for a stored object, and only keeps its attributes."""

    def __init__(self, *given: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


@cache
def _inert(module: str, name: str) -> type:
    return type(name, (_Inert,), {"__module__": module})


@cache
def _upgraded(kind: type, upgrade: Callable[[Any, State], State]) -> type:
    """A class whose objects, once unpickled, are of this `kind` and have an upgraded state."""

    def restore(self: Any, state: State) -> None:
        object.__setattr__(self, "__class__", kind)
        if hasattr(kind, "__setstate__"):
            self.__setstate__(state)
            state = dict(vars(self))
        vars(self).update(upgrade(kind, state))

    return type(kind.__name__, (kind,), {"__setstate__": restore, "__module__": kind.__module__})


def _todays_fields(kind: Any, state: State) -> State:
    state, kept = _UPGRADES.get(kind.__name__, dict)(state), {}
    for each in fields(kind):
        if each.name in state:
            kept[each.name] = state[each.name]
        elif each.default_factory is not MISSING:
            kept[each.name] = each.default_factory()
    if any(isinstance(value, _Inert) for value in kept.values()):
        raise TypeError(f"this {kind.__name__} needs a library's own class")
    return kept


def _without_categories(kind: type, state: State) -> State:
    """scikit-learn 1.10 taught its trees to read categories, and cannot open older ones."""
    return {"categorical_features": None, "is_categorical_": None} | state


def _tree(columns: int, classes: np.ndarray, outputs: int, *categories: np.ndarray) -> Any:
    from sklearn.tree._tree import NODE_DTYPE, Tree

    if categories or "split_kind" not in NODE_DTYPE.names:
        return Tree(columns, classes, outputs, *categories)

    class OlderTree(Tree):
        def __setstate__(self, state: State) -> None:
            nodes = np.zeros(len(old := state["nodes"]), NODE_DTYPE)
            for name in old.dtype.names:
                nodes[name] = old[name]
            nodes["split_kind"] = np.where(old["left_child"] < 0, -1, 0)
            super().__setstate__(state | {"nodes": nodes})

    return OlderTree(columns, classes, outputs, np.full(columns, -1, np.intp))
