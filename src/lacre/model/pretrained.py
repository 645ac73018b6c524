"""Finding a pretrained model, on the model hub or in a folder. `key` is the study's, for messages."""

import hashlib
import importlib.util
from pathlib import Path

from lacre.columns.errors import StudyError


def require_extra(key: str, module: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise StudyError(
            f"{key} needs the extra 'pretrained'. From Lacre's folder, install it with: "
            "pip install '.[pretrained]'"
        )


def located(name: str, folder: Path) -> str:
    """The full path of a folder that a study names, or else the name on the hub."""
    path = folder / Path(name).expanduser()
    return str(path.resolve()) if path.is_dir() or name.startswith((".", "~")) else name


def revision_of(key: str, name: str) -> str:
    """The hub's commit, or the checksum of a folder's files."""
    if Path(name).is_absolute():
        return _checksum(key, Path(name))
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise StudyError(
            f"{key}: '{name}' is not a folder, and the model hub did not give it: "
            f"{first_line(error)}"
        ) from None


def _checksum(key: str, folder: Path) -> str:
    if not folder.is_dir():
        raise StudyError(f"{key}: the folder {folder} does not exist.")
    whole = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
