"""A study's versions, and moving its champion by hand."""

from datetime import UTC, datetime

from lacre.actions.studies import StudyLike, opened
from lacre.columns.errors import StudyError
from lacre.judging.result import FORMAT, Record
from lacre.records.mlflow_client import has_store
from lacre.records.moves import Action, Champion, Move
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore
from lacre.study.errors import RunError
from lacre.study.schema import Study


class Version(Record):
    version: int
    time: str
    verdict: str | None
    winner: str | None
    metric: str | None
    score: float | None
    mlflow_run_id: str | None


class History(Record):
    format: int = FORMAT
    study: str
    champion: int | None = None
    versions: list[Version] = []
    moves: list[Move] = []
    deleted_moves: int = 0
    """How many of the first moves were those of a registered model that has been deleted."""


def history(study: StudyLike) -> History:
    """Every version with its verdict, and every move of the champion, from the oldest on."""
    with opened(study) as loaded:
        if not has_store():
            return History(study=loaded.name)
        champion = _champion(loaded)
        versions = [
            Version(
                version=int(each.version),
                time=datetime.fromtimestamp(each.creation_timestamp // 1000, UTC).isoformat(),
                verdict=each.tags.get("verdict"),
                winner=each.tags.get("winner"),
                metric=each.tags.get("metric"),
                score=each.tags.get("score") or None,
                mlflow_run_id=each.run_id,
            )
            for each in champion.registry.versions()
        ]
        moves = champion.moves()
        return History(
            study=loaded.name,
            champion=champion.current(),
            versions=versions,
            moves=moves,
            deleted_moves=len(moves) - len(champion.live_moves()),
        )


def promote(study: StudyLike, version: int, *, reason: str = "promoted by hand") -> Move:
    """Make this version the champion, whatever its verdict."""
    with opened(study) as loaded:
        champion = _champion(loaded)
        current = champion.current()
        if current == version:
            raise StudyError(f"version {version} is the champion already.")
        return _move(champion, current, version, "promote", reason)


def rollback(study: StudyLike, *, reason: str = "rolled back by hand") -> Move:
    """Restore the champion before this one. Doing it again goes further back."""
    with opened(study) as loaded:
        champion = _champion(loaded)
        line = champion.line()
        earlier = [
            version
            for version in line[:-1]
            if version != line[-1] and champion.registry.find(version)
        ]
        if not earlier:
            raise StudyError(
                "there is no earlier champion to go back to; `lacre promote` takes any version."
            )
        return _move(champion, line[-1], earlier[-1], "rollback", reason)


def _champion(study: Study) -> Champion:
    if not has_store():
        raise StudyError(f"'{study.name}' has no model yet; run the study first.")
    return Champion(StudyStore(study.name), Registry(study.name))


def _move(
    champion: Champion, current: int | None, version: int, action: Action, reason: str
) -> Move:
    champion.registry.load(version)  # a version that does not open must not become the champion
    move = champion.move(current, version, action, reason)
    if move is None:
        raise RunError("the champion changed meanwhile; look at `lacre history`, and try again")
    return move
