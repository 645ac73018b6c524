"""Lines among the rows that are no rows: more header lines, totals and empty lines."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.audit.reading import Adjustment
from lacre.columns.names import fold
from lacre.columns.numbers import as_numbers
from lacre.columns.text import NOT_AVAILABLE, as_text, cell_text, is_number
from lacre.reading.notes import is_figure
from lacre.reading.request import Request

_TOTAL = re.compile(r"(?:grand |sub-?)?(?:total|totais|totals|soma|sum)\b.{0,20}")
# IBGE's tables open with the whole country.
_WHOLE_COUNTRY = "brasil"
_MOST_HEADER_LINES = 3
_SAMPLE_ROWS = 200
_NEAR_ROWS = 30
_MANY_PARTS = 10


@dataclass(frozen=True)
class Trimmed:
    rows: pd.DataFrame
    adjustments: list[Adjustment]
    descriptions: dict[str, str]
    """What a second header line says about each column."""


def without_empty_rows(rows: pd.DataFrame) -> pd.DataFrame:
    empty = np.ones(len(rows), dtype=bool)
    for name in rows:
        cells = rows[name][empty]
        empty[empty] = (cells if is_number(cells) else as_text(cells)).isna()
        if not empty.any():
            return rows
    return rows[~empty]


def without_extra_rows(
    rows: pd.DataFrame, request: Request, *, first: bool, last: bool, has_notes: bool
) -> Trimmed:
    """`first` and `last` say whether these rows begin and end their file."""
    repeated = _repeats_header(rows)
    names, rows = list(rows), rows[~repeated] if repeated.any() else rows
    lines = _header_lines(rows, request) if first else 0
    said = _cells(rows.head(1))[0] if lines else names
    descriptions = {
        n: text for n, text in zip(names, said, strict=True) if text and fold(text) != fold(n)
    }
    adjustments = []
    if count := lines + int(repeated.sum()):
        example = ", ".join(filter(None, said))
        adjustments.append(Adjustment(rule="header", count=count, example=example))
        rows = rows.iloc[lines:]
    ends = [-1] * (last and not request.last_row) + [0] * (first and last)
    for place in ends:
        if label := _total(rows, place, whole=first, has_notes=has_notes):
            adjustments.append(Adjustment(rule="total", count=1, example=label))
            rows = rows.drop(index=rows.index[place])
    return Trimmed(rows, adjustments, descriptions)


def _cells(rows: pd.DataFrame) -> list[list[str]]:
    return [["" if pd.isna(c) else cell_text(c) for c in row] for row in rows.to_numpy(object)]


def _repeats_header(rows: pd.DataFrame) -> np.ndarray:
    """Files that were pasted one below another keep their headers."""
    same = np.full(len(rows), rows.shape[1] > 1)
    for name in rows:
        if not same.any():
            break
        same[same] = (rows[name][same] == name).to_numpy(dtype=bool, na_value=False)
    return same


def _header_lines(rows: pd.DataFrame, request: Request) -> int:
    """How many of the first rows describe the columns, as those of Qualtrics and SIDRA do."""
    names, top = list(rows), _cells(rows.head(_MOST_HEADER_LINES))
    for place, row in enumerate(top):
        if any(cell.startswith('{"ImportId":') for cell in row):
            return place + 1
    for place, row in enumerate(top):
        repeats = len(names) > 1 and fold(row[0]) == fold(names[0])
        below = rows.iloc[place + 1 : _SAMPLE_ROWS]
        if not (
            _describes(row, below, request) or (repeats and row[0] not in set(below.iloc[2:, 0]))
        ):
            return place
    return len(top)


def _describes(row: list[str], below: pd.DataFrame, request: Request) -> bool:
    """Words above every column of figures, and nothing that a later row has too."""
    if len(below) < 5 or any(map(is_figure, row)):
        return False
    words, columns = [], list(zip(*_cells(below), strict=True))
    for name, cell, cells in zip(below, row, columns, strict=True):
        if not cell or fold(cell) in NOT_AVAILABLE:
            continue
        if cell in cells or fold(cell) in map(fold, request.options.missing_in(name)):
            return False
        later = [each for each in cells[_MOST_HEADER_LINES - 1 :] if each]
        if later and sum(map(is_figure, later)) >= 0.8 * len(later):
            words.append(cell)
    # A line of units, such as "kg" or "-", leaves blank the words that every row of data has.
    labels = [
        place
        for place, cells in enumerate(columns)
        if all(cells) and not any(map(is_figure, cells))
    ]
    if labels and len(words) == sum(map(bool, row)) > 1:
        return True
    # A single "Unknown" in a first row of data must not cost that row.
    telling = any(re.search(r"\?|^[(\[].*[)\]]$|\S+ \S+ \S+ \S", word) for word in words)
    return telling or len({word for word in words if re.search(r"[^\W\d]{2}|%|\$", word)}) > 1


def _total(rows: pd.DataFrame, place: int, *, whole: bool, has_notes: bool) -> str | None:
    """The row's label, if it is a total. A firm named Total is not: its numbers sum nothing."""
    if len(rows) < 2:
        return None
    cells = dict(zip(rows, _cells(rows.iloc[[place]])[0], strict=True))
    name, label = next(((n, c) for n, c in cells.items() if c and not is_figure(c)), ("", ""))
    figures = [name for name, cell in cells.items() if is_figure(cell)]
    is_total = _TOTAL.fullmatch(fold(label))
    if (is_total or fold(label) == _WHOLE_COUNTRY) and (as_text(rows[name]) == label).sum() == 1:
        if place == -1 and has_notes and fold(label) in ("total", "total geral"):
            return label
        partial = bool(is_total) and not whole
        if any(_parts(rows[n], place, mark, partial) for n in figures for mark in ".,"):
            return label
    if whole and figures and any(_adds_up(rows, figures, place, mark) for mark in ".,"):
        return label or ", ".join(filter(None, cells.values()))
    return None


def _adds_up(rows: pd.DataFrame, figures: list[str], place: int, decimal: str) -> bool:
    """Whether the row is the sum of the others in too many columns for that to be chance."""
    # The nearest rows rule out nearly every column, so that a large table is not read twice.
    near = (rows.iloc[:_NEAR_ROWS] if place == 0 else rows.iloc[: -_NEAR_ROWS - 1 : -1])[figures]
    cells = as_numbers(pd.Series(near.to_numpy(object).ravel()), decimal, footnotes=True)
    values = np.nan_to_num(cells.to_numpy().reshape(near.shape))
    total, others = values[0], values[1:]
    large = (total > others.max(axis=0)) & (total >= 0.99 * others.sum(axis=0))
    signed, varying = (values < 0).any(axis=0), (values != total).any(axis=0)
    if not (large & ~signed & (np.count_nonzero(others, axis=0) > 1)).any():
        return False
    parts = [_parts(rows[name], place, decimal) for name in near.columns[large | signed]]
    sums = np.count_nonzero(parts)
    # Rates and means add up nothing, so long sums count even where most columns are such.
    long_sums = sum(count >= _MANY_PARTS for count in parts)
    return bool(long_sums > 1 or (sums * 2 > varying.sum() and sum(parts) >= _MANY_PARTS // 2))


def _parts(column: pd.Series, place: int, decimal: str, partial: bool = False) -> int:
    """How many of the other cells the one at `place` is the sum of; 0 if it is not their sum."""
    values = as_numbers(column, decimal, footnotes=True).to_numpy()
    total, parts = values[place], np.nan_to_num(np.delete(values, place))
    count, summed = int(np.count_nonzero(parts)), parts.sum()
    # Each part may have been rounded, by half of its last digit.
    slack = min(1e-3 * abs(total), count / 2)
    adds_up = abs(total - summed) <= slack or (partial and total > summed > 0)
    return count if total and adds_up and count >= 3 else 0
