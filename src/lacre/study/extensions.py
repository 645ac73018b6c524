"""Learners and metrics that other packages add through entry points."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Generic, Protocol, TypeVar

from lacre.study.errors import StudyError, did_you_mean


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)


class Catalogue(Generic[Entry]):
    """Records by name. Another package's is imported only when a study names it."""

    def __init__(self, noun: str, built_in: Iterable[Entry]) -> None:
        self.noun = noun
        self.built_in = {entry.name: entry for entry in built_in}
        self._added: dict[str, Entry] = {}

    def is_own(self, name: str) -> bool:
        return name in self.built_in

    def __getitem__(self, name: str) -> Entry:
        if self.is_own(name):
            return self.built_in[name]
        if name not in self._added:
            offered = entry_points(group=f"lacre.{self.noun}s")
            if name not in offered.names:
                known = [*self.built_in, *offered.names]
                raise StudyError(f"'{name}' is not a {self.noun}. {did_you_mean(name, known)}")
            self._added[name] = offered[name].load()
        return self._added[name]

    def requirement(self, name: str) -> str | None:
        """The installed package that provides the record, pinned; None for Lacre's own."""
        if self.is_own(name):
            return None
        package = entry_points(group=f"lacre.{self.noun}s")[name].dist
        return f"{package.name}=={package.version}" if package else None
