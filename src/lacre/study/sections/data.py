"""The keys that say where the rows come from and how to read them."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    PositiveInt,
    model_validator,
)

from lacre.study.sections.base import OneOrMore, Section, Value


class Query(Section):
    connection: str
    """The id of an Airflow connection."""
    sql: str


class Data(Section):
    source: str | Query | None = None
    """A path (relative to the study file), a glob, a URL, or {connection, sql}."""
    missing: OneOrMore[Value] = []
    """More values that mean "missing"."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " "] | None = None
    encoding: str | None = None
    sheet: PositiveInt | str | None = None
    """A worksheet's name, or its position from 1."""
    header_row: PositiveInt | None = None
    """The line that holds the column names, counted from 1."""
    date_format: str | None = None
    """A strftime pattern such as "%d/%m/%Y"."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"decimal and thousands cannot both be '{self.decimal}'")
        if self.date_format and "%" not in self.date_format:
            raise ValueError(f"date_format '{self.date_format}' is not a pattern like '%d/%m/%Y'")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding '{self.encoding}' is unknown; try 'cp1252'") from None
        return self
