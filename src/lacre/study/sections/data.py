"""The keys that say where the rows come from and how to read them."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Discriminator, Field, PositiveInt, Tag, field_validator, model_validator

from lacre.columns.names import EVERY_COLUMN, Codes, fold, missing_in
from lacre.study.sections.base import OneOrMore, Section, Value

Format = Literal[
    "csv", "tsv", "txt", "tab",
    "xlsx", "xlsm", "xls", "xlsb", "ods",
    "parquet", "pq", "feather", "arrow",
    "json", "jsonl", "ndjson",
    "dta", "sav", "zsav", "sas7bdat", "xpt",
    "rds", "rdata", "rda",
    "dbf", "sqlite", "sqlite3", "db", "duckdb",
    "zip", "csv.gz",
]  # fmt: skip
TABLE_SUFFIXES = {f".{each}" for each in get_args(Format)} - {".zip", ".csv.gz"}

# The tags have brackets so that a message leaves them out of the key that it names.
_LIST_OR_KEYS = Discriminator(lambda given: "[keys]" if isinstance(given, dict) else "[list]")
MissingCodes = Annotated[
    Annotated[OneOrMore[Value], Tag("[list]")]
    | Annotated[dict[str, OneOrMore[Value]], Tag("[keys]")],
    _LIST_OR_KEYS,
]
Pairs = Annotated[
    Annotated[OneOrMore[str], Tag("[list]")] | Annotated[dict[str, str], Tag("[keys]")],
    _LIST_OR_KEYS,
]


class Query(Section):
    connection: str
    """The id of an Airflow connection."""
    sql: str


class Unpivot(Section):
    """Turns one column for each period into one row for each."""

    names: str
    """The new column that holds the periods."""
    values: str
    """The new column that holds their values."""
    columns: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The columns to turn into rows. Default: those that are named for a period."""

    @model_validator(mode="after")
    def _two_names(self) -> Self:
        if fold(self.names) == fold(self.values):
            raise ValueError("names and values must differ, as in {names: year, values: deaths}")
        return self


class Reading(Section):
    """How to read one source."""

    source: str | Query | None = None
    """A path (relative to the study file), a glob, a URL, or {connection, sql}."""
    format: Format | None = None
    """The file's format, when its name or URL does not tell."""
    missing: MissingCodes = []
    """More values that mean "missing": a list for every column, or lists by column."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " "] | None = None
    dash: Literal["zero", "missing"] | None = None
    """What a lone dash among numbers means."""
    encoding: str | None = None
    sheet: PositiveInt | str | None = None
    """A worksheet's name, or its position from 1."""
    table: str | None = None
    """Which table of a SQLite or DuckDB file, or which data frame of an .RData file."""
    header_row: PositiveInt | None = None
    """The line that holds the column names, counted from 1."""
    last_row: PositiveInt | None = None
    """The last line of the table, counted from 1 like header_row."""
    first_year: Annotated[int, Field(ge=1700, le=2100)] | None = None
    """The earliest year that a year of two digits can mean."""
    date_format: str | None = None
    """A strftime pattern such as "%d/%m/%Y"."""
    unpivot: Unpivot | None = None

    @field_validator("format", mode="before")
    @classmethod
    def _as_a_suffix_is_written(cls, given: Any) -> Any:
        return given.lower().lstrip(".") if isinstance(given, str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"decimal and thousands cannot both be '{self.decimal}'")
        if self.date_format and "%" not in self.date_format:
            raise ValueError(f"date_format '{self.date_format}' is not a pattern like '%d/%m/%Y'")
        if self.last_row and self.last_row <= (self.header_row or 1):
            raise ValueError(f"last_row is {self.last_row}, but must come after the header's line")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding '{self.encoding}' is unknown; try 'cp1252'") from None
        return self

    def missing_in(self, column: str) -> Codes:
        """The values that mean "missing" in this column."""
        return missing_in(self.missing, column)

    @property
    def missing_columns(self) -> list[str]:
        """The columns that `missing` names."""
        by_column = self.missing if isinstance(self.missing, dict) else {}
        return [name for name in by_column if name != EVERY_COLUMN]


class Join(Reading):
    """Another table, whose columns are added to the rows that match it."""

    source: str | Query
    """A path (relative to the study file), a glob, a URL, or {connection, sql}."""
    by: Pairs = []
    """The columns that must match: a list, or {ours: theirs} where the names differ."""
    columns: Annotated[Pairs, Field(min_length=1)] | None = None
    """The columns to add, or {our name: theirs} to rename them. Default: all but those of `by` and `as_of`."""
    as_of: Pairs = []
    """{our time: their time}: take their latest row at or before our time."""

    @model_validator(mode="after")
    def _matches_on_something(self) -> Self:
        if not self.by and not self.as_of:
            raise ValueError("a join needs `by`: the columns that must match, as in by: [city]")
        if len(self.as_of) > 1:
            raise ValueError("as_of takes one pair of columns, as in {vote_date: poll_date}")
        return self

    @property
    def keys(self) -> dict[str, str]:
        """Our name for each column that must match, with theirs."""
        return paired(self.by)

    @property
    def added(self) -> dict[str, str]:
        """Our name for each column that `columns` lists, with theirs."""
        return paired(self.columns or [])

    @property
    def times(self) -> tuple[str, str] | None:
        """Our time column and theirs, in a join `as_of` a time."""
        return next(iter(paired(self.as_of).items()), None)

    @property
    def their_keys(self) -> list[str]:
        """Their columns of `by` and `as_of`."""
        return [*self.keys.values(), *paired(self.as_of).values()]


def paired(names: list[str] | dict[str, str]) -> dict[str, str]:
    return dict(names) if isinstance(names, dict) else {name: name for name in names}


class Data(Reading):
    not_missing: OneOrMore[str] = []
    """Words such as NA that, in the target, are real classes."""
    join: OneOrMore[Join] = []
    """Other tables to take columns from. A join never adds or drops a row."""
