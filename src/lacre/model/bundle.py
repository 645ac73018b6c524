"""The code and the requirements that travel with a registered model."""

import hashlib
import re
from importlib.metadata import version
from pathlib import Path

_PACKAGES = ("study", "columns", "judging", "table", "samples", "learners", "model")
_ALWAYS = (
    "mlflow",
    "cloudpickle",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "scikit-learn",
    "scipy",
)
_IF_USED = ("lightgbm", "catboost", "skrub")


def copy_code(folder: Path) -> Path:
    """Write the model's code as a package named after its content, and return that package."""
    root = Path(__file__).parent.parent
    files = sorted(path for package in _PACKAGES for path in (root / package).rglob("*.py"))
    sources = {path.relative_to(root): path.read_text("utf-8") for path in files}
    name = f"lacre_model_{hashlib.sha256(''.join(sources.values()).encode()).hexdigest()[:12]}"
    for path, source in {Path("__init__.py"): "", **sources}.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        renamed = re.sub(r"^(\s*from )lacre\b", rf"\1{name}", source, flags=re.MULTILINE)
        (folder / name / path).write_text(renamed, "utf-8")
    return folder / name


def requirements(pickled: bytes, extension: str | None) -> list[str]:
    """Pinned libraries. Never Lacre itself: a package of that name in an index is a stranger's."""
    names = [*_ALWAYS, *(name for name in _IF_USED if name.encode() in pickled)]
    return [f"{name}=={version(name)}" for name in names] + ([extension] if extension else [])
