"""Excel and OpenDocument workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.spelling import Percent
from lacre.columns.text import cell_text, fold
from lacre.reading.headers import UNNAMED, column_names, find_header
from lacre.reading.notes import Shape, as_lines, table_end
from lacre.reading.percentages import percent_columns, shown_as
from lacre.reading.request import Piece, Request
from lacre.study.limits import check_unpacked

_SAMPLE_ROWS = 500


def read_workbook(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    sheet, cells = _cells(path, request)
    header = request.options.header_row or find_header(cells[:_SAMPLE_ROWS], request) + 1
    if header > len(cells):
        raise StudyError(f"data.header_row is {header}, but the sheet has {len(cells)} rows.")
    names = column_names([cell_text(cell) for cell in cells[header - 1]])
    end = request.last_row or _end(cells, header, names)
    rows = pd.DataFrame(cells[header:end], columns=names, dtype=object)
    for place, scale in _percent_columns(path, sheet, header, request).items():
        for name in names[place : place + 1]:
            marked = [shown_as(scale, cell) for cell in rows[name]]
            rows[name] = pd.Series(marked, dtype=object)
    yield Piece(rows.mask(rows == ""), laid_out=True, notes=as_lines(_as_text(cells[end:])))


def _percent_columns(path: Path, sheet: str, header: int, request: Request) -> dict[int, Percent]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return percent_columns(path, sheet, header)
    except Exception as error:  # the libraries have no one error for formats that they cannot read
        if request.for_new_rows and any(
            each.percent for each in (request.fallback.columns or {}).values()
        ):
            raise StudyError(
                f"the workbook's formats cannot be read ({error}), so its percentages cannot be "
                "told from other numbers. Save it again as .xlsx or .csv."
            ) from None
        return {}


def _as_text(rows: list[list[Any]], left: int = 0) -> list[list[str]]:
    return [[cell_text(cell) for cell in row[left:]] for row in rows]


def _end(cells: list[list[Any]], header: int, names: list[str]) -> int:
    """The last row above any notes."""
    left = next((n for n, name in enumerate(names) if not name.startswith(UNNAMED)), 0)
    left = 0 if any(any(row[:left]) for row in cells[header:]) else left
    shape = Shape.of(_as_text(cells[header : header + 100], left), len(names) - left)
    start = max(header, len(cells) - _SAMPLE_ROWS)
    return start + table_end(_as_text(cells[start:], left), shape)


def _cells(path: Path, request: Request) -> tuple[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked(
                    sum(part.file_size for part in archive.infolist()), path.stat().st_size
                )
        # By content, since the name may be that of a download or of another format.
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _sheet(book, request)
        return sheet, book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise StudyError(f"the file is not a readable workbook ({error}).") from None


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
