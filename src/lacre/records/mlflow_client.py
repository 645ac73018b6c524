"""The one place that makes an MLflow client."""

import atexit
import importlib
import logging
import os
import re
import shutil
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from lacre.records import settings
from lacre.records.migrations.homes import moved_folders, relocate

_DEFAULTS = {
    **settings.NO_TELEMETRY,
    # Otherwise a model saved from inside a uv project would carry that project's lock file.
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # A task that cannot reach MLflow should fail soon, and be retried by Airflow.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


def mlflow() -> Any:
    for key, value in _DEFAULTS.items():
        os.environ.setdefault(key, value)
    import mlflow

    for noisy in ("mlflow", "alembic"):
        logging.getLogger(noisy).setLevel(logging.WARNING)
    return mlflow


def preload() -> None:
    """Import what a first call of the client would."""
    mlflow()
    if _sqlite_file():
        for store in ("tracking", "model_registry"):
            importlib.import_module(f"mlflow.store.{store}.sqlalchemy_store")


def _sqlite_file() -> Path | None:
    uri = settings.tracking_uri()
    return Path(uri.removeprefix("sqlite:///")).resolve() if uri.startswith("sqlite:///") else None


def has_store() -> bool:
    """Whether there is an MLflow store. A SQLite one is created by the first run."""
    database = _sqlite_file()
    return database is None or database.exists()


def client() -> Any:
    """An MLflow client. A SQLite store is created if it is missing, and repaired if it was moved."""
    if (database := _sqlite_file()) is None:
        return _client(settings.tracking_uri())
    if not database.exists():
        settings.made_home()
        _create_sqlite_store(database)
    elif moved := moved_folders(database):
        if not (os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)):
            database = _scratch_copy(database)
        relocate(database, moved)
    uri = f"sqlite:///{database}"
    _turn_to(uri, database.stat().st_ino)
    return _client(uri)


@cache
def _client(uri: str) -> Any:
    return mlflow().MlflowClient(uri, uri)


@lru_cache(maxsize=1)
def _turn_to(uri: str, inode: int) -> None:
    """Make MLflow forget the store that this process used before.

    It remembers each run's folder by the run's id, which a copy shares with its original, and it
    keeps a database open even after another file has taken its name.
    """
    mlflow()
    from mlflow.store.model_registry import sqlalchemy_store as registry
    from mlflow.store.tracking import sqlalchemy_store as tracking
    from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

    _artifact_repos_cache.clear()
    for module in (tracking, registry):
        if engine := module.SqlAlchemyStore._engine_map.get(uri):
            engine.dispose()


@cache
def _scratch_copy(database: Path) -> Path:
    """A temporary copy of the store, so that a home on a read-only disk can still be read."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return shutil.copyfile(database, Path(folder) / database.name)


def _create_sqlite_store(path: Path) -> None:
    """Create the store under a lock and a temporary name, since a race or a crash would ruin it."""
    mlflow()
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            draft = path.with_name(f".{path.name}.{os.getpid()}")
            draft.unlink(missing_ok=True)
            store = SqlAlchemyStore(f"sqlite:///{draft}", str(settings.home() / "artifacts"))
            store.engine.dispose()
            draft.replace(path)


_LONGEST = 4000
# An underscore inside a word, and a colon before a space, mean nothing there and stay readable.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&#|~@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+= \t]",
    re.MULTILINE | re.IGNORECASE,
)


def literal(text: str) -> str:
    """Escape a description, which MLflow would render as Markdown, with HTML and links."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)[:_LONGEST]
