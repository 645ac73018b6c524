"""The many types that readers and programs give to cells, as a few."""

import numpy as np
import pandas as pd

from lacre.columns.dates import offsets_in, with_offsets
from lacre.columns.frozen.dates import naive
from lacre.columns.text import as_text, is_date, plain_dtype, unmistakable


def simple(column: pd.Series) -> pd.Series:
    """One of a few types that Parquet stores the same way each time."""
    if column.dtype == np.float64:
        return column
    column = plain_dtype(column)
    if column.dtype == "category":
        column = column.astype(object)
    if column.dtype == object:
        column = _from_objects(column)
    if is_date(column):
        return column.dt.as_unit("us")
    kind = column.dtype.kind
    if kind == "b":
        return column.astype("boolean")
    if kind in "iu" and not column.hasnans and (not len(column) or int(column.max()) < 2**63):
        return column.astype("int64")
    if kind == "f" or (kind in "iu" and not (column.astype("float64").abs() >= 2**53).any()):
        return column.astype("float64")
    return as_text(column)


def _from_objects(column: pd.Series) -> pd.Series:
    kind = pd.api.types.infer_dtype(column.dropna())
    try:
        if kind in ("floating", "mixed-integer-float", "decimal"):
            numbers = column.astype("float64")
            if kind == "floating" or not _are_long_ids(numbers):
                return numbers
            return (
                column[numbers.notna()]
                .map(lambda n: str(int(n)))
                .reindex(column.index)
                .astype("str")
            )
    except OverflowError:
        kind = "mixed"
    if kind == "integer" and column.dropna().abs().max() < 2**63:
        return column.astype("Int64")
    if kind == "boolean":
        return column.astype("boolean")
    if kind in ("date", "datetime", "datetime64"):
        utc, offsets = naive(pd.to_datetime(column, utc=True)), None
        if kind != "date" and any(getattr(cell, "tzinfo", None) for cell in column):
            offsets = offsets_in(column)
        return utc if offsets is None else with_offsets(utc, offsets)
    return column.map(unmistakable, na_action="ignore").astype("str")


def _are_long_ids(numbers: pd.Series) -> bool:
    """Whole numbers with more digits than a float holds, such as a database's DECIMAL(20,0)."""
    return bool((numbers.abs() >= 2**53).any() and (numbers.dropna() % 1 == 0).all())


def as_given(column: pd.Series) -> pd.Series:
    """A column that is only passed on. A workbook holds the id 7 as 7.0, but shows it as 7."""
    column = plain_dtype(column)
    if column.dtype not in (object, "category"):
        return as_text(column) if isinstance(column.dtype, pd.StringDtype) else column
    cells = column.astype(object).dropna()
    kind = pd.api.types.infer_dtype(cells)
    numeric = kind in ("integer", "floating", "mixed-integer-float")
    if numeric and (cells % 1 == 0).all() and cells.abs().max() < 2**63:
        return column.astype(object).astype("Int64")
    if kind in ("floating", "boolean", "date", "datetime"):
        return simple(column)
    return as_text(column)
