"""What the caller knows that helps to read a source, and what reading gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from lacre.columns.names import fold
from lacre.columns.spelling import PLAIN, Spelling
from lacre.columns.types import ColumnType, Kind, Schema
from lacre.reading.provenance import Provenance
from lacre.study.schema import Study
from lacre.study.sections.data import Join, Reading

if TYPE_CHECKING:
    from sqlalchemy import URL

Resolver = Callable[[str], "URL"]
"""From the id of a connection to its database."""
CHUNK_ROWS = 50_000


def _folded(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(fold, names))


@dataclass(frozen=True)
class Request:
    """Every name in it is folded."""

    options: Reading = field(default_factory=Reading)
    expected: frozenset[str] = frozenset()
    """Columns that should be there; they help to find the header."""
    needed: frozenset[str] | None = None
    ignored: frozenset[str] = frozenset()
    """A doubt is an error only in a column that is `needed` (any, by default) and not `ignored`."""
    typed: frozenset[str] | None = None
    """If set, the only columns to read as numbers or dates; the rest keep their text."""
    fallback: Spelling = PLAIN
    """The spelling to assume where a file settles nothing."""
    labels: frozenset[str] = frozenset()
    """Columns that name things, in which "5-" and "12 (1)" are no numbers."""
    ids: frozenset[str] = frozenset()
    """Columns that do nothing but name things, in which "1.10" is not 1.1."""
    model_types: Mapping[str, ColumnType] | None = None
    """Set when the rows are for a model to predict: the types that it learned."""
    verbatim: frozenset[str] = frozenset()
    """Columns that are also wanted exactly as the source has them."""

    @classmethod
    def of(cls, study: Study) -> "Request":
        mentions = [
            (k, n)
            for k, n in study.named_columns()
            if k not in ("features.exclude", "data.missing")
        ]
        words = _folded(study.expression_words)
        named = _folded(name for _, name in mentions) | words
        keys = _folded(name for join in study.data.join for name in join.keys)
        owners = [name for each in study.events.values() for name in each.keys(study.entity)]
        naming = _folded([*study.id, *study.entity_columns, *owners]) - _folded(
            [study.time_column or ""]
        )
        used = _folded(
            name
            for key, name in mentions
            if key not in ("id", "entity", "split.column") and not key.startswith("events.")
        )
        return cls(
            study.data,
            expected=_folded(study.entity if study.outcome else [study.target]),
            needed=None if study.features.include is None else named,
            ignored=_folded(study.features.exclude) - named,
            labels=naming | keys | _folded(study.features.categorical),
            ids=naming - used - words - keys,
        )

    @classmethod
    def for_join(cls, join: Join) -> "Request":
        named = _folded([*join.their_keys, *join.added.values()])
        needed = named if join.columns else None
        return cls(join, expected=named, needed=needed, labels=_folded(join.keys.values()))

    @classmethod
    def for_model(
        cls,
        schema: Schema,
        options: Reading,
        also_typed: Iterable[str] = (),
        verbatim: Iterable[str] = (),
    ) -> "Request":
        """New rows may come in another layout than the study's, but are assumed to spell alike."""
        typed = [name for name, kind in schema.kinds.items() if kind in ("number", "date")]
        return cls(
            Reading(
                missing=options.missing, date_format=options.date_format, unpivot=options.unpivot
            ),
            expected=_folded(schema.types),
            typed=_folded([*typed, *also_typed]),
            fallback=schema.spelling,
            model_types={fold(name): each for name, each in schema.types.items()},
            verbatim=_folded(verbatim),
        )

    @property
    def for_new_rows(self) -> bool:
        """Each such row is owed a prediction, even a blank one."""
        return self.model_types is not None

    @property
    def last_row(self) -> int | None:
        """Where the study's own file ends says nothing about a file of new rows."""
        return None if self.for_new_rows else self.options.last_row

    def matters(self, name: str) -> bool:
        return fold(name) not in self.ignored and (self.needed is None or fold(name) in self.needed)

    def types(self, name: str) -> bool:
        return self.typed is None or fold(name) in self.typed

    def keeps_text(self, name: str) -> bool:
        """Whether a file's reader must hand over the column's text, unparsed."""
        return not self.types(name) or fold(name) in self.ids | self.verbatim

    def model_type(self, name: str) -> ColumnType | None:
        return (self.model_types or {}).get(fold(name))

    def kind_of(self, name: str) -> Kind | None:
        """Number or date, if a model has learned the column as one."""
        known = self.model_type(name)
        return known.kind if known and known.kind in ("number", "date") else None


@dataclass(frozen=True)
class Piece:
    """Some rows as a file's reader gives them."""

    rows: pd.DataFrame
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark of the columns that the reader itself parsed from text."""
    laid_out: bool = False
    """Whether the file is laid out for people, and so may hold totals and more header lines."""
    notes: Sequence[str] = ()
    """The lines below the table."""
    value_labels: Mapping[str, Mapping[object, str]] = field(default_factory=dict)
    variable_labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SourceTable:
    rows: pd.DataFrame
    provenance: Provenance
    verbatim: pd.DataFrame | None = None
    """The columns of `Request.verbatim` that the source has, as it has them."""
