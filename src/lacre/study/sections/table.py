"""The keys that say which rows and columns take part, and which columns are built."""

from typing import Self

from pydantic import (
    PositiveInt,
    model_validator,
)

from lacre.study.sections.base import OneOrMore, Section, Value


class Features(Section):
    include: OneOrMore[str] | None = None
    exclude: OneOrMore[str] = []
    categorical: OneOrMore[str] = []
    """Numbers that are codes."""
    trusted: OneOrMore[str] = []
    """Columns that look like leaks, but are known before the outcome."""
    lags: dict[str, OneOrMore[PositiveInt]] = {}
    """For each column, how many periods back to look in the entity's history."""

    @model_validator(mode="after")
    def _one_list(self) -> Self:
        if self.include is not None and self.exclude:
            raise ValueError("give include or exclude, not both")
        return self


class Clean(Section):
    keep: dict[str, OneOrMore[Value | None]] = {}
    drop: dict[str, OneOrMore[Value | None]] = {}
    drop_duplicates: bool = False
