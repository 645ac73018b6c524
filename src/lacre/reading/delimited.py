"""Delimited text, as people save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from lacre.columns.errors import StudyError
from lacre.reading.headers import filled
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.reading.text_layout import TextLayout, encoding_of, layout_of, undecodable

_BLOCK = 8 << 20


def read_delimited(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    encoding = encoding_of(path, request)
    try:
        layout = layout_of(path, encoding, request)
        # In a file of one column, an empty line is a row whose one cell is blank.
        blocks = _blocks(path, layout, gaps=request.for_new_rows and len(layout.names) == 1)
        for table in blocks if chunked else map(pa.concat_tables, [blocks]):
            decimal = None
            for name in layout.floats:
                with suppress(pa.ArrowInvalid):
                    blank = pc.is_in(table[name], pa.array(["", "NA"]))
                    numbers = pc.if_else(blank, None, table[name]).cast(pa.float64())
                    table, decimal = table.set_column(layout.names.index(name), name, numbers), "."
            rows = table.to_pandas(split_blocks=True, self_destruct=True)
            yield Piece(rows, layout.separator, decimal, True, layout.notes)
    except UnicodeError:
        raise undecodable(path, encoding) from None


def _blocks(path: Path, layout: TextLayout, gaps: bool) -> Iterator[pa.Table]:
    """The cells as text. Arrow reads for as long as the rows are regular, and Python the rest."""
    done, schema = 0, pa.schema(dict.fromkeys(layout.names, pa.large_string()))
    with pa.OSFile(str(path)) as file:
        if layout.regular:
            with suppress(pa.ArrowInvalid):
                for table in _regular_blocks(file.get_stream(0, layout.end), layout, gaps):
                    done += len(table)
                    yield table
                if done:
                    return
        text = io.TextIOWrapper(file.get_stream(0, layout.end), layout.encoding, newline="")
        lines = (line.replace("\0", "") for line in islice(text, layout.skip, None))
        rows = islice(_square_rows(lines, layout, gaps), done, None)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            done += len(chunk)
            yield pa.table(list(zip(*chunk, strict=True)), schema=schema)
    if not done:
        yield schema.empty_table()


def _regular_blocks(source: pa.NativeFile, layout: TextLayout, gaps: bool) -> Iterator[pa.Table]:
    names = [*layout.names, *(f" {n}" for n in range(layout.width))][: layout.width]
    encoding = layout.encoding.replace("utf_8", "utf8")
    # Arrow lets a quote that is not closed take the rows below it into its cell.
    swallowed = rf"[\r\n](?:[^\r\n]*{re.escape(layout.separator)}){{{min(layout.named - 1, 20)}}}"
    for batch in arrow_csv.open_csv(
        source,
        arrow_csv.ReadOptions(
            column_names=names, skip_rows=layout.skip, encoding=encoding, block_size=_BLOCK
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=not gaps
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ):
        for place, cells in enumerate(batch.columns):
            surplus, raw = place >= len(layout.names), cells.buffers()[2].to_pybytes()
            sign = r"\S" if surplus else swallowed if b"\n" in raw or b"\r" in raw else None
            if b"\0" in raw or (sign and pc.any(pc.match_substring_regex(cells, sign)).as_py()):
                raise pa.ArrowInvalid("irregular rows")
        blank = pa.repeat(pa.scalar("", pa.large_string()), len(batch))
        yield pa.table([*batch.columns, blank][: len(layout.names)], layout.names)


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
