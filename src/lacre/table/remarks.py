"""What building a table has to tell the audit."""

from dataclasses import dataclass
from typing import Self

import pandas as pd


@dataclass(frozen=True)
class UnmatchedRows:
    """Rows that take part, for which a join found nothing."""

    key: str
    by: list[str]
    columns: list[str]
    count: int
    among: int
    examples: list[str]


@dataclass(frozen=True)
class UnmatchedValues:
    """Values that the study names under `key`, and that no row holds."""

    key: str
    column: str
    values: list[str]
    known: list[str]


@dataclass(frozen=True)
class FailedExpression:
    key: str
    why: str
    blanks: int


@dataclass(frozen=True)
class DelayedHistory:
    """Lags and history that end earlier than asked, because later targets were not yet known."""

    columns: list[str]


@dataclass(frozen=True)
class AssumedKnown:
    """History that takes each earlier row's target as known from that row's own moment."""

    columns: list[str]


@dataclass(frozen=True)
class AssumedZone:
    """A join in which a time without a zone was read on the clock of one with a zone."""

    key: str
    zoned: str
    plain: str


@dataclass(frozen=True)
class UnmatchedEvents:
    """Events that belong to none of the rows."""

    table: str
    by: list[str]
    count: int
    among: int
    examples: list[str]


@dataclass(frozen=True)
class UntimedEvents:
    table: str
    column: str
    count: int


@dataclass(frozen=True)
class LateEvents:
    """Rows whose whole outcome lies before the first event of the list."""

    table: str
    first_event: str
    first_row: str
    count: int


@dataclass(frozen=True)
class LostWords:
    """Cells that read as blank in a column of numbers or dates."""

    column: str
    dates: bool
    count: int
    words: list[str]
    table: str | None = None
    """The table of events that has the column, if the study's own rows do not."""

    @classmethod
    def of(cls, column: str, kind: str, cells: pd.Series, table: str | None = None) -> Self:
        return cls(column, kind == "date", len(cells), cells.value_counts().index.tolist(), table)


Remark = (
    UnmatchedRows
    | UnmatchedValues
    | FailedExpression
    | DelayedHistory
    | AssumedKnown
    | AssumedZone
    | UnmatchedEvents
    | UntimedEvents
    | LateEvents
    | LostWords
)
