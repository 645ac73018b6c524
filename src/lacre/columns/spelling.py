"""How a table wrote its values. A model keeps this, to read new rows in the same way."""

from dataclasses import dataclass, field
from typing import Literal

from lacre.columns.durations import Lead
from lacre.columns.names import fold
from lacre.columns.numbers import EITHER_MARK

Dash = Literal["zero", "missing"]
Percent = Literal["points", "fraction"]


@dataclass(frozen=True)
class ValueLabels:
    """The labels that a survey file puts on one column's codes. Codes are written as text."""

    by_code: dict[str, str]
    scale: bool
    """Whether the column is a number with some labelled values, rather than a category."""
    blank: list[str] = field(default_factory=list)
    """The codes that stand for no answer."""


@dataclass(frozen=True)
class ColumnSpelling:
    grouped: bool = False
    """Whether it wrote thousands with a dot, as in 1.234,5."""
    duration: Lead | None = None
    """Set if it holds durations."""
    labels: ValueLabels | None = None
    footnoted: bool = False
    """Whether some of its numbers had footnote marks."""
    percent: Percent | None = None
    """If it holds percentages, whether 55% became 55 or 0.55."""
    first_year: int | None = None
    """If it holds dates, the earliest year that two digits can mean."""


ORDINARY = ColumnSpelling()


@dataclass(frozen=True)
class Spelling:
    """How a file writes numbers and dates; None where nothing in it shows."""

    decimal: str | None = None
    date_order: str | None = None
    date_format: str | None = None
    dash: Dash | None = None
    """What a lone dash among numbers means."""
    columns: dict[str, ColumnSpelling] | None = None
    """The columns that are not ordinary, by folded name. None in models of format 1."""
    zone: str | None = None
    """The clock to which a time with a zone is moved. By default it keeps its own."""

    def of(self, name: str) -> ColumnSpelling:
        return (self.columns or {}).get(fold(name), ORDINARY)

    def decimal_in(self, name: str) -> str | None:
        """Where a decimal-comma column never had a thousands dot, "1.234" cannot be one."""
        if self.decimal == "," and self.columns is not None and not self.of(name).grouped:
            return EITHER_MARK
        return self.decimal


PLAIN = Spelling()
