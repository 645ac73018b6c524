"""Moving the champion, with a journal of every move.

MLflow cannot set an alias only if it is unchanged. So a mover first claims the journal's next
number, which only one can do, and then sets the alias. Whoever finds a claimed move that was not
carried out completes it.
"""

from datetime import datetime
from typing import Literal

from lacre.judging.result import FORMAT, Record
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore, load, now, save
from lacre.study.language import _

Action = Literal["verdict", "promote", "rollback"]


class Move(Record):
    format: int = FORMAT
    time: str
    action: Action
    previous: int | None
    version: int
    reason: str
    run: str | None = None
    model_created: int | None = None
    """When MLflow created the registered model. One that is made again counts from 1 again."""


def last_move(store: StudyStore) -> Move | None:
    """The latest move that has been carried out. MLflow is not asked."""
    done = [name for name in (store.place / "moves").names() if name.endswith(".done")]
    return load(store.place / f"moves/{done[-1][:8]}.json", Move) if done else None


class Champion:
    def __init__(self, store: StudyStore, registry: Registry) -> None:
        self.folder, self.registry = store.place / "moves", registry

    def moves(self) -> list[Move]:
        return [load(self.folder / n, Move) for n in self.folder.names() if n.endswith(".json")]

    def live_moves(self) -> list[Move]:
        """The moves of today's registered model, without those of one that was deleted."""
        created = self.registry.created()
        return [move for move in self.moves() if self._is_live(move, created)]

    def _is_live(self, move: Move, created: int | None) -> bool:
        if created is None or move.model_created is not None:
            return created is not None and move.model_created == created
        # Format 1 did not record it. A run's name is surer than two machines' clocks.
        if move.run and (found := self.registry.find(move.version)):
            return found.tags.get("lacre.run") == move.run
        return datetime.fromisoformat(move.time).timestamp() * 1000 >= created

    def settle(self) -> int:
        """Make the alias follow the journal's last move, and return that move's number."""
        applied = 0
        while True:
            names = self.folder.names()
            last = max((int(name[:8]) for name in names), default=0)
            # A slow mover may have set the alias after a later one did, so it sets it again.
            if last == applied or (not applied and f"{last:08}.done" in names):
                return last
            move = load(self.folder / f"{last:08}.json", Move)
            if self._is_live(move, self.registry.created()) and self.registry.find(move.version):
                self.registry.set_champion(move.version)
                self._tell_in_mlflow(move)
            (self.folder / f"{last:08}.done").write(b"")
            applied = last

    def _tell_in_mlflow(self, move: Move) -> None:
        """A version's page gives its run's verdict, which a later move has overtaken."""
        day = move.time[:10]
        if move.previous is not None:
            text = _(
                "No longer the champion: version {version} replaced it on {day}.",
                version=str(move.version),
                day=day,
            )
            self.registry.set_headline(move.previous, text)
        if move.action != "verdict":
            text = _(
                "The champion since {day}, by hand ({reason}). Below is the verdict of its own run.",
                day=day,
                reason=move.reason,
            )
            self.registry.set_headline(move.version, text)

    def current(self) -> int | None:
        self.settle()
        return self.registry.champion()

    def move(
        self,
        previous: int | None,
        version: int,
        action: Action,
        reason: str,
        run: str | None = None,
    ) -> Move | None:
        """Move the champion and return the move, or None if the champion is no longer `previous`."""
        while True:
            last = self.settle()
            for earlier in self.live_moves() if run else []:
                if earlier.run == run:
                    return earlier
            if self.registry.champion() != previous:
                return None
            move = Move(
                time=now(),
                action=action,
                previous=previous,
                version=version,
                reason=reason,
                run=run,
                model_created=self.registry.created(),
            )
            try:
                save(self.folder / f"{last + 1:08}.json", move, exclusive=True)
            except FileExistsError:
                continue
            self.settle()
            return move

    def line(self) -> list[int]:
        """The champions that rollbacks would restore, from the earliest to the present one."""
        line: list[int] = []

        def reach(version: int | None) -> None:
            if version is not None and line[-1:] != [version]:
                line.append(version)

        for move in self.live_moves():
            reach(move.previous)  # differs if someone set the alias in MLflow itself
            if move.action == "rollback" and move.version in line[:-1]:
                while line[-1] != move.version:
                    line.pop()
            reach(move.version)
        reach(self.current())
        return line
