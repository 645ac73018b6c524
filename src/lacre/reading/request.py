"""What the caller knows that helps to read a source."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd
from sqlalchemy import URL

from lacre.columns.text import fold
from lacre.columns.types import PLAIN, Spelling
from lacre.reading.provenance import Provenance
from lacre.study.schema import Study
from lacre.study.sections.data import Join, Reading

Resolver = Callable[[str], URL]
"""From the id of a connection to its database."""


@dataclass(frozen=True)
class Request:
    options: Reading = field(default_factory=Reading)
    expected: frozenset[str] = frozenset()
    """Folded names of columns that should be there; they help to find the header."""
    needed: frozenset[str] | None = None
    ignored: frozenset[str] = frozenset()
    """A doubt is an error only in a column that is `needed` (any, by default) and not `ignored`."""
    typed: frozenset[str] | None = None
    """If set, the only columns to read as numbers or dates; the rest keep their text."""
    fallback: Spelling = PLAIN
    """The spelling to assume where a file settles nothing."""

    @classmethod
    def of(cls, study: Study) -> "Request":
        named = frozenset(fold(n) for key, n in study.named_columns() if key != "features.exclude")
        return cls(
            study.data,
            expected=frozenset([fold(study.target)]),
            needed=None if study.features.include is None else named,
            ignored=frozenset(map(fold, study.features.exclude)) - named,
        )

    @classmethod
    def for_join(cls, join: Join) -> "Request":
        named = frozenset(map(fold, [*join.their_keys, *(join.columns or [])]))
        return cls(join, expected=named, needed=named if join.columns else None)

    def matters(self, name: str) -> bool:
        return fold(name) not in self.ignored and (self.needed is None or fold(name) in self.needed)

    def types(self, name: str) -> bool:
        return self.typed is None or fold(name) in self.typed


@dataclass(frozen=True)
class Piece:
    """Some rows as a file's reader gives them."""

    rows: pd.DataFrame
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark of the columns that the reader itself parsed from text."""


@dataclass(frozen=True)
class SourceTable:
    rows: pd.DataFrame
    provenance: Provenance
