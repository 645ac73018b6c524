"""Formats whose columns come with types: Parquet, Feather, Stata, SPSS, SAS and dBase."""

import re
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather as feather
import pyarrow.parquet as parquet

from lacre.columns.errors import StudyError
from lacre.columns.text import as_text
from lacre.columns.values import blank_out
from lacre.reading.headers import column_names
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.study.encodings import detect_encoding
from lacre.study.limits import UNPACKED_BYTES, check_unpacked, check_width

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "sas7bdat": "SAS", "xport": "SAS transport"}
# These programs store a time as a number. Its display format tells how many seconds one unit is,
# and from which day it counts; a duration counts from no day.
_SAS_DAYS = r"WEEKDAT[EX]|(MMDDYY|DDMMYY|YYMMDD)[BCDNPS]?|DATE|(IS|E|B)8601DA"
_SAS_SECONDS = r"DATETIME|DATEAMPM|MDYAMPM|DTDATE|(IS|E|B)8601D[TN]"
_SAS_TIMES: list[tuple[str, float, str | None]] = [
    (_SAS_DAYS, 86400, "1960-01-01"),
    (_SAS_SECONDS, 1, "1960-01-01"),
    (r"TIME|HHMM|TOD|TIMEAMPM|(IS|E|B)8601TM", 1, None),
]
_TIME_FORMATS: dict[str, list[tuple[str, float, str | None]]] = {
    "SPSS": [(r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", 1, "1582-10-14"), ("D?TIME", 1, None)],
    "Stata": [
        (r"%-?tcHH:MM(:SS)?", 0.001, None),
        (r"%-?t[cC].*", 0.001, "1960-01-01"),
        (r"%-?t?d.*", 86400, "1960-01-01"),
    ],
    "SAS": _SAS_TIMES,
    "SAS transport": _SAS_TIMES,
}


def read_parquet(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        # Spark and Hive write INT96, in which 9999-12-31 overflows as nanoseconds.
        file = parquet.ParquetFile(path, pre_buffer=not chunked, coerce_int96_timestamp_unit="us")
        check_width(file.metadata.num_columns)
        check_unpacked(file.metadata.num_rows * file.metadata.num_columns * 8, UNPACKED_BYTES)
        chunked = chunked and file.metadata.num_rows > 0
        for batch in file.iter_batches(CHUNK_ROWS) if chunked else [file.read()]:
            yield arrow_piece(batch)
    except (pa.ArrowInvalid, OSError) as error:
        raise StudyError(f"the file is not readable Parquet ({error}).") from None


def read_feather(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        table = feather.read_table(path)
    except (pa.ArrowInvalid, OSError) as error:
        raise StudyError(f"the file is not readable Feather ({error}).") from None
    check_width(table.num_columns)
    for batch in table.to_batches(CHUNK_ROWS) if chunked and len(table) else [table]:
        yield arrow_piece(batch)


def arrow_piece(batch: pa.Table | pa.RecordBatch) -> Piece:
    # As floats, long whole numbers beside a blank would lose their last digits.
    rows = batch.to_pandas(split_blocks=True, integer_object_nulls=_has_long_gaps(batch))
    return Piece(with_named_index(rows))


def _has_long_gaps(batch: pa.Table | pa.RecordBatch) -> bool:
    gapped = [c for c in batch.columns if pa.types.is_integer(c.type) and c.null_count]
    return any((pc.max(column).as_py() or 0) >= 2**53 for column in gapped)


def with_named_index(rows: pd.DataFrame) -> pd.DataFrame:
    """A named index is data; an unnamed one is only pandas' count of the rows."""
    named = [name for name in rows.index.names if name is not None and name not in rows]
    return (rows.reset_index(named) if named else rows).reset_index(drop=True)


def read_survey(kind: str, path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """`kind` is pyreadstat's name for the format."""
    import pyreadstat

    try:
        rows, about = getattr(pyreadstat, f"read_{kind}")(
            path, encoding=request.options.encoding, disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        about_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        hint = " Set data.encoding: latin1." if about_text else ""
        raise StudyError(
            f"the file is not readable as {_PROGRAMS[kind]} ({error}).{hint}"
        ) from None
    for name, shown in about.original_variable_types.items():
        for pattern, unit, origin in _TIME_FORMATS[_PROGRAMS[kind]]:
            if re.fullmatch(rf"(?:{pattern})[\d.]*", shown or "") and rows[name].dtype != "str":
                if not origin or request.kind_of(name) != "number":
                    numbers = blank_out(rows[name], request.options.missing_in(name))
                    rows[name] = _as_times(numbers, unit, origin)
                break
    described = about.column_names_to_labels
    yield Piece(
        rows,
        value_labels={
            name: {code: str(text) for code, text in labels.items()}
            for name, labels in about.variable_value_labels.items()
        },
        variable_labels={name: text for name, text in described.items() if text and text != name},
    )


def _as_times(numbers: pd.Series, unit: float, origin: str | None) -> pd.Series:
    """Dates, or durations such as "25:00:00". pyreadstat's own would start again at 24 hours."""
    seconds = numbers.astype("float64") * unit
    epoch = np.datetime64(origin or "0001-01-01", "us")
    first, last = (np.array(["0001", "10000"], "M8[us]") - epoch) / np.timedelta64(1, "s")
    possible = (seconds if origin else seconds.abs()).between(first, last, inclusive="left")
    micro = (seconds.where(possible) * 1e3).round() * 1e3
    if origin:
        times = pd.Series(epoch + micro.to_numpy().astype("m8[us]"), numbers.index)
    else:
        times = (micro / 1e6).map(_clock, na_action="ignore")
    if (beyond := seconds.notna() & ~possible).any():
        # As in a text file, such a cell is then counted among those that could not be read.
        return as_text(times).mask(beyond, "out of range: " + as_text(numbers))
    return times


def _clock(seconds: float) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    text = f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:06.3f}"
    return text.removesuffix(".000")


def read_dbase(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        table = _dbase(path, encoding=request.options.encoding or _dbase_encoding(path))
        names, records = column_names(table.field_names), iter(table)
        while chunk := list(islice(records, CHUNK_ROWS if chunked else None)):
            cells = [[value for _, value in record] for record in chunk]
            yield Piece(pd.DataFrame(cells, columns=names, dtype=object))
    except UnicodeDecodeError as error:
        raise StudyError(
            f"its text is not {error.encoding}. Set data.encoding: cp850 or latin-1."
        ) from None
    except StudyError:
        raise
    except (ValueError, struct.error) as error:
        raise StudyError(f"the file is not a readable dBase table ({error}).") from None


def _dbase(path: Path, **options: Any) -> Any:
    from dbfread import DBF

    return DBF(
        str(path), ignorecase=False, recfactory=None, ignore_missing_memofile=True, **options
    )


def _dbase_encoding(path: Path) -> str | None:
    """None if the file declares its own, which most do not."""
    table = _dbase(path, raw=True, encoding="latin-1")
    size = table.header.headerlen + table.header.numrecords * table.header.recordlen
    if path.stat().st_size < size:
        raise StudyError("the file is cut short, or is not a dBase table.")
    if table.header.language_driver:
        return None
    text = {field.name for field in table.fields if field.type == "C"}
    cells = (value for record in table for name, value in record if name in text)
    found = detect_encoding(b"\n".join(islice((c for c in cells if not c.isascii()), 10_000)))
    return found or "cp850"
