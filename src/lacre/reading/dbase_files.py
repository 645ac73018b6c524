"""dBase tables, as DATASUS and shapefiles have them."""

import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from lacre.reading.headers import column_names
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.study.encodings import detect_encoding
from lacre.study.errors import StudyError


def read_dbase(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        table = _opened(path, encoding=request.options.encoding or _encoding(path))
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


def _opened(path: Path, **options: Any) -> Any:
    from dbfread import DBF

    return DBF(
        str(path), ignorecase=False, recfactory=None, ignore_missing_memofile=True, **options
    )


def _encoding(path: Path) -> str | None:
    """None if the file declares its own, which most do not."""
    table = _opened(path, raw=True, encoding="latin-1")
    size = table.header.headerlen + table.header.numrecords * table.header.recordlen
    if path.stat().st_size < size:
        raise StudyError("the file is cut short, or is not a dBase table.")
    if table.header.language_driver:
        return None
    text = {field.name for field in table.fields if field.type == "C"}
    cells = (value for record in table for name, value in record if name in text)
    found = detect_encoding(b"\n".join(islice((c for c in cells if not c.isascii()), 10_000)))
    return found or "cp850"
