"""Learners and metrics that other packages add through entry points, or a program gives."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import EntryPoints, entry_points
from typing import Generic, Protocol, TypeVar

from lacre.columns.errors import StudyError, did_you_mean


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)


class Catalogue(Generic[Entry]):
    """Records by name. Another package's is imported only when a study names it."""

    def __init__(self, noun: str, built_in: Iterable[Entry]) -> None:
        self.noun = noun
        self.built_in = {entry.name: entry for entry in built_in}
        self.given: dict[str, Entry] = {}
        """Those that the study now open holds as objects."""
        self._added: dict[str, Entry] = {}

    @contextmanager
    def giving(self, entries: dict[str, Entry]) -> Iterator[None]:
        for name in set(entries) & set(self.built_in):
            raise StudyError(
                f"Lacre has a {self.noun} of its own named '{name}'. Write its name in quotes to "
                "use that one, or give yours another name."
            )
        before, self.given = self.given, self.given | entries
        try:
            yield
        finally:
            self.given = before

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or name in self.given or name in self._offered().names

    def _offered(self) -> EntryPoints:
        return entry_points(group=f"lacre.{self.noun}s")

    def is_own(self, name: str) -> bool:
        return name in self.built_in

    def __getitem__(self, name: str) -> Entry:
        if self.is_own(name):
            return self.built_in[name]
        if name in self.given:
            return self.given[name]
        if name not in self._added:
            offered = self._offered()
            if name not in offered.names:
                known = [*self.built_in, *offered.names]
                raise StudyError(f"'{name}' is not a {self.noun}. {did_you_mean(name, known)}")
            self._added[name] = offered[name].load()
        return self._added[name]

    def requirement(self, name: str) -> str | None:
        """The installed package that provides the record, pinned; None if no package does."""
        if self.is_own(name) or name in self.given:
            return None
        package = self._offered()[name].dist
        return f"{package.name}=={package.version}" if package else None
