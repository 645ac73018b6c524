"""R's .rds and .RData files. They are parsed as data: no R code runs."""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.reading.headers import chosen_table
from lacre.reading.request import Piece, Request
from lacre.study.limits import unpacked_blocks

Attributes = Mapping[str, Any]
_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


@dataclass(frozen=True)
class _HavenColumn:
    """What the haven package makes of a column of an SPSS or Stata file."""

    values: Any
    labels: dict[object, str]
    description: str


@dataclass(frozen=True)
class _PeriodColumn:
    """Months, quarters or weeks of the packages tsibble and zoo, which R holds as numbers."""

    numbers: np.ndarray
    starts: Any


def read_r(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    content = _content(path, request)
    saved = content if isinstance(content, dict) else {"": content}
    frames = {str(name): each for name, each in saved.items() if isinstance(each, Piece)}
    if not frames:
        raise StudyError("the file holds no data frame. In R, save as.data.frame(x) instead.")
    columns = {name: list(piece.rows) for name, piece in frames.items()}
    yield frames[""] if "" in frames else frames[chosen_table(columns, request)]


def _content(path: Path, request: Request) -> Any:
    import rdata

    constructors: dict[Any, Any] = {
        "data.frame": partial(_data_frame, request),
        "factor": _factor,
        "Date": lambda days, _: pd.to_datetime(_finite(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_finite(seconds), unit="s"),
        **dict.fromkeys(["yearmonth", "yearquarter", "yearweek"], _tsibble_periods),
        **dict.fromkeys(["yearmon", "yearqtr"], _zoo_periods),
        "difftime": _difftime,
        "integer64": _integer64,
        "haven_labelled": _haven_column,
    }
    with path.open("rb") as file:
        opener = _PACKERS.get(file.read(2), open)
    try:
        with opener(path, "rb") as stream, warnings.catch_warnings():
            # It warns of each class that it passes over, such as a tibble's on the way to data.frame.
            warnings.simplefilter("ignore", UserWarning)
            parsed = rdata.parser.parse_data(b"".join(unpacked_blocks(stream, path.stat().st_size)))
            encoding = request.options.encoding or parsed.extra.encoding or "utf-8"
            return rdata.conversion.convert(parsed, constructors, default_encoding=encoding)
    except StudyError:
        raise
    except Exception as error:  # the library has no error of its own for a damaged file
        raise StudyError(f"the file is not readable as R data ({error}).") from None


def _finite(values: Any) -> np.ndarray:
    numbers = np.ma.filled(np.ma.asarray(np.asanyarray(values)).astype(float), np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    levels = np.array([None, *_decoded(attributes["levels"])], dtype=object)
    return pd.Categorical(levels[np.ma.filled(np.asanyarray(codes), 0)])


def _tsibble_periods(days: Any, attributes: Attributes) -> _PeriodColumn:
    return _PeriodColumn(_finite(days), pd.to_datetime(_finite(days), unit="D"))


def _zoo_periods(years: Any, attributes: Attributes) -> _PeriodColumn:
    months = np.round((_finite(years) - 1970) * 12).astype("datetime64[M]")
    return _PeriodColumn(_finite(years), months.astype("datetime64[us]"))


def _difftime(values: Any, attributes: Attributes) -> pd.TimedeltaIndex:
    return pd.to_timedelta(_finite(values) * _SECONDS[attributes["units"][0]], unit="s")


def _integer64(values: Any, attributes: Attributes) -> Any:
    """The bit64 package keeps whole numbers in the bytes of floats."""
    whole = np.asarray(values, dtype=np.float64).view(np.int64)
    return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)


def _haven_column(values: Any, attributes: Attributes) -> _HavenColumn:
    codes: Any = attributes.get("labels")
    # Only numeric codes come with their names.
    named = codes.to_series().items() if hasattr(codes, "to_series") else []
    labels: dict[object, str] = {float(code): str(text) for text, code in named}
    column = _column(values)
    if labels:
        low, high = attributes.get("na_range", (np.inf, -np.inf))
        declared = column.isin(attributes.get("na_values", [])) | column.between(low, high)
        column = column.astype("float64").mask(declared.to_numpy(dtype=bool, na_value=False))
    return _HavenColumn(column, labels, str(attributes.get("label", [""])[0]))


def _data_frame(request: Request, columns: Any, attributes: Attributes) -> Piece | None:
    if not isinstance(columns, dict):
        return None
    haven = {str(name): each for name, each in columns.items() if isinstance(each, _HavenColumn)}
    cells = {
        str(name): _column(_values(each, request.kind_of(str(name)) == "number"))
        for name, each in columns.items()
    }
    row_names = np.asanyarray(attributes["row.names"])
    if row_names.dtype.kind in "UO":
        cells = {"": _column(row_names), **cells}
    # A column may itself be a table or a model, which no cell can hold.
    length = max(map(len, cells.values()), default=0)
    return Piece(
        pd.DataFrame({name: each for name, each in cells.items() if len(each) == length}),
        value_labels={name: each.labels for name, each in haven.items() if each.labels},
        variable_labels={
            name: each.description for name, each in haven.items() if each.description
        },
    )


def _values(column: Any, as_numbers: bool) -> Any:
    """Periods are dates, except to a model that has learned the column as numbers."""
    if isinstance(column, _PeriodColumn):
        return column.numbers if as_numbers else pd.Series(column.starts)
    return column.values if isinstance(column, _HavenColumn) else column


def _column(values: Any) -> pd.Series:
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    if not hasattr(values, "dtype") or len(values) != np.size(values):
        return pd.Series(dtype=object)
    cells = np.asanyarray(values).ravel()
    if cells.dtype.kind in "USO":
        return pd.Series(_decoded(cells), dtype="str")
    nullable = {"b": "boolean", "i": "Int64"}.get(cells.dtype.kind)
    plain = pd.Series(np.ma.getdata(cells).astype(cells.dtype.newbyteorder("=")), dtype=nullable)
    return plain.mask(np.ma.getmaskarray(cells))


def _decoded(cells: Any) -> list[str | None]:
    """The library leaves as bytes what it could not decode."""
    texts = list(np.asarray(cells).tolist())
    if any(isinstance(text, bytes) for text in texts):
        raise StudyError("its text is not UTF-8. Set data.encoding: cp1252 if it is from Windows.")
    return texts
