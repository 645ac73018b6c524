"""The one place that makes an MLflow client."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from lacre.records import settings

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


def has_store() -> bool:
    """False until a first run has created the SQLite store."""
    uri = settings.tracking_uri()
    return not uri.startswith("sqlite:///") or Path(uri.removeprefix("sqlite:///")).exists()


def client() -> Any:
    uri = settings.tracking_uri()
    if not has_store():
        settings.made_home()
        _create_sqlite_store(Path(uri.removeprefix("sqlite:///")).resolve())
    return _client(uri)


@cache
def _client(uri: str) -> Any:
    return mlflow().MlflowClient(uri, uri)


def _create_sqlite_store(path: Path) -> None:
    """Under a lock and another name: a race or a crash midway would ruin the store for good."""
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
