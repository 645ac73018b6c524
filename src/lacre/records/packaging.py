"""Gathering the files of a registered model."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from lacre.judging.drift import Histogram
from lacre.judging.live import problem_wording
from lacre.model.bundle import copy_code
from lacre.model.formats import MODEL_FORMAT
from lacre.model.model import Model
from lacre.model.seats import SEAT_COLUMNS
from lacre.records.model_files import ModelWriter
from lacre.records.pyfunc import save_pyfunc
from lacre.version import __version__


@contextmanager
def packaged(
    run: str,
    models: dict[str, Model],
    typed: pd.DataFrame,
    files: dict[str, bytes],
    profile: dict[str, Histogram],
    extension: str | None,
) -> Iterator[tuple[Path, dict[str, str]]]:
    """The model's folder, and the versions that it is tied to.

    `models` has the "model" and, after `refit: all`, the "sealed" one. `typed` has their features
    for some rows, and `files` are their keys and the study.
    """
    model, writer = models["model"], ModelWriter(extension)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (data := scratch / "lacre").mkdir()
        for role, each in models.items():
            writer.write(each, typed, data / role)
        histograms = {column: each.model_dump() for column, each in profile.items()}
        about = {"format": MODEL_FORMAT, "lacre": __version__, "run": run, "profile": histograms}
        about |= {"wording": problem_wording(), "tied_to": writer.tied_to}
        for file, content in {**files, "model.json": json.dumps(about).encode()}.items():
            (data / file).write_bytes(content)
        code = copy_code(scratch)
        needed = writer.requirements
        outputs, forecasts = _outputs(model), bool(model.axis and model.reach)
        save_pyfunc(scratch / "model", data, code, needed, model.inputs, outputs, forecasts)
        shutil.rmtree(data)
        yield scratch / "model", writer.tied_to


def _outputs(model: Model) -> dict[str, str]:
    """Each column of a prediction, with MLflow's name for its type."""
    names = {bool: "boolean", int: "long", float: "double", str: "string"}
    ranks: dict[str, type] = {"rank": int, "selected": bool} if model.ranking else {}
    ranks |= dict.fromkeys(SEAT_COLUMNS if model.seats else (), float)
    return {column: names[kind] for column, kind in (model.task.output_types | ranks).items()}
