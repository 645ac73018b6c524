"""Pointing MLflow's SQLite store at the files of a home that was moved or copied.

MLflow records absolute paths and offers no call to change them, so this edits its tables.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from lacre.records import settings
from lacre.records.storage import StoragePath

# Each table and column that holds a path, with the condition that picks its rows.
_PATHS = (
    ("experiments", "artifact_location", "true"),
    ("runs", "artifact_uri", "true"),
    ("tags", "value", "key = 'run_dir'"),
    ("logged_models", "artifact_location", "true"),
    ("model_versions", "source", "true"),
    ("model_versions", "storage_location", "true"),
)


def moved_folders(database: Path) -> dict[str, str]:
    """For each folder that the store names and that is now elsewhere, its new place."""
    with closing(sqlite3.connect(database, timeout=60)) as link:
        query = "select name, artifact_location from experiments where artifact_location not null"
        locations: dict[str, str] = dict(link.execute(query).fetchall())
    moved, home, storage = {}, settings.home(), settings.storage_url()
    # MLflow's own first experiment tells where the home was when the store last knew it.
    former_home = locations.get("Default", "").removesuffix("/artifacts/0")
    if database.parent == home and former_home not in ("", str(home), locations.get("Default")):
        moved[f"{former_home}/artifacts"] = f"{home}/artifacts"
    whole_home = bool(moved) and storage == f"{home}/studies"
    for name, location in locations.items():
        former = location.removesuffix(f"/{name}/artifacts")
        if former in (location, storage):
            continue
        if (whole_home and former == f"{former_home}/studies") or (
            StoragePath(f"{storage}/{name}/artifacts").exists() and _came_along(database, former)
        ):
            moved[f"{former}/{name}"] = f"{storage}/{name}"
    return moved


def _came_along(database: Path, former_storage: str) -> bool:
    """False for a store that the original still uses, which must go on pointing at the original."""
    if database.is_relative_to(settings.home()) or not StoragePath(former_storage).exists():
        return True
    original = Path(former_storage, os.path.relpath(database, settings.storage_url()))
    return original.exists() and not original.samefile(database)


def relocate(database: Path, moved: dict[str, str]) -> None:
    """In one transaction. A process that does the same at once finds nothing left to change."""
    with closing(sqlite3.connect(database, timeout=60)) as link, link:
        for former, present in moved.items():
            for table, column, condition in _PATHS:
                link.execute(
                    f"update {table} set {column} = :present || substr({column}, length(:former) + 1)"
                    f" where {condition} and instr({column} || '/', :former || '/') = 1",
                    {"former": former, "present": present},
                )
