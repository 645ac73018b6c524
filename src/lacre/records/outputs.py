"""Predictions as CSV, Parquet or Excel: all of the file, or none of it."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.feather as feather
import pyarrow.parquet as parquet

from lacre.columns.errors import StudyError, listing
from lacre.columns.text import FORMULA, SIGNED_NUMBER, as_text, is_date
from lacre.records.run_folder import to_arrow
from lacre.records.storage import StoragePath

_EXCEL_ROWS = 1_048_576
_EXCEL_DIGITS = 15


def write_rows(place: StoragePath, chunks: Iterable[pd.DataFrame]) -> None:
    suffix = Path(place.path).suffix.lower()
    if suffix not in _WRITERS:
        raise StudyError(f"'{place}' must end in one of {listing(_WRITERS)}.")
    try:
        with place.writing() as draft:
            _WRITERS[suffix](draft, iter(chunks))
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise StudyError(f"'{place}' cannot be written: {error.strerror}.") from None


def _inert(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = pc.match_substring_regex(cells, FORMULA)
    number = pc.match_substring_regex(cells, SIGNED_NUMBER)
    marked = pc.replace_substring_regex(cells, r"(?s)^(.)", r"'\1")
    return pc.if_else(pc.and_not(formula, number), marked, cells)


def _with_times(rows: pd.DataFrame) -> set[str]:
    """The date columns that have a time of day in some row. Midnight is written in full there."""
    dates = (cells.dropna() for _, cells in rows.items() if is_date(cells))
    return {str(cells.name) for cells in dates if (cells != cells.dt.normalize()).any()}


def _csv(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    timed: set[str] = set()
    with path.open("wb") as file:
        for number, rows in enumerate(chunks):
            timed |= _with_times(rows)
            plain = [n for n in rows if is_date(rows[n]) or rows[n].dtype.kind == "b"]
            texts = {name: as_text(rows[name]) for name in plain}
            for name in timed & set(texts):
                texts[name] = texts[name].str.replace(r"^([\d-]+)$", r"\1 00:00:00", regex=True)
            table = to_arrow(rows.assign(**texts))
            columns = [_inert(c) if pa.types.is_large_string(c.type) else c for c in table.columns]
            names = _inert(pa.array(table.column_names)).to_pylist()
            options = arrow_csv.WriteOptions(include_header=not number)
            arrow_csv.write_csv(pa.table(columns, names), file, options)


def _parquet(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    """Write Parquet. The parts are gathered first, as an id may be numbers in one and text in another."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        parts, kinds = [], defaultdict(set)
        for number, table in enumerate(map(to_arrow, chunks)):
            parts.append(f"{folder}/{number}")
            feather.write_feather(table, parts[-1], "uncompressed")
            for field in table.schema:
                kinds[field.name].add(field.type)
        schema = pa.schema({name: _common(found) for name, found in kinds.items()})
        with parquet.ParquetWriter(path, schema) as writer:
            for table in map(feather.read_table, parts):
                writer.write_table(table.cast(schema))


def _common(kinds: set[pa.DataType]) -> pa.DataType:
    kinds = kinds - {pa.null()}
    return next(iter(kinds)) if len(kinds) == 1 else pa.large_string()


def _exact(value: object) -> object:
    """Excel keeps 15 digits of a number and no time zone, so what would lose by it goes as text."""
    if isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) > _EXCEL_DIGITS:
        return str(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.isoformat()
    return value if isinstance(value, str | int | float | Decimal | date | None) else str(value)


def _excel(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    import xlsxwriter

    literal = dict.fromkeys(["strings_to_formulas", "strings_to_urls"], False)
    options = {
        **literal,
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet, line = book.add_worksheet("predictions"), 0
        # Even with formulas off, XlsxWriter takes "{=...}" for one.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        in_full, timed = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}), set()
        for rows in chunks:
            timed |= _with_times(rows)
            formats = [in_full if name in timed else None for name in rows]
            if line + len(rows) >= _EXCEL_ROWS:
                raise StudyError(
                    f"an Excel sheet holds {_EXCEL_ROWS:,} rows; write CSV or Parquet."
                )
            if not line:
                sheet.write_row(0, 0, list(rows))
            for values in rows.astype(object).where(rows.notna(), None).itertuples(index=False):
                line += 1
                for place, value in enumerate(values):
                    sheet.write(line, place, _exact(value), formats[place])


_WRITERS: dict[str, Callable[[Path, Iterator[pd.DataFrame]], None]] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".xlsx": _excel,
}
