"""Every file format, as one reader each."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from lacre.columns.text import cell_text, fold
from lacre.reading.delimited import encoding_of, read_delimited
from lacre.reading.headers import check_width, column_names, find_header
from lacre.reading.request import Piece, Request
from lacre.study import limits
from lacre.study.errors import StudyError, did_you_mean, listing

CHUNK_ROWS = 50_000
Reader = Callable[[Path, Request, bool], Iterator[Piece]]


def check_unpacked(size: int, packed: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise StudyError(
            f"the file unpacks to over {limits.UNPACKED_BYTES // 10**9} GB, the limit."
        )
    if size > max(limits.PACKING_RATIO_FROM_BYTES, limits.PACKING_RATIO * packed):
        raise StudyError(
            f"the file unpacks to over {limits.PACKING_RATIO} times its size, the limit. If it "
            "really is a table, unpack it first."
        )


def _parquet(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        file = parquet.ParquetFile(path, pre_buffer=not chunked)
        check_width(file.metadata.num_columns)
        check_unpacked(
            file.metadata.num_rows * file.metadata.num_columns * 8, limits.UNPACKED_BYTES
        )
        chunked = chunked and file.metadata.num_rows > 0
        for batch in file.iter_batches(CHUNK_ROWS) if chunked else [file.read()]:
            yield Piece(with_named_index(batch.to_pandas(split_blocks=True)))
    except (pa.ArrowInvalid, OSError) as error:
        raise StudyError(f"the file is not readable Parquet ({error}).") from None


def with_named_index(rows: pd.DataFrame) -> pd.DataFrame:
    """A named index is data; an unnamed one is only pandas' count of the rows."""
    named = [name for name in rows.index.names if name is not None and name not in rows]
    return (rows.reset_index(named) if named else rows).reset_index(drop=True)


def _excel(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked(
                    sum(part.file_size for part in archive.infolist()), path.stat().st_size
                )
        book = CalamineWorkbook.from_path(path)
        cells = book.get_sheet_by_name(_sheet(book, request)).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise StudyError(f"the file is not a readable workbook ({error}).") from None
    header = (request.options.header_row or find_header(cells[:500], request) + 1) - 1
    if header >= len(cells):
        raise StudyError(f"data.header_row is {header + 1}, but the sheet has {len(cells)} rows.")
    names = column_names([cell_text(cell) for cell in cells[header]])
    rows = pd.DataFrame(cells[header + 1 :], columns=names, dtype=object)
    yield Piece(rows.mask(rows == ""))


def _sheet(book: Any, request: Request) -> str:
    names, wanted = book.sheet_names, request.options.sheet
    if wanted is not None:
        found = [name for name in names if fold(name) == fold(wanted)]
        found += names[wanted - 1 : wanted] if isinstance(wanted, int) else []
        if not found:
            raise StudyError(f"data.sheet '{wanted}' is not a sheet. {did_you_mean(wanted, names)}")
        return found[0]
    if len(names) == 1:
        return names[0]
    tops = {name: book.get_sheet_by_name(name).to_python(nrows=30) for name in names}
    used = [name for name in names if tops[name]] or names[:1]
    named = [n for n in used if any(request.expected & set(map(fold, row)) for row in tops[n])]
    if len(named or used) > 1:
        raise StudyError(
            f"the sheets {listing(named or used)} all hold data; name one in data.sheet."
        )
    return (named or used)[0]


def _json_lines(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    def records(lines: Iterator[str]) -> Iterator[dict[str, Any]]:
        for number, line in enumerate(lines, 1):
            if not (line := line.strip("\ufeff \t\r\n")):
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise StudyError(f"line {number} is not a JSON object; JSON Lines has one a line.")
            yield record

    # A key may be missing from any stretch of lines, so only the whole file shows the columns.
    with path.open(encoding=encoding_of(path, request)) as file:
        names = list(dict.fromkeys(key for record in records(file) for key in record))
        check_width(len(names))
        file.seek(0)
        stream = records(file)
        while chunk := list(islice(stream, CHUNK_ROWS if chunked else None)):
            yield Piece(pd.DataFrame(chunk, columns=names, dtype=object))


def _survey(function: str) -> Reader:
    def read(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
        import pyreadstat

        try:
            encoding = request.options.encoding
            rows, about = getattr(pyreadstat, function)(path, encoding=encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise StudyError(f"the file is not readable as Stata or SPSS ({error}).") from None
        for name, labels in about.variable_value_labels.items():
            values = rows[name].dropna().unique()
            # A label on one code of a count, such as 90 for "90 or more", makes no category of it.
            if sum(value in labels for value in values) * 2 >= len(values) or len(values) <= 12:
                texts = {value: labels.get(value, cell_text(value)) for value in values}
                rows[name] = rows[name].map(texts).astype("category")
            elif any(value in labels for value in values):
                words = {v: t for v, t in labels.items() if not re.search(r"\d", str(t))}
                rows[name] = rows[name].astype(object).replace(words)
        yield Piece(rows)

    return read


READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], _excel),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".dta": _survey("read_dta"),
    **dict.fromkeys([".sav", ".zsav"], _survey("read_sav")),
}
