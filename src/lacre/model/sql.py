"""Evaluating one SQL expression over rows, in a DuckDB that can reach nothing but those rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from lacre.columns.names import Codes, fold
from lacre.columns.text import arrow, as_text, by_value, folded, truths
from lacre.columns.types import ColumnType, Kind, Schema, Spelling

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SqlType = Literal["whole", "number", "boolean", "date", "timestamp", "interval", "text"]
LARGEST_WHOLE = 2.0**53
_CASTS: dict[SqlType, str] = {
    "whole": "CAST({} AS DOUBLE)",
    "number": "CAST({} AS DOUBLE)",
    "boolean": "CAST({} AS BOOLEAN)",
    "date": "CAST({} AS TIMESTAMP)",
    "timestamp": "CAST({} AS TIMESTAMP)",
    "interval": "epoch({}) / 86400",
    "text": "CAST({} AS VARCHAR)",
}
_BITS = {"1": 1.0, "0": 0.0}


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "enable_external_access": False,
            # With no threads of its own, the database is safe in a process that Airflow forks.
            "threads": 1,
        }
    )
    database.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL ieee_floating_point_ops = false;"
        "SET GLOBAL error_on_division_by_zero = false; SET GLOBAL lock_configuration = true"
    )
    return database


@contextmanager
def locked_sql(
    columns: Mapping[str, pa.Array] | None = None, count: int = 0
) -> Iterator["DuckDBPyConnection"]:
    """A connection of the caller's own, on which the table `rows` holds these columns."""
    with _database().cursor() as cursor:
        cursor.register("rows", pa.table(columns or {"none": pa.nulls(count, pa.int8())}))
        yield cursor


@dataclass(frozen=True)
class Operand:
    """A column that an expression reads, with the type that it had when the study ran."""

    column: str
    type: SqlType
    missing: Codes = field(default_factory=list)
    digits: int = 0
    """Of a code such as "007", which other tools hand over as the number 7."""
    bounds: bool = False
    spellings: list[str] | None = None
    """Values that the expression names, which a cell with stray capitals is taken for."""

    @property
    def kind(self) -> Kind:
        if self.type in ("date", "timestamp"):
            return "date"
        return "number" if self.type in ("whole", "number") else "category"

    def typed(self, raw: pd.Series, spelling: Spelling) -> pd.Series:
        name = self.column
        kind: Kind = "text" if self.kind == "category" else self.kind
        schema = Schema({name: ColumnType(kind, bounds=self.bounds)}, self.missing)
        text = schema.apply(raw.to_frame(name), spelling)[0][name]
        if kind != "text":
            return text
        if self.type == "boolean":
            return by_value(text, lambda t: truths(t).fillna(t.map(_BITS)).astype("boolean"))
        if (labels := spelling.of(name).labels) and not labels.scale:
            text = text.replace(labels.by_code)
        if self.spellings:
            named = folded(text).map({fold(each): each for each in self.spellings})
            text = text.mask(named.notna(), named.astype("str"))
        return text.mask(text.str.isdigit(), text.str.zfill(self.digits)) if self.digits else text

    def as_arrow(self, typed: pd.Series) -> pa.Array:
        if self.type == "text":
            return arrow(typed)
        cells = pa.array(typed, from_pandas=True)
        if self.type == "whole" and not are_fractions(typed).any():
            return cells.cast(pa.int64(), safe=False)
        return cells.cast(pa.date32()) if self.type == "date" else cells


def are_fractions(numbers: pd.Series) -> np.ndarray:
    values = numbers.to_numpy()
    return (np.floor(values) < values) | (np.abs(values) > LARGEST_WHOLE)


def evaluate(
    sql: str, gives: SqlType, columns: Mapping[str, pa.Array], count: int
) -> tuple[pd.Series, str | None]:
    """The value in each row. A row that fails gets a blank, and the first failure is returned."""
    import duckdb

    value, failure = _CASTS[gives].format(f"(\n{sql}\n)"), None
    with locked_sql(columns, count) as cursor:
        try:
            result = cursor.sql(f"SELECT {value} FROM rows").to_arrow_table()
        except duckdb.Error as error:
            failure = str(error)
            if isinstance(error, duckdb.BinderException):
                value = _CASTS[gives].format("NULL::INTERVAL" if gives == "interval" else "NULL")
            result = cursor.sql(f"SELECT TRY({value}) FROM rows").to_arrow_table()
    values = result.column(0).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    if gives == "text":
        return as_text(values.astype("str")), failure
    infinite = np.isinf(values.to_numpy()) if values.dtype.kind == "f" else np.False_
    return (values.mask(infinite) if infinite.any() else values), failure
