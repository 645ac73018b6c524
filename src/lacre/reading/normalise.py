"""One spelling for numbers and dates, whichever the file used. A doubt is an error, not a guess."""

import decimal
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.dates import DateReadings, as_dates
from lacre.columns.names import Codes
from lacre.columns.numbers import CODE, Readings
from lacre.columns.text import NOT_AVAILABLE, as_text, cell_text, folded, is_date
from lacre.columns.types import Spelling, mostly
from lacre.columns.values import holds
from lacre.reading.request import Piece, Request
from lacre.study.errors import StudyError
from lacre.study.sections.data import Reading

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"


@dataclass(frozen=True)
class _Column:
    """A column of text that is mostly numbers, or mostly dates."""

    codes: np.ndarray
    text: pd.Series
    blank: np.ndarray
    readings: Readings | DateReadings
    real: np.ndarray

    @property
    def doubtful(self) -> pd.Series:
        return self.text[self.readings.ambiguous & self.real]


def respell(piece: Piece, request: Request, earlier: Spelling) -> tuple[pd.DataFrame, Spelling]:
    """The rows with numbers and dates typed where all cells are, and in plain text where not.

    Also returns what the file has shown of its spelling, here or in its `earlier` rows.
    """
    columns = {name: _simple(piece.rows[name]) for name in piece.rows}
    pending: dict[str, _Column] = {}
    for name, column in columns.items():
        if column.dtype == "str" and request.types(name):
            found = _examine(column, request, request.options.missing_in(name))
            if isinstance(found, _Column):
                pending[name] = found
            else:
                columns[name] = found
    marks = {mark for column in pending.values() for mark in column.readings.marks}
    marks |= {piece.decimal or "", earlier.decimal or "", earlier.date_order or ""}
    stated = _stated(request.options)
    shown = Spelling(
        stated.decimal or _only(marks & {".", ","}),
        stated.date_order or _only(marks & {"day", "month"}),
        stated.date_format,
    )
    for name, column in pending.items():
        mark = _mark(column, stated, shown, request.fallback, piece.separator)
        if mark is None and request.matters(name):
            raise StudyError(_doubt(name, column))
        if mark is not None:
            columns[name] = _rewritten(column, mark).set_axis(piece.rows.index)
    return pd.DataFrame(columns, copy=False), shown


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _stated(options: Reading) -> Spelling:
    other = {".": ",", ",": "."}.get(options.thousands or "")
    pattern = options.date_format or ""
    order = None
    if "%d" in pattern and "%m" in pattern:
        order = "day" if pattern.index("%d") < pattern.index("%m") else "month"
    return Spelling(options.decimal or other, order, options.date_format)


def _simple(column: pd.Series) -> pd.Series:
    """One of a few types that Parquet stores the same way each time."""
    if column.dtype == "category":
        column = column.astype(object)
    if column.dtype == object:
        column = _from_objects(column)
    if is_date(column):
        return as_dates(column)
    if column.dtype.kind == "b":
        return column.astype("boolean")
    if column.dtype.kind in "iu" and not column.hasnans and not (column >= 2**63).any():
        return column.astype("int64")
    if column.dtype.kind == "f" or (column.dtype.kind in "iu" and not (column.abs() > 2**53).any()):
        return column.astype("float64")
    return as_text(column)


def _from_objects(column: pd.Series) -> pd.Series:
    kind = pd.api.types.infer_dtype(column.dropna())
    if kind in ("floating", "mixed-integer-float", "decimal"):
        return column.astype("float64")
    if kind == "integer" and column.dropna().abs().max() < 2**63:
        return column.astype("Int64")
    if kind == "boolean":
        return column.astype("boolean")
    if kind in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True)
    return column.map(_unmistakable, na_action="ignore").astype("str")


def _unmistakable(value: object) -> str:
    """A true number among text must not look like text that could have a thousands mark."""
    text = cell_text(value)
    number = isinstance(value, float | decimal.Decimal)
    return f"{text}0" if number and len(text.partition(".")[2]) == 3 else text


def _examine(column: pd.Series, request: Request, missing: Codes) -> _Column | pd.Series:
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct, dtype="str")
    if len(text) and text.str.fullmatch(_WHOLE).all():
        return _spread(text.astype("int64[pyarrow]").astype("int64"), codes).set_axis(column.index)
    digits = text.str.contains(r"\d").to_numpy(dtype=bool)
    if not digits.any():
        return column
    cells = np.bincount(codes[codes >= 0], minlength=len(text))
    blank = np.zeros(len(text), dtype=bool)
    blank[~digits] = folded(text[~digits]).isin(NOT_AVAILABLE)
    real = ~blank & ~holds(text, missing) if missing else ~blank
    if not real.any():
        return column
    if not text[real].str.fullmatch(CODE).any():
        numbers = Readings.of(text)
        if mostly(numbers.readable[real], cells[real]):
            return _Column(codes, text, blank, numbers, real)
    dates = DateReadings.of(text, request.options.date_format)
    return (
        _Column(codes, text, blank, dates, real)
        if mostly(dates.readable[real], cells[real])
        else column
    )


def _mark(
    column: _Column, stated: Spelling, shown: Spelling, fallback: Spelling, separator: str | None
) -> str | None:
    """How to read the column: as the study says, as its own cells show, or as its file does."""
    numeric, own = isinstance(column.readings, Readings), column.readings.marks
    said, file, usual = (s.decimal if numeric else s.date_order for s in (stated, shown, fallback))
    if not len(column.doubtful):
        return "." if numeric else "day"
    if said or own:
        return said or _only(own)
    if file or usual or not numeric:
        return file or usual
    # Three decimals in every cell is an ordinary way to write measurements. Beside whole numbers,
    # or between semicolons, "1.234" is as likely to be a thousand and more.
    mixed = (
        column.text[column.real].str.fullmatch(r"-?[1-9]\d\d?\d?").sum() >= 1 < len(column.doubtful)
    )
    commas = column.doubtful.str.contains(",").any()
    return None if commas or mixed or separator == ";" else "."


def _doubt(name: str, column: _Column) -> str:
    example = column.doubtful.iloc[0]
    if isinstance(column.readings, Readings):
        return (
            f"column '{name}' holds '{example}', and nothing shows whether that mark is decimal or "
            """for thousands. Set data.decimal to "," or "." (or data.thousands)."""
        )
    return (
        f"column '{name}' holds '{example}', and nothing shows whether the day or the month comes "
        'first. Set data.date_format to "%d/%m/%Y" or "%m/%d/%Y".'
    )


def _rewritten(column: _Column, mark: str) -> pd.Series:
    values = pd.Series(column.readings.under(mark))
    if not (values.notna() | column.blank).all():
        values = values.map(cell_text, na_action="ignore").astype("str").fillna(column.text)
    elif values.dtype.kind == "f" and not column.text.str.contains(mark, regex=False).any():
        whole = (values % 1 == 0) & (values.abs() < 2**53)
        values = values.astype("int64") if whole.all() else values
    return _spread(values, column.codes)


def _spread(values: pd.Series, codes: np.ndarray) -> pd.Series:
    return pd.Series(values.array.take(codes, allow_fill=True), copy=False)
