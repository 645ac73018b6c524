"""Estimators and functions that a Python program gives a study in place of names.

The study keeps a name for each, so that its text stays plain, and holds the object aside.
"""

import inspect
import io
import pickle
import sys
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lacre.columns.errors import StudyError


@dataclass(frozen=True)
class Code:
    learners: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """The same for two studies only if their objects surely are. Empty if there are none.

        Nobody can tell whether a program's own code has changed, so it always counts as new.
        """
        if not (given := [*self.learners.values(), *self.metrics.values()]):
            return ""
        import joblib

        try:
            own = _pickled(given)[1]
        except (pickle.PicklingError, TypeError) as error:
            raise StudyError(f"the estimator or the metric cannot be pickled: {error}") from None
        with suppress(pickle.PicklingError):
            if not own:
                return joblib.hash(given)
        return uuid.uuid4().hex


def pickle_with_code(value: object) -> bytes:
    """A pickle that also holds any code that no installed package provides, for use elsewhere."""
    import cloudpickle

    carried: set[str] = set()
    try:
        while True:
            content, own = _pickled(value)
            if not (more := own - cloudpickle.list_registry_pickle_by_value()):
                return content
            for name in more:
                cloudpickle.register_pickle_by_value(sys.modules[name])
                carried.add(name)
    finally:
        for name in carried:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def _pickled(value: object) -> tuple[bytes, set[str]]:
    """Also the modules of a program's own that it refers to."""
    import cloudpickle

    modules = set()

    class Noting(cloudpickle.Pickler):
        def reducer_override(self, each: Any) -> Any:
            if inspect.isfunction(each) or inspect.isclass(each) or inspect.ismodule(each):
                modules.add(getattr(inspect.getmodule(each), "__name__", "__main__"))
            return super().reducer_override(each)

    Noting(file := io.BytesIO()).dump(value)
    return file.getvalue(), {name for name in modules if not _is_installed(name)}


def _is_installed(module: str) -> bool:
    if module.partition(".")[0] in {"lacre", *sys.stdlib_module_names}:
        return True
    folders = Path(getattr(sys.modules.get(module), "__file__", None) or "").parts
    return module != "__main__" and bool({"site-packages", "dist-packages"} & set(folders))


def set_aside(keys: dict[str, Any]) -> tuple[dict[str, Any], Code]:
    """A study's keys with a name in the place of each object, and the objects by those names."""
    keys, code = dict(keys), Code()

    def named(model: Any) -> Any:
        if isinstance(model, dict) and "learner" in model:
            return {**model, "learner": named(model["learner"])}
        if not hasattr(model, "fit"):
            return model
        if isinstance(model, type):
            raise StudyError(f"models: give an estimator, {model.__name__}(), and not its class.")
        name = first = model.name if hasattr(model, "build") else type(model).__name__
        while name in code.learners:
            name = f"{first}_{int(name.removeprefix(first).lstrip('_') or 1) + 1}"
        code.learners[name] = model
        return name

    if (models := keys.get("models")) is not None:
        several = isinstance(models, list | tuple)
        keys["models"] = [named(each) for each in models] if several else named(models)
    if callable(metric := keys.get("metric")) or hasattr(metric, "higher_is_better"):
        keys["metric"] = _name_of(metric)
        code.metrics[keys["metric"]] = metric
    return keys, code


def _name_of(metric: Any) -> str:
    name = getattr(getattr(metric, "func", metric), "__name__", getattr(metric, "name", ""))
    return name if name.isidentifier() else "custom_metric"
