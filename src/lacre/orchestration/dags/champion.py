"""The Airflow asset that stands for a study's champion, and that starts its score DAG.

The task `register` updates the asset when it promotes a model. Every other change, such as a
rollback or a run from Python, is found in the journal of moves by a watcher in the triggerer.
"""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetAlias, AssetWatcher
from airflow.triggers.base import BaseEventTrigger, TriggerEvent

from lacre.study.errors import RunError
from lacre.study.secrets import redact

if TYPE_CHECKING:
    from lacre.records.moves import Move
    from lacre.records.storage import StoragePath
    from lacre.records.study_store import StudyStore

_POLL_SECONDS = 5


def champion_asset(study: str, watchers: list[AssetWatcher] | None = None) -> Asset:
    uri = f"lacre://champion/{quote(study)}"
    return Asset(name=f"{study}_champion", uri=uri, group="model", watchers=watchers or [])


def watched_champion(study: str, since: str | None) -> Asset:
    """Moves before `since`, when the scoring's schedule began, wait for its first slot."""
    return champion_asset(study, [AssetWatcher(f"{study}_moves", ChampionMoved(study, since))])


def champion_alias(study: str) -> AssetAlias:
    """An outlet that fires only when told to, where a plain asset would fire on every run."""
    return AssetAlias(f"{study}_promotion")


def announcement(store: "StudyStore", run: str) -> "StoragePath":
    """A file by which a DAG run tells the watcher that it updates the asset itself."""
    return store.runs / run / "work/announced"


class ChampionMoved(BaseEventTrigger):
    def __init__(self, study: str, since: str | None) -> None:
        super().__init__()
        self.study, self.since = study, since

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.{type(self).__name__}", {"study": self.study, "since": self.since}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        announced = None
        while True:
            try:
                move = await asyncio.to_thread(self.unscored_move)
            except (OSError, RunError) as error:
                self.log.warning("The champion's journal cannot be read: %s", redact(str(error)))
            else:
                if move and move != announced:
                    announced = move
                    yield TriggerEvent({"version": move.version})
            await asyncio.sleep(_POLL_SECONDS)

    def unscored_move(self) -> "Move | None":
        """The champion's last move, unless a scoring has followed it or is about to."""
        from lacre.records.moves import last_move
        from lacre.records.study_store import StudyStore, started

        store = StudyStore(self.study)
        move = last_move(store)
        if move is None or (move.run and announcement(store, move.run).exists()):
            return None
        times = [datetime.fromisoformat(self.since)] if self.since else []
        times += map(started, store.scores.names()[-1:])
        return None if any(time > datetime.fromisoformat(move.time) for time in times) else move
