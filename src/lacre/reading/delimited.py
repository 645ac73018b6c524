"""Delimited text, as people save it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from lacre.reading.headers import filled
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.reading.text_files import encoding_of, undecodable
from lacre.reading.text_layout import TextLayout, layout_of
from lacre.study.errors import StudyError

_BLOCK = 8 << 20


def read_delimited(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """Arrow reads regular files. What it refuses is read row by row, which names the fault."""
    encoding = encoding_of(path, request)
    try:
        layout, done = layout_of(path, encoding, request), 0
        # In a file of one column, an empty line is a row whose one cell is blank.
        gaps = request.for_new_rows and len(layout.names) == 1

        def piece(rows: pd.DataFrame, decimal: str | None = None) -> Piece:
            return Piece(rows, layout.separator, decimal, True, layout.notes)

        quick = [layout, replace(layout, floats=[])] if layout.floats else [layout]
        for attempt in quick if layout.regular else []:
            try:
                for rows in _skipping(_with_arrow(path, attempt, chunked, gaps), done):
                    done += len(rows)
                    yield piece(rows, "." if attempt.floats else None)
                return
            except pa.ArrowInvalid:
                continue
        yield from map(piece, _skipping(_row_by_row(path, layout, chunked, gaps), done))
    except UnicodeError:
        raise undecodable(path, encoding) from None


def _table_bytes(path: Path, layout: TextLayout) -> pa.NativeFile:
    return pa.OSFile(str(path)).get_stream(0, layout.end)


def _skipping(chunks: Iterator[pd.DataFrame], done: int) -> Iterator[pd.DataFrame]:
    for rows in chunks:
        if done < len(rows) or not done:
            yield rows.iloc[done:]
        done = max(done - len(rows), 0)


def _with_arrow(
    path: Path, layout: TextLayout, chunked: bool, gaps: bool
) -> Iterator[pd.DataFrame]:
    names = [*layout.names, *(f" {n}" for n in range(layout.width))][: layout.width]
    floats = set(layout.floats)
    options: dict[str, Any] = {
        "read_options": arrow_csv.ReadOptions(
            column_names=names,
            skip_rows=layout.skip,
            encoding=layout.encoding.replace("utf_8", "utf8"),
            block_size=_BLOCK if chunked else _BLOCK // 2,
        ),
        "parse_options": arrow_csv.ParseOptions(
            delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=not gaps
        ),
        "convert_options": arrow_csv.ConvertOptions(
            column_types={n: pa.float64() if n in floats else pa.large_string() for n in names},
            null_values=["", "NA"],
        ),
    }
    source = _table_bytes(path, layout)
    for batch in (
        arrow_csv.open_csv(source, **options)
        if chunked
        else [arrow_csv.read_csv(source, **options)]
    ):
        rows = batch.to_pandas(split_blocks=True, self_destruct=True)
        surplus, last = names[len(layout.names) :], str(rows.iloc[-1, -1]) if len(rows) else ""
        unclosed = "\n" in last and layout.separator in last
        if unclosed or any((rows[name].str.strip() != "").any() for name in surplus):
            raise pa.ArrowInvalid("irregular rows")
        yield rows.drop(columns=surplus)


def _row_by_row(
    path: Path, layout: TextLayout, chunked: bool, gaps: bool
) -> Iterator[pd.DataFrame]:
    with io.TextIOWrapper(_table_bytes(path, layout), layout.encoding, newline="") as file:
        rows = _square_rows(islice(file, layout.skip, None), layout, gaps)
        size = CHUNK_ROWS if chunked else None
        chunk = list(islice(rows, size))
        while True:
            yield pd.DataFrame(chunk, columns=layout.names, dtype="str")
            if not (chunk := list(islice(rows, size))):
                return


def _square_rows(lines: Iterator[str], layout: TextLayout, gaps: bool) -> Iterator[list[str]]:
    """Rows as wide as the header."""
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    width, named, line = len(layout.names), layout.named, layout.skip
    try:
        for row in reader:
            if filled(row) and (len(row) < named or filled(row[width:])):
                raise StudyError(
                    f"line {line + 1} has {len(row)} cells, but the header has {named}. Check its "
                    "quotes and separators; data.separator and data.header_row can say how to read "
                    f"the file. If the table ends above that line, set data.last_row: {line}."
                )
            line = layout.skip + reader.line_num
            if gaps or len(row) >= named:
                yield (row + [""] * width)[:width]
    except csv.Error as error:
        raise StudyError(
            f"line {line + 1} has a quote that is not closed properly ({error})."
        ) from None
