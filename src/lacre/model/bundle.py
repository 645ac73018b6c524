"""The code and the requirements that travel with a registered model."""

import hashlib
import io
import re
import sys
from importlib.metadata import packages_distributions, version
from pathlib import Path

from lacre.model.loader import Unpickler

_CARRIED = (
    "columns/**/*.py",
    "model/**/*.py",
    "tasks/*.py",
    "study/__init__.py",
    "study/language.py",
)
# Each module that a model may need, with the package that holds it.
_ALWAYS = {
    "mlflow": "mlflow",
    "cloudpickle": "cloudpickle",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "sklearn": "scikit-learn",
    "scipy": "scipy",
}
_COMMON = {name: name for name in ("lightgbm", "catboost", "skrub")}


def copy_code(folder: Path) -> Path:
    """Write the model's code as a package named after its content, and return that package."""
    root = Path(__file__).parent.parent
    files = sorted(path for pattern in _CARRIED for path in root.glob(pattern))
    files.remove(Path(__file__))
    sources = {path.relative_to(root): path.read_text("utf-8") for path in files}
    name = f"lacre_model_{hashlib.sha256(''.join(sources.values()).encode()).hexdigest()[:12]}"
    for path, source in {Path("__init__.py"): "", **sources}.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        renamed = re.sub(r"^(\s*from )lacre\b", rf"\1{name}", source, flags=re.MULTILINE)
        (folder / name / path).write_text(renamed, "utf-8")
    return folder / name


def requirements(pickled: bytes, extension: str | None) -> list[str]:
    """Pinned libraries. Never Lacre itself: a package of that name in an index is a stranger's."""
    reader = Unpickler(io.BytesIO(pickled))
    model = reader.load()
    used = sorted(reader.libraries - {*_ALWAYS, *sys.stdlib_module_names})
    names = [*_ALWAYS.values(), *(_COMMON[module] for module in used if module in _COMMON)]
    if others := [module for module in used if module not in _COMMON]:
        installed = packages_distributions()  # slow, as it reads every package's list of files
        names += [package for module in others for package in installed.get(module, [])]
    if model.steps and model.steps.uses_sql:
        names.append("duckdb")
    pinned = [f"{name}=={version(name)}" for name in names] + ([extension] if extension else [])
    return list(dict.fromkeys(pinned))
