"""Predictions as CSV, Parquet or Excel: all of the file, or none of it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from lacre.columns.text import FORMULA, SIGNED_NUMBER, as_text, is_date
from lacre.records.run_folder import to_arrow
from lacre.records.storage import StoragePath
from lacre.study.errors import StudyError, listing

_EXCEL_ROWS = 1_048_576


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
    """An apostrophe before text that a spreadsheet would run. A signed number is left alone."""
    formula = pc.match_substring_regex(cells, FORMULA)
    number = pc.match_substring_regex(cells, SIGNED_NUMBER)
    marked = pc.replace_substring_regex(cells, r"(?s)^(.)", r"'\1")
    return pc.if_else(pc.and_not(formula, number), marked, cells)


def _csv(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    with path.open("wb") as file:
        for number, rows in enumerate(chunks):
            plain = [n for n in rows if is_date(rows[n]) or rows[n].dtype.kind == "b"]
            table = to_arrow(rows.assign(**{name: as_text(rows[name]) for name in plain}))
            columns = [_inert(c) if pa.types.is_large_string(c.type) else c for c in table.columns]
            names = _inert(pa.array(table.column_names)).to_pylist()
            options = arrow_csv.WriteOptions(include_header=not number)
            arrow_csv.write_csv(pa.table(columns, names), file, options)


def _parquet(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    first = to_arrow(next(chunks))
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in map(to_arrow, chunks):
            try:
                writer.write_table(table.select(first.column_names).cast(first.schema))
            except (pa.ArrowInvalid, KeyError) as error:
                raise StudyError(
                    f"an id column changes midway ({error}); write CSV instead."
                ) from None


def _excel(path: Path, chunks: Iterator[pd.DataFrame]) -> None:
    import xlsxwriter

    literal = dict.fromkeys(["strings_to_formulas", "strings_to_urls"], False)
    options = {**literal, "constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as book:
        sheet, line = book.add_worksheet("predictions"), 0
        # Even with formulas off, XlsxWriter takes "{=...}" for one.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for rows in chunks:
            if line + len(rows) >= _EXCEL_ROWS:
                raise StudyError(
                    f"an Excel sheet holds {_EXCEL_ROWS:,} rows; write CSV or Parquet."
                )
            if not line:
                sheet.write_row(0, 0, list(rows))
            for values in rows.astype(object).where(rows.notna(), None).itertuples(index=False):
                line += 1
                sheet.write_row(line, 0, values)


_WRITERS: dict[str, Callable[[Path, Iterator[pd.DataFrame]], None]] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".xlsx": _excel,
}
