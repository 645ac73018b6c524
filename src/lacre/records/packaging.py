"""Gathering the files of a registered model."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lacre.judging.drift import Histogram
from lacre.judging.live import problem_wording
from lacre.model.bundle import copy_code, requirements
from lacre.model.formats import MODEL_FORMAT
from lacre.model.model import Model
from lacre.records.pyfunc import save_pyfunc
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
        about["wording"] = problem_wording()
        for file, content in {**files, "model.json": json.dumps(about).encode()}.items():
            (data / file).write_bytes(content)
        code = copy_code(scratch)
        needed = requirements(files["model.pkl"], extension)
        save_pyfunc(scratch / "model", data, code, needed, model.inputs, _outputs(model))
        shutil.rmtree(data)
        yield scratch / "model"


def _outputs(model: Model) -> dict[str, str]:
    """Each column of a prediction, with MLflow's name for its type."""
    names = {bool: "boolean", int: "long", float: "double", str: "string"}
    ranks = {"rank": int, "selected": bool} if model.ranking else {}
    return {column: names[kind] for column, kind in (model.task.output_types | ranks).items()}
