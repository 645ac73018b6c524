"""Which study file a name belongs to, so that two studies never share one history."""

import os
from contextlib import suppress
from pathlib import Path

from lacre.columns.errors import StudyError
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore
from lacre.study.loading import load_study
from lacre.study.schema import Study


def _mark(study: Study) -> StoragePath:
    return StudyStore(study.name).place / "study_file.txt"


def record_study_file(study: Study) -> None:
    """As a path from the storage, which stays true when the project is moved or copied whole."""
    if study.file:
        mark, path = _mark(study), str(study.file)
        with suppress(ValueError):  # no path leads from one Windows drive to another
            path = os.path.relpath(path, Path(mark.path).parent) if mark.local else path
        mark.write(os.fsencode(path))


def refuse_shared_name(study: Study) -> None:
    """Stop if the name's runs were made by another file, which still exists and is another study."""
    if not study.file or not (mark := _mark(study)).exists():
        return
    owner = (Path(mark.path).parent / os.fsdecode(mark.read())).resolve()
    if not owner.is_file() or owner.samefile(study.file):
        return
    with suppress(StudyError):
        if (study.data.source or study.events) and _subject(load_study(owner)) == _subject(study):
            return
    raise StudyError(
        f"the name '{study.name}' belongs to {owner}, whose runs and models are stored under it. "
        f"Give {study.file} a `name` of its own; or, if it replaces that file, delete that one."
    )


def _subject(study: Study) -> list[object]:
    """A file that asks the same of the same rows, such as a deployed copy, is the same study."""
    sources = [
        (study.folder / Path(source).expanduser()).resolve()
        if isinstance(source, str) and "://" not in source
        else source
        for source in (each.source for each in study.readings.values())
    ]
    return [sources, study.data.sheet, study.clean, study.target, study.forecast, study.outcome]
