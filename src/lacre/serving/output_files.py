"""Writing a scoring's file of predictions without destroying an earlier scoring's."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from lacre.records.outputs import write_rows
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore


def write_numbered(
    output: StoragePath, chunks: Iterable[pd.DataFrame], store: StudyStore, run: str
) -> StoragePath:
    """Under the first free name of `output`, `output_2` and so on. A retry finds its own again."""
    (stem, dot, suffix), place, number = output.url.rpartition("."), output, 1
    while not _claimed(claim := _claim_on(place, store), place, run):
        place = StoragePath(f"{stem}_{(number := number + 1)}{dot}{suffix}")
    try:
        write_rows(place, chunks)
    except BaseException:
        if not place.exists():
            claim.remove()
        raise
    return place


def _claim_on(place: StoragePath, store: StudyStore) -> StoragePath:
    return store.scores / ".outputs" / hashlib.sha256(str(place).encode()).hexdigest()[:24]


def _claimed(claim: StoragePath, place: StoragePath, run: str) -> bool:
    if not place.exists():
        with suppress(FileExistsError):
            claim.write(run.encode(), exclusive=True)
    return claim.exists() and claim.read().decode() == run


def write_latest(
    output: StoragePath, chunks: Iterable[pd.DataFrame], store: StudyStore, run: str
) -> StoragePath:
    """Replace `output`, and return the copy that stays in the scoring's folder."""
    suffix = Path(output.path).suffix
    if output.exists() and not _has_copy(output, store):
        _copy(output, store.scores / run / f"replaced{suffix}")
    write_rows(output, chunks)
    _copy(output, stored := store.scores / run / f"predictions{suffix}")
    return stored


def _has_copy(output: StoragePath, store: StudyStore) -> bool:
    """Whether a scoring's folder holds this very file. An edited or an older one has no copy."""
    name = f"predictions{Path(output.path).suffix}"
    copies = (store.scores / run / name for run in reversed(store.scores.names()))
    last = next((copy for copy in copies if copy.exists()), None)
    return last is not None and _digest(last) == _digest(output)


def _digest(place: StoragePath) -> bytes:
    with place.system.open(place.path) as file:
        return hashlib.file_digest(file, "sha256").digest()


def _copy(source: StoragePath, place: StoragePath) -> None:
    with place.writing() as draft:
        source.system.get_file(source.path, str(draft))
