"""JSON: an array of records, or one record a line."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from lacre.columns.errors import StudyError
from lacre.reading.headers import chosen_table
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.reading.text_layout import encoding_of, open_text, undecodable
from lacre.study.limits import check_width

JsonRecord = dict[str, Any]


def read_json_lines(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    encoding = encoding_of(path, request)
    try:
        # A key may be missing from any stretch of lines, so only the whole file shows the columns.
        with open_text(path, encoding) as file:
            names = _names(_one_a_line(file))
            file.seek(0)
            yield from _pieces(_one_a_line(file), names, chunked)
    except UnicodeDecodeError:
        raise undecodable(path, encoding) from None


def read_json(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    encoding = encoding_of(path, request)
    try:
        with open_text(path, encoding) as file:
            content = json.load(file)
    except UnicodeDecodeError:
        raise undecodable(path, encoding) from None
    except ValueError as error:
        if getattr(error, "msg", "") != "Extra data":
            raise StudyError(f"the file is not valid JSON ({error}).") from None
        yield from read_json_lines(path, request, chunked)
        return
    records = _records_in(content, request)
    yield from _pieces(iter(records), _names(records), chunked)


def _records_in(content: Any, request: Request) -> list[JsonRecord]:
    """Web services wrap their records, as in {"dados": [...], "links": [...]}."""
    if isinstance(content, dict):
        if tables := {key: value for key, value in content.items() if _are_records(value)}:
            columns = {key: list(records[0]) for key, records in tables.items()}
            return list(tables[chosen_table(columns, request)])
        if not any(isinstance(value, dict | list) for value in content.values()):
            return [content]
    if content != [] and not _are_records(content):
        raise StudyError(
            'the file holds no array of records, such as [{"age": 36}, {"age": 41}]. From pandas, '
            'write it with to_json(orient="records").'
        )
    return list(content)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _one_a_line(lines: Iterable[str]) -> Iterator[JsonRecord]:
    for number, line in enumerate(lines, 1):
        if not (line := line.strip("\ufeff \t\r\n")):
            continue
        try:
            record = json.loads(line)
        except RecursionError:
            raise StudyError(f"line {number} is nested too deeply to be a row.") from None
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise StudyError(f"line {number} is not a JSON object; JSON Lines has one a line.")
        yield record


def _names(records: Iterable[JsonRecord]) -> list[str]:
    names = list(dict.fromkeys(key for record in records for key in record))
    check_width(len(names))
    return names


def _pieces(records: Iterator[JsonRecord], names: list[str], chunked: bool) -> Iterator[Piece]:
    while chunk := list(islice(records, CHUNK_ROWS if chunked else None)):
        yield Piece(pd.DataFrame(chunk, columns=names, dtype=object))
