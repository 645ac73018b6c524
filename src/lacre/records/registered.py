"""Opening the files of a registered model, which other library versions may have made."""

import json
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.explaining.background import Background
from lacre.judging.drift import Histogram
from lacre.library_warnings import data_warnings_hidden
from lacre.model.formats import MODEL_FORMAT, check_format
from lacre.model.loader import ChangedAnswers, load_model
from lacre.model.model import Model
from lacre.model.storage import Damaged
from lacre.records.migrations import pickles
from lacre.records.migrations.backgrounds import background_from_profile

# These save and carry a model, but have no part in its answers.
_CARRIERS = ("mlflow", "cloudpickle", "pydantic")


@dataclass(frozen=True)
class Registered:
    version: int
    run: str
    model: Model
    seen: np.ndarray
    """The keys of the rows that this model learned from or was chosen on."""
    profile: dict[str, Histogram]
    background: Background
    study: str | None = None
    """The study that made it, as YAML."""
    caution: str | None = None
    """A warning for the user, if it is tied to other library versions than are installed."""


def open_registered(
    data: Path, number: int, *, sealed: bool = False, requirements: str = ""
) -> Registered:
    """`data` is the model's `data/lacre` folder, and `requirements` its requirements.txt."""
    changes = ", ".join(_library_changes(requirements))
    made = f"version {number} was made with other libraries than are installed: {changes}"
    try:
        about = json.loads((data / "model.json").read_text("utf-8"))
        check_format(about["format"], MODEL_FORMAT, "the model")
        if about["format"] > 2:
            model = load_model(data, sealed=sealed, unpickle=pickles.load_current)
            tied = bool(about["tied_to"])
        else:
            model, tied = _pickled_model(data, sealed)
        own = sealed and (data / "sealed_keys.npy").exists()
        keys = np.load(data / ("sealed_keys.npy" if own else "model_keys.npy"))
    except (StudyError, MemoryError):
        raise
    except Exception as error:  # a pickle that does not fit its libraries can raise anything
        cause = (
            str(error) if isinstance(error, ChangedAnswers) else f"{type(error).__name__}: {error}"
        )
        raise StudyError(
            f"{made}. It does not work with these ({cause}). Install the versions that it was "
            "made with, or train a new one with `lacre run --force` and `lacre promote` it."
            if changes and not isinstance(error, Damaged)
            else f"the files of version {number} are damaged ({cause}). Restore them from a "
            "backup, or choose another version from `lacre history`."
        ) from None
    study, background = data / "study.yaml", data / "background.json"
    profile = {name: Histogram.model_validate(each) for name, each in about["profile"].items()}
    return Registered(
        number,
        about["run"],
        model,
        keys,
        profile,
        Background.model_validate_json(background.read_bytes())
        if background.exists()
        else background_from_profile(model, profile),
        study.read_text("utf-8") if study.exists() else None,
        f"Model {made}. It works, but its predictions may differ." if changes and tied else None,
    )


def _pickled_model(data: Path, sealed: bool) -> tuple[Model, bool]:
    """A model of format 1 or 2, and whether it is still tied to its libraries' versions."""
    name = "sealed.pkl" if sealed and (data / "sealed.pkl").exists() else "model.pkl"
    model, tied = pickles.load_old((data / name).read_bytes())
    if tied:
        # An estimator from other libraries often opens, and fails only when it first predicts.
        with data_warnings_hidden():
            model.scores(model.typed(pd.DataFrame(index=[0], columns=[*model.features.types]))[0])
    return model, tied


def _library_changes(requirements: str) -> list[str]:
    changes = []
    for name, _, then in (line.partition("==") for line in requirements.split()):
        try:
            now = version(name) if then and name not in _CARRIERS else then
        except PackageNotFoundError:
            now = "not installed"
        if now != then:
            changes.append(f"{name} {then} (now {now})")
    return changes
