"""Cells as text, whatever type a reader or a program gave them."""

import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacre.columns.names import fold as fold
from lacre.columns.names import match_names as match_names

# Missing among numbers and dates; among categories they are values (NA is Namibia).
NOT_AVAILABLE = ["na", "n/a", "nan", "nat", "null", "none", "#n/a", "#n/d", "<na>", "."]
# Other ways to say so. Row fingerprints rest on the list above, which therefore cannot grow.
_UNKNOWN = (
    "[.?:*…\N{EN DASH}\N{EM DASH}-]+"
    r"|: ?[a-z]{1,3}|\.[a-z]|[-+]?inf|#[a-zú/0]+[!?]|#nulo#?|#ne#?"
    r"|[ns][./] ?[adir]\.?|n[dr]|missing|unknown|not (?:available|applicable|known)|no data"
    r"|ignorad[oa]|desconhecid[oa]|não (?:informad[oa]|disponível|se aplica)"
    r"|sem (?:dados?|informação)|sin datos?"
)
# Text that a spreadsheet would run, unless it is merely a signed number or a dash.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
SIGNED_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$|^-$"
_TRUTHS = {"true": 1.0, "false": 0.0, "verdadeiro": 1.0, "falso": 0.0}
_THREE_DECIMALS = re.compile(r"\.\d{3}(?!\d)")
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def folded(text: pd.Series) -> pd.Series:
    cells = pc.utf8_lower(pc.utf8_normalize(arrow(text), "NFC"))
    cells = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, r"[\s\x{a0}]+", " "))
    return pd.Series(cells, index=text.index, dtype="str")


def say_unknown(text: pd.Series) -> np.ndarray:
    """True for the words and signs that, among numbers or dates, stand for a missing value."""
    words = folded(text)
    return (words.isin(NOT_AVAILABLE) | words.str.fullmatch(_UNKNOWN)).to_numpy(dtype=bool)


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


def unmistakable(value: object) -> str:
    """A cell as text, in which a true 1.234 does not look like a thousand and more."""
    text = cell_text(value)
    number = isinstance(value, float | np.floating | Decimal)
    return _THREE_DECIMALS.sub(r"\g<0>0", text) if number else text


def as_unmistakable_text(column: pd.Series) -> pd.Series:
    """Like `as_text`, for cells that are about to be read as numbers."""
    if isinstance(column.dtype, pd.StringDtype):
        return as_text(column)
    if column.dtype == object:
        return as_text(column.map(unmistakable, na_action="ignore").astype("str"))
    return as_text(by_value(column, lambda values: values.map(unmistakable).astype("str")))


def truths(text: pd.Series) -> pd.Series:
    """1 for the words that mean true, 0 for those that mean false, and NaN for the rest."""
    return folded(text).map(_TRUTHS).astype("float64")


def plain_dtype(column: pd.Series) -> pd.Series:
    """A column that pandas holds in one of Arrow's types, in pandas' own."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    plain = pa.array(column).to_pandas(types_mapper=_NULLABLE.get)
    return plain.set_axis(column.index).rename(column.name)


def by_value(column: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Convert each distinct value once. Blank cells stay blank."""
    codes, values = pd.factorize(column)
    converted = convert(pd.Series(np.asarray(values) if column.dtype == "category" else values))
    return pd.Series(converted.array.take(codes, allow_fill=True), index=column.index)


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, in which an empty cell is blank."""
    column = plain_dtype(column)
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
