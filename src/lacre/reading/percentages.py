"""Percentages, which text writes as 55% and a workbook holds as 0.55, on one scale."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from lacre.columns.numbers import as_numbers, times_ten_to
from lacre.columns.spelling import Percent, Spelling
from lacre.columns.text import cell_text, is_number, unmistakable
from lacre.study.limits import COLUMNS

Formats = Iterator[tuple[int, str]]
"""The column and the number format of each cell that holds a number."""

_ROWS = 2000
_TABLE, _OFFICE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office")
)


class Share(float):
    """The number in a cell that shows it as a percentage."""


def shown_as(scale: Percent, cell: object) -> object:
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return cell
    return Share(cell) if scale == "fraction" else f"{unmistakable(cell)}%"


def in_points(column: pd.Series) -> pd.Series:
    """The column with each `Share` written out, as text does."""
    return column.map(
        lambda c: f"{unmistakable(times_ten_to(2, c))}%" if isinstance(c, Share) else c
    )


def on_one_scale(parts: list[pd.Series], scales: list[Percent | None]) -> list[pd.Series]:
    """One column of several files. A file that has lost its signs shows its scale by its size."""
    wanted = "points" if "points" in scales else "fraction"
    power = 2 if wanted == "points" else -2
    sizes = [as_numbers(part).abs().replace(0, np.nan).median() for part in parts]
    usual = pd.Series(sizes)[[scale == wanted for scale in scales]].median()
    differ = [
        scale != wanted if scale else np.log10(usual / size) / power > 0.75
        for scale, size in zip(scales, sizes, strict=True)
    ]
    return [rescaled(p, power) if other else p for p, other in zip(parts, differ, strict=True)]


def as_learned(rows: pd.DataFrame, written: Spelling, learned: Spelling) -> pd.DataFrame:
    """A study's rows for a model that learned from them when they were in another kind of file."""
    scales = {name: (written.of(name).percent, learned.of(name).percent) for name in rows}
    powers: dict[object, int] = {("fraction", "points"): 2, ("points", "fraction"): -2}
    return rows.assign(
        **{
            name: rescaled(rows[name], powers[pair])
            for name, pair in scales.items()
            if pair in powers
        }
    )


def rescaled(column: pd.Series, power: int) -> pd.Series:
    numbers = times_ten_to(power, as_numbers(column))
    if is_number(column):
        return numbers
    return numbers.map(cell_text, na_action="ignore").astype("str").fillna(column)


def percent_columns(path: Path, sheet: str, header: int) -> dict[int, Percent]:
    """By their places, the columns in which most of the first numbers below `header` are shown so.

    The library that reads the cells does not give their formats.
    """
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            reader = _of_ods if "content.xml" in archive.namelist() else _of_xlsx
            formats = Counter(reader(archive, sheet, header))
    else:
        formats = Counter(_of_xls(path, sheet, header))
    scales: dict[int, Counter[Percent | None]] = {}
    for (column, code), count in formats.items():
        scales.setdefault(column, Counter())[_scale(code)] += count
    commonest = {column: counts.most_common(1)[0][0] for column, counts in scales.items()}
    return {column: scale for column, scale in commonest.items() if scale}


def _scale(code: str) -> Percent | None:
    """A sign in quotes is only printed after the number; a bare one also multiplies it by 100."""
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code):
        return "fraction"
    return "points" if "%" in re.sub(r"[_*].", "", code) else None


def _of_xlsx(archive: zipfile.ZipFile, sheet: str, header: int) -> Formats:
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if not re.search(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%', styles):
        return
    import openpyxl

    with Path(str(archive.filename)).open("rb") as file:
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for row in islice(cells.iter_rows(min_row=header + 1), _ROWS):
            for place, cell in enumerate(row):
                if isinstance(cell.value, int | float):
                    yield place, cell.number_format or ""


def _of_xls(path: Path, sheet: str, header: int) -> Formats:
    import xlrd

    with xlrd.open_workbook(
        path, formatting_info=True, on_demand=True, logfile=io.StringIO()
    ) as book:
        for row in islice(book.sheet_by_name(sheet).get_rows(), header, header + _ROWS):
            for place, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    code = book.format_map.get(book.xf_list[cell.xf_index].format_key)
                    yield place, (code and code.format_str) or ""


def _of_ods(archive: zipfile.ZipFile, sheet: str, header: int) -> Formats:
    ours, line = False, 0
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if (event, element.tag) == ("start", f"{_TABLE}table"):
                ours = element.get(f"{_TABLE}name") == sheet
            elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
                line += ours * int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if ours and line > header:
                    yield from _of_ods_row(element)
                if line > header + _ROWS:
                    return
                element.clear()


def _of_ods_row(row: ElementTree.Element) -> Formats:
    place = 0
    for cell in row:
        start, place = place, place + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (kind := cell.get(f"{_OFFICE}value-type")) in ("float", "percentage"):
            for each in range(start, min(place, COLUMNS)):
                yield each, "%" * (kind == "percentage")
