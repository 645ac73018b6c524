"""Delimited text, as people save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from lacre.columns.numbers import Readings
from lacre.columns.text import fold
from lacre.reading.headers import check_width, column_names, filled, find_header
from lacre.reading.request import Piece, Request
from lacre.study.errors import StudyError
from lacre.study.loading import ENCODINGS

_BLOCK = 8 << 20
_HEAD_ROWS = 500
_SEPARATORS = ",;\t|"
csv.field_size_limit(1 << 28)


@dataclass(frozen=True)
class _Layout:
    encoding: str
    separator: str
    skip: int
    """Lines up to and including the header."""
    names: list[str]
    width: int
    """Cells in a row, which a trailing separator makes more than the names."""
    floats: list[str]
    """Columns that the first rows prove to have a decimal point; Arrow parses these itself."""
    regular: bool


def encoding_of(path: Path, request: Request) -> str:
    if request.options.encoding:
        return request.options.encoding
    with path.open("rb") as file:
        sample = _telling_block(file)
    found = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS).best()
    if found is None:
        raise StudyError("the file is not UTF-8, UTF-16 or Windows-1252 text; set data.encoding.")
    return found.encoding


def _telling_block(file: IO[bytes]) -> bytes:
    """The first block that is not plain ASCII, so that a large file need not fit in memory."""
    while block := file.read(_BLOCK):
        if b"\0" in block:
            return block
        if not block.isascii():
            return block + file.readline()
    return b"plain"


def _open(path: Path, encoding: str) -> IO[str]:
    file = path.open(encoding=encoding, newline="")
    if file.read(1) != "\ufeff":
        file.seek(0)
    return file


def _layout(path: Path, request: Request) -> _Layout:
    encoding, options = encoding_of(path, request), request.options
    with _open(path, encoding) as file:
        lines = list(islice(file, _HEAD_ROWS + (options.header_row or 0)))
    skipped = (options.header_row or 1) - 1
    hint = re.fullmatch(r"sep=(.)\s*", lines[0]) if lines else None
    separator = options.separator or (hint[1] if hint else _separator(lines[skipped:], request))
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
    parsed = [(row, reader.line_num) for row in reader]
    rows = [row for row, _ in parsed]
    if options.header_row and not (rows and filled(rows[0])):
        raise StudyError(f"data.header_row is {options.header_row}, but that line is empty.")
    header = 0 if options.header_row else find_header(rows, request)
    names = column_names(rows[header])
    body = [row for row in rows[header + 1 :] if filled(row)]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    # Arrow would keep the quotes of a cell that has a space before it.
    regular = width >= filled(rows[header]) and not any(f'{separator} "' in line for line in lines)
    cells = pd.DataFrame(
        [row[: len(names)] for row in body if len(row) >= len(names)], columns=names
    )
    floats = [
        name
        for name in (names if len(names) <= 500 and options.decimal != "," else [])
        if options.thousands != "." and request.types(name) and _has_points(cells[name])
    ]
    return _Layout(encoding, separator, skipped + parsed[header][1], names, width, floats, regular)


def _has_points(cells: pd.Series) -> bool:
    text = cells.astype("str")
    plain = text.str.fullmatch(r"|NA|-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?").all()
    return bool(plain) and Readings.of(text).marks == {"."}


def _separator(lines: list[str], request: Request) -> str:
    """The one under which the header has an expected name, and most rows have one width."""

    def merit(separator: str) -> tuple[bool, bool, float, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator) if filled(row)]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        # A trailing separator may be on some of the rows only.
        count = sum(filled(row) <= width and len(row) >= width - 1 for row in rows)
        named = any(request.expected & set(map(fold, row)) for row in rows[:30])
        return (
            named,
            width > 1,
            round(count / max(len(rows), 1), 1),
            width if separator != "," else 1,
        )

    best = max(_SEPARATORS, key=merit)
    check_width(max((line.count(best) for line in lines[:1]), default=0))
    return best


def read_delimited(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """Arrow reads regular files. What it refuses is read row by row, which names the fault."""
    try:
        layout, done = _layout(path, request), 0
        quick = [layout, replace(layout, floats=[])] if layout.floats else [layout]
        for attempt in quick if layout.regular else []:
            try:
                for rows in _skipping(_with_arrow(path, attempt, chunked), done):
                    done += len(rows)
                    yield Piece(rows, layout.separator, "." if attempt.floats else None)
                return
            except pa.ArrowInvalid:
                continue
        for rows in _skipping(_row_by_row(path, layout, chunked), done):
            yield Piece(rows, layout.separator)
    except UnicodeError as error:
        raise StudyError(
            f"the file is not all in one encoding ({error}); check data.encoding."
        ) from None


def _skipping(chunks: Iterator[pd.DataFrame], done: int) -> Iterator[pd.DataFrame]:
    for rows in chunks:
        if done < len(rows) or not done:
            yield rows.iloc[done:]
        done = max(done - len(rows), 0)


def _with_arrow(path: Path, layout: _Layout, chunked: bool) -> Iterator[pd.DataFrame]:
    names = [*layout.names, *(f" {n}" for n in range(layout.width))][: layout.width]
    options: dict[str, Any] = {
        "read_options": arrow_csv.ReadOptions(
            column_names=names,
            skip_rows=layout.skip,
            encoding=layout.encoding.replace("utf_8", "utf8"),
            block_size=_BLOCK if chunked else _BLOCK // 2,
        ),
        "parse_options": arrow_csv.ParseOptions(
            delimiter=layout.separator, newlines_in_values=True
        ),
        "convert_options": arrow_csv.ConvertOptions(
            column_types={
                n: pa.float64() if n in layout.floats else pa.large_string() for n in names
            },
            null_values=["", "NA"],
        ),
    }
    for batch in (
        arrow_csv.open_csv(path, **options) if chunked else [arrow_csv.read_csv(path, **options)]
    ):
        rows = batch.to_pandas(split_blocks=True, self_destruct=True)
        surplus, last = names[len(layout.names) :], str(rows.iloc[-1, -1]) if len(rows) else ""
        unclosed = "\n" in last and layout.separator in last
        if unclosed or any((rows[name].str.strip() != "").any() for name in surplus):
            raise pa.ArrowInvalid("irregular rows")
        yield rows.drop(columns=surplus)


def _row_by_row(path: Path, layout: _Layout, chunked: bool) -> Iterator[pd.DataFrame]:
    with _open(path, layout.encoding) as file:
        rows = _square_rows(islice(file, layout.skip, None), layout)
        size = 50_000 if chunked else None
        chunk = list(islice(rows, size))
        while True:
            yield pd.DataFrame(chunk, columns=layout.names, dtype="str")
            if not (chunk := list(islice(rows, size))):
                return


def _square_rows(lines: Iterator[str], layout: _Layout) -> Iterator[list[str]]:
    """Rows as wide as the header. Only notes under the table may be shorter."""
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    width, line, note = len(layout.names), layout.skip, None
    named = width - bool(re.fullmatch(r"unnamed_\d+", layout.names[-1]))
    try:
        for row in reader:
            fault = (
                StudyError(
                    f"line {line + 1} has {len(row)} cells, but the header has {named}. Check its quotes "
                    "and separators; data.separator and data.header_row can say how to read the file."
                )
                if len(row) < named or filled(row[width:])
                else None
            )
            line = layout.skip + reader.line_num
            if fault and len(row) == 1 and re.search(r"[^\W\d]\S*\s+\S", row[0]):
                note = note or fault
            elif filled(row) and (fault or note):
                raise note or fault  # type: ignore[misc]
            elif row:
                yield (row + [""] * width)[:width]
    except csv.Error as error:
        raise StudyError(
            f"line {line + 1} has a quote that is not closed properly ({error})."
        ) from None
