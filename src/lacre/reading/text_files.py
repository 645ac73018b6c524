"""Opening a file as text, and saying where that fails."""

import codecs
from pathlib import Path
from typing import IO

from lacre.reading.request import Request
from lacre.study.encodings import detect_encoding
from lacre.study.errors import StudyError

_BLOCK = 8 << 20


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
