"""How a text file is laid out: its encoding, its separator, its header, and where its table ends."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import IO

from lacre.columns.errors import StudyError
from lacre.columns.names import fold
from lacre.reading.headers import UNNAMED, column_names, filled, find_header
from lacre.reading.notes import Shape, as_lines, table_end
from lacre.reading.request import Request
from lacre.study.encodings import detect_encoding
from lacre.study.limits import check_width

_PLAIN_NUMBER = re.compile(r"|NA|-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}([eE].*)?")
_BLOCK = 8 << 20
_HEAD_ROWS = 500
_TAIL_BYTES = 1 << 17
_SEPARATORS = ",;\t|"
csv.field_size_limit(1 << 28)


@dataclass(frozen=True)
class TextLayout:
    encoding: str
    separator: str
    skip: int
    """Lines up to and including the header."""
    end: int
    """Bytes up to the end of the table."""
    notes: list[str]
    names: list[str]
    width: int
    """Cells in a row, which a trailing separator makes more than the names."""
    floats: list[str]
    """Columns that the first rows prove to have a decimal point."""
    regular: bool

    @property
    def named(self) -> int:
        """Cells that a row must have."""
        return _named(self.names)


def _named(names: list[str]) -> int:
    return len(names) - bool(re.fullmatch(rf"{UNNAMED}\d+", names[-1]))


def layout_of(path: Path, encoding: str, request: Request) -> TextLayout:
    options = request.options
    skipped = (options.header_row or 1) - 1
    with open_text(path, encoding) as file:
        lines = list(islice(file, min(_HEAD_ROWS + skipped, request.last_row or 10**18)))
    hint = re.fullmatch(r"sep=(.)\s*", lines[0]) if lines else None
    separator = options.separator or (hint[1] if hint else _separator(lines[skipped:], request))
    rows, ends = _parsed(lines[skipped:], separator)
    if options.header_row and not (rows and filled(rows[0])):
        raise StudyError(f"data.header_row is {options.header_row}, but that line is empty.")
    header = 0 if options.header_row else find_header(rows, request)
    skip, body = skipped + ends[header], [row for row in rows[header + 1 :] if filled(row)]
    row_names = _has_row_names(rows[header], body, separator, lines[skip - 1])
    names = column_names([""] * row_names + rows[header])

    shape = Shape.of(body, _named(names))
    if request.last_row:
        end, below = _cut_at(path, encoding, request.last_row)
    else:
        end, below = _cut_above_notes(path, encoding, separator, skip, shape)
    widths = Counter(len(row) for row in body if len(row) >= shape.width)
    width = widths.most_common(1)[0][0] if widths else len(names)
    # Arrow would keep the quotes of a cell that has a space before it.
    regular = separator.isascii() and not any(f'{separator} "' in line for line in lines)
    columns = zip(*(row for row in body if len(row) >= len(names)), strict=False)
    floats = [
        name
        for name, cells in zip(names, columns, strict=False)
        if options.decimal != "," and options.thousands != "."
        if not request.keeps_text(name) and _has_points(cells)
    ]
    notes = as_lines(_parsed(below, separator)[0])
    return TextLayout(encoding, separator, skip, end, notes, names, width, floats, regular)


def _parsed(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and how many lines there are up to the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    parsed = [(row, reader.line_num) for row in reader]
    return [row for row, _ in parsed], [end for _, end in parsed]


def _has_points(cells: Sequence[str]) -> bool:
    """Whether all are plain numbers, and the point of at least one can only be a decimal one."""
    certain = ("." in cell and not _MAY_BE_THOUSANDS.fullmatch(cell) for cell in cells)
    return all(map(_PLAIN_NUMBER.fullmatch, cells)) and any(certain)


def _has_row_names(header: list[str], body: list[list[str]], separator: str, line: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no name of its own."""
    return (
        bool(body)
        and all(len(row) == len(header) + 1 for row in body)
        and any(row[-1].strip() for row in body)
        and len({row[0] for row in body}) == len(body)
        # Between commas, one cell too many is as likely to be an unquoted decimal comma.
        and (separator != "," or line.startswith('"'))
    )


def _separator(lines: list[str], request: Request) -> str:
    """The one under which the header has an expected name, and most rows have one width."""

    def merit(separator: str) -> tuple[bool, bool, float, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator) if filled(row)]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        # A trailing separator may be on some of the rows only.
        count = sum(filled(row) <= width and len(row) >= width - 1 for row in rows)
        named = any(request.expected & set(map(fold, row)) for row in rows[:30])
        share = round(count / max(len(rows), 1), 1)
        return named, width > 1, share, width if separator != "," else 1

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    first = lines[0].strip() if lines else ""
    # Spaces are write.table's default, but they are in most ordinary text too.
    if re.fullmatch(r'"[^"]*"(?: "[^"]*")+', first):
        best = " "
    elif merits[best][:2] == (False, False) and (spaced := merit(" "))[1:3] == (True, 1.0):
        numbers = all(re.fullmatch(r"[-+\d.eE\s]*", line) for line in lines[1:])
        best = " " if spaced[0] or (numbers and len(first.split()) > 1) else best
    check_width(first.count(best))
    return best


def _size(lines: list[str], encoding: str) -> int:
    """In bytes, without any mark that the encoding puts at the start of a file."""
    return len("".join(lines).encode(encoding, "replace")) - len("".encode(encoding))


def _cut_at(path: Path, encoding: str, last_row: int) -> tuple[int, list[str]]:
    with open_text(path, encoding) as file:
        below = list(islice(file, last_row, None))
    return path.stat().st_size - _size(below, encoding), below


def _cut_above_notes(
    path: Path, encoding: str, separator: str, skip: int, shape: Shape
) -> tuple[int, list[str]]:
    lines = _last_lines(path, encoding, skip)
    rows, ends = _parsed(lines, separator)
    # The end of a file from DOS, which is no note.
    kept = table_end(rows, shape) if lines[-1:] != ["\x1a"] else table_end(rows[:-1], shape)
    below = lines[ends[kept - 1] if kept else 0 :]
    return path.stat().st_size - _size(below, encoding), below


def _last_lines(path: Path, encoding: str, skip: int) -> list[str]:
    """The file's last lines below the header, from one that starts a row."""
    start = (path.stat().st_size - _TAIL_BYTES) // 4 * 4
    if start < _TAIL_BYTES:
        with open_text(path, encoding) as file:
            return list(islice(file, skip, None))
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    with path.open("rb") as raw:
        decoder.decode(raw.read(4))  # UTF-16 says its byte order there
        raw.seek(start)
        lines = list(io.StringIO(decoder.decode(raw.read(), True), newline=""))[1:]
    # A line inside a quoted cell has an odd number of quotes from there to the end.
    quotes = list(accumulate(line.count('"') for line in reversed(lines)))[::-1]
    return lines[next((n for n, count in enumerate(quotes) if count % 2 == 0), len(lines)) :]


def encoding_of(path: Path, request: Request) -> str:
    if request.options.encoding:
        return request.options.encoding
    with path.open("rb") as file:
        sample = _telling_block(file)
    found = detect_encoding(sample)
    # Exports of fixed width pad some cells with NUL, but in UTF-16 every other byte is one.
    if found != "utf_16" and sample.count(0) > (len(sample) // 3 if found else 0):
        raise StudyError(
            "the file is not text. If it has another format than its name says, set data.format; "
            "if it is UTF-16 without the usual mark, set data.encoding: utf-16-le."
        )
    if found is None:
        raise undecodable(path, "cp1252")
    return found


def _telling_block(file: IO[bytes]) -> bytes:
    """The first block that is not plain ASCII, so that a large file need not fit in memory."""
    while block := file.read(_BLOCK):
        if b"\0" in block:
            return block
        if not block.isascii():
            return block + file.readline()
    return b"plain"


def open_text(path: Path, encoding: str) -> IO[str]:
    file = path.open(encoding=encoding, newline="")
    if file.read(1) != "\ufeff":
        file.seek(0)
    return file


def undecodable(path: Path, encoding: str) -> StudyError:
    """The error for a file that is not all in `encoding`, with the first line that is not."""
    with path.open(encoding=encoding, errors="replace") as file:
        lines = (number for number, line in enumerate(file, 1) if "\ufffd" in line)
        where = f"line {next(lines, 1)}"
    if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        return StudyError(f"{where} is not {encoding} text; check data.encoding.")
    known = {"utf-8": "UTF-8", "cp1252": "Windows-1252"}.get(codecs.lookup(encoding).name, encoding)
    return StudyError(
        f"{where} has a byte that is no character in {known}. Correct that line, or set "
        "data.encoding: latin-1, which accepts every byte (or cp850, for a file from DOS)."
    )
