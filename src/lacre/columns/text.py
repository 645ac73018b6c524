"""Cells as text, and the folding under which two spellings of a name are one."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacre.columns.names import fold as fold
from lacre.columns.names import match_names as match_names

# Missing among numbers and dates; among categories they are values (NA is Namibia).
NOT_AVAILABLE = ["na", "n/a", "nan", "nat", "null", "none", "#n/a", "#n/d", "<na>", "."]
# Text that a spreadsheet would run, unless it is merely a signed number or a dash.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
SIGNED_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$|^-$"


def folded(text: pd.Series) -> pd.Series:
    cells = pc.utf8_lower(pc.utf8_normalize(arrow(text), "NFC"))
    cells = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, r"[\s\x{a0}]+", " "))
    return pd.Series(cells, index=text.index, dtype="str")


def arrow(text: pd.Series) -> pa.Array:
    cells = pa.array(text, pa.large_string(), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def cell_text(value: object) -> str:
    """One spelling for a value, whichever type a reader gave it: 3.0 is "3"."""
    if isinstance(value, float | np.floating):
        number = float(value)
        return str(int(number)) if abs(number) < 1e18 and number.is_integer() else repr(number)
    if hasattr(value, "isoformat"):
        return value.isoformat().removesuffix("T00:00:00").replace("T", " ")
    return str(value).strip()


def by_value(column: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Convert each distinct value once. Blank cells stay blank."""
    codes, values = pd.factorize(column)
    converted = convert(pd.Series(np.asarray(values) if column.dtype == "category" else values))
    return pd.Series(converted.array.take(codes, allow_fill=True), index=column.index)


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, in which an empty cell is blank."""
    if isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str").str.strip()
    elif column.dtype == object:
        # Not by distinct value, to which 1 and True are one.
        text = column.map(cell_text, na_action="ignore").astype("str")
    else:
        text = by_value(column, lambda values: values.map(cell_text).astype("str")).astype("str")
    return text.mask(text == "")


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_date(column: pd.Series) -> bool:
    return column.dtype.kind == "M"
