"""The code that travels with a registered model."""

import hashlib
import re
from pathlib import Path

_CARRIED = (
    "columns/**/*.py",
    "model/**/*.py",
    "tasks/*.py",
    "study/__init__.py",
    "study/language.py",
)


def copy_code(folder: Path) -> Path:
    """Write the model's code as a package named after its content, and return that package."""
    root = Path(__file__).parent.parent
    files = sorted(path for pattern in _CARRIED for path in root.glob(pattern))
    files = [path for path in files if path not in (Path(__file__), root / "tasks/choice.py")]
    sources = {path.relative_to(root): path.read_text("utf-8") for path in files}
    name = f"lacre_model_{hashlib.sha256(''.join(sources.values()).encode()).hexdigest()[:12]}"
    for path, source in {Path("__init__.py"): "", **sources}.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        renamed = re.sub(r"^(\s*from )lacre\b", rf"\1{name}", source, flags=re.MULTILINE)
        (folder / name / path).write_text(renamed, "utf-8")
    return folder / name
