"""Finding the running `lacre up`, and calling its Airflow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
from filelock import Timeout

from lacre.judging.result import Record
from lacre.orchestration.services import home
from lacre.study.errors import RunError


class Served(Record):
    pid: int
    folder: str
    airflow_url: str
    mlflow_url: str


def state_file() -> Path:
    return home.airflow_home() / "up.json"


def served() -> Served | None:
    """The running `lacre up`, if any. One that was killed has left its file, but not its lock."""
    if not state_file().exists():
        return None
    try:
        with home.owner_lock().acquire(timeout=0):
            state_file().unlink(missing_ok=True)
            return None
    except Timeout:
        return Served.model_validate_json(state_file().read_text())


class Airflow:
    """The REST API."""

    def __init__(self, url: str, user: str, password: str) -> None:
        self.web = httpx.Client(base_url=url, trust_env=False, timeout=60)
        token = self.web.post("/auth/token", json={"username": user, "password": password})
        self.web.headers["Authorization"] = (
            f"Bearer {token.raise_for_status().json()['access_token']}"
        )

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """None where there is no such thing."""
        try:
            reply = self.web.request(method, f"/api/v2{path}", json=body, params=query)
            return None if reply.status_code == 404 else reply.raise_for_status().json()
        except httpx.HTTPError as error:
            raise RunError(f"Airflow did not answer as expected: {error}") from None

    def listed(self, path: str, key: str, **query: Any) -> Iterator[Any]:
        """Every item of a collection, which Airflow gives a page at a time."""
        count = 0
        while (page := self.call("GET", path, offset=count, **query)) and page[key]:
            yield from page[key]
            count += len(page[key])
            if count >= page["total_entries"]:
                return
