"""One spelling for numbers and dates, whichever the file used. A doubt is an error, not a guess."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.audit.reading import Adjustment
from lacre.columns.bounds import bound_values
from lacre.columns.centuries import (
    earliest_years,
    first_year_around,
    from_year,
    have_short_years,
    this_year,
)
from lacre.columns.dates import DateReadings, offsets_in, with_offsets
from lacre.columns.doubts import doubt_in_new_rows
from lacre.columns.errors import StudyError
from lacre.columns.names import fold
from lacre.columns.numbers import Readings, times_ten_to, under_mark
from lacre.columns.spelling import ORDINARY, ColumnSpelling, Dash, Spelling
from lacre.columns.text import cell_text, is_date, is_number, unmistakable
from lacre.reading.cell_types import simple
from lacre.reading.percentages import Share, in_points
from lacre.reading.request import Piece, Request
from lacre.reading.text_columns import TextColumn, examine, spread
from lacre.study.sections.data import Reading


@dataclass(frozen=True)
class Respelt:
    rows: pd.DataFrame
    """Numbers and dates are typed where all cells are, and in plain text where not."""
    spelling: Spelling
    """What the file has shown of its spelling so far."""
    adjustments: list[Adjustment]


def respell(piece: Piece, request: Request, earlier: Spelling) -> Respelt:
    """`earlier` is what the file has shown of its spelling before these rows."""
    stated = _stated(request.options)
    columns: dict[str, pd.Series] = {}
    own: dict[str, ColumnSpelling] = {}
    for name, cells in piece.rows.items():
        if cells.dtype == object and any(isinstance(cell, Share) for cell in cells):
            if _takes_points(str(name), cells, request):
                cells = in_points(cells)
            else:
                own[fold(name)] = ColumnSpelling(percent="fraction")
        columns[str(name)] = simple(cells)
    dash = stated.dash or request.fallback.dash or earlier.dash
    examined = _examined(columns, request, dash)
    if dash is None and any(each.dash_is_zero for each in _pending(examined).values()):
        dash = "zero"
        examined = _examined(columns, request, dash)
    pending = _pending(examined)
    columns |= {name: each for name, each in examined.items() if isinstance(each, pd.Series)}

    marks = {mark for column in pending.values() for mark in column.readings.marks}
    marks |= {piece.decimal or "", earlier.decimal or "", earlier.date_order or ""}
    unclear = any("dash_unclear" in column.rules for column in pending.values())
    shown = Spelling(
        stated.decimal or _only(marks & {".", ","}),
        stated.date_order or _only(marks & {"day", "month"}),
        stated.date_format,
        "missing" if unclear else dash,
    )
    adjustments: list[Adjustment] = []
    for name, column in pending.items():
        mark = _mark(name, column, request, shown, piece.separator)
        if mark is None and request.matters(name):
            raise StudyError(_doubt(name, column, request))
        if mark is None or (fold(name) in request.ids and _loses_digits(column, mark)):
            continue
        column = (
            _on_scale(name, column, request)
            if column.numeric
            else _in_century(name, column, request)
        )
        values = _values(column, mark)
        columns[name] = _rewritten(column, values, mark, request).set_axis(piece.rows.index)
        own[fold(name)] = ColumnSpelling(
            _grouped(column, values),
            column.duration,
            footnoted="footnote" in column.rules,
            percent="points" if _signed(column).any() else own.get(fold(name), ORDINARY).percent,
            first_year=_first_year(column, request),
        )
        adjustments += _adjustments(name, column, values, mark) if request.matters(name) else []
    for name, cells in columns.items():
        if name not in pending and is_date(cells):
            own[fold(name)] = ColumnSpelling(first_year=first_year_around(cells))
    if request.options.thousands == ".":
        for name in [fold(name) for name, column in columns.items() if is_number(column)]:
            own[name] = replace(own.get(name, ORDINARY), grouped=True)
    shown = replace(shown, columns={name: each for name, each in own.items() if each != ORDINARY})
    return Respelt(pd.DataFrame(columns, copy=False), shown, adjustments)


def _takes_points(name: str, cells: pd.Series, request: Request) -> bool:
    """Whether a workbook's 0.55 must become 55, as beside the text "55%" or for such a model."""
    if not request.for_new_rows:
        return any(isinstance(cell, str) and "%" in cell for cell in cells)
    learned, known = request.fallback.of(name).percent, request.model_type(name)
    return learned == "points" if learned else bool(known and known.above_one)


def _signed(column: TextColumn) -> np.ndarray:
    return column.text.str.contains("%").to_numpy(dtype=bool) & column.readings.readable


def _on_scale(name: str, column: TextColumn, request: Request) -> TextColumn:
    """With "55%" as 0.55, for a model that learned from a workbook's percentages."""
    readings = column.readings
    if request.fallback.of(name).percent != "fraction" or not isinstance(readings, Readings):
        return column
    signed = _signed(column) & ~column.rules.get("bound", np.False_)
    both = (np.where(signed, times_ten_to(-2, n), n) for n in (readings.point, readings.comma))
    return replace(column, readings=Readings(*both))


def _in_century(name: str, column: TextColumn, request: Request) -> TextColumn:
    """With two-digit years placed as the study says, as a model learned, or as they run."""
    readings, first = column.readings, request.options.first_year
    assert isinstance(readings, DateReadings)
    short = have_short_years(column.text, request.options.date_format) & readings.readable
    first = first or request.fallback.of(name).first_year
    if not first and (short & column.real).any() and not request.for_new_rows:
        years = pd.DatetimeIndex(readings.under("day")[short & column.real]).year.to_numpy()
        first, *other = earliest_years(years % 100, this_year())
        if other and request.matters(name):
            raise StudyError(
                f"column '{name}' holds '{column.text[short].iloc[0]}', and nothing shows in which "
                f"century its years are. Set data.first_year to {first} or {other[0]}."
            )
    if not first or not short.any():
        return column
    both = (from_year(first, dates, short) for dates in (readings.day_first, readings.month_first))
    return replace(column, readings=DateReadings(*both))


def _first_year(column: TextColumn, request: Request) -> int | None:
    if isinstance(column.readings, Readings):
        return None
    dates = pd.Series(column.readings.under("day")[column.real])
    return request.options.first_year or first_year_around(dates)


def _examined(
    columns: dict[str, pd.Series], request: Request, dash: Dash | None
) -> dict[str, TextColumn | pd.Series]:
    return {
        name: examine(name, column, request, dash)
        for name, column in columns.items()
        if column.dtype == "str" and request.types(name)
    }


def _pending(examined: dict[str, TextColumn | pd.Series]) -> dict[str, TextColumn]:
    return {name: each for name, each in examined.items() if isinstance(each, TextColumn)}


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _stated(options: Reading) -> Spelling:
    other = {".": ",", ",": "."}.get(options.thousands or "")
    pattern = options.date_format or ""
    order = None
    if "%d" in pattern and "%m" in pattern:
        order = "day" if pattern.index("%d") < pattern.index("%m") else "month"
    return Spelling(options.decimal or other, order, options.date_format, options.dash)


def _mark(
    name: str, column: TextColumn, request: Request, shown: Spelling, separator: str | None
) -> str | None:
    """How to read the column: as the study says, as its own cells show, or as its file does."""
    numeric, own, trained = column.numeric, column.readings.marks, request.fallback
    if not len(column.doubtful):
        return "." if numeric else "day"
    stated = _stated(request.options)
    if (said := stated.decimal if numeric else stated.date_order) or own:
        return said or _only(own)
    if not numeric:
        return shown.date_order or trained.date_order
    usual = trained.decimal if separator == ";" else trained.decimal_in(name)
    if shown.decimal or usual:
        return shown.decimal or usual
    # Three decimals in every cell is an ordinary way to write measurements. Beside whole numbers,
    # or between semicolons, "1.234" is as likely to be a thousand and more.
    whole = column.text[column.real].str.fullmatch(r"-?[1-9]\d\d?\d?").any()
    mixed = whole and len(column.doubtful) > 1 and not request.for_new_rows
    commas = column.doubtful.str.contains(",").any()
    return None if commas or mixed or separator == ";" else "."


def _doubt(name: str, column: TextColumn, request: Request) -> str:
    example = column.doubtful.iloc[0]
    if request.for_new_rows:
        return doubt_in_new_rows(name, example, "number" if column.numeric else "date")
    if column.numeric:
        return (
            f"column '{name}' holds '{example}', and nothing shows whether that mark is decimal or "
            """for thousands. Set data.decimal to "," or "." (or data.thousands)."""
        )
    return (
        f"column '{name}' holds '{example}', and nothing shows whether the day or the month comes "
        'first. Set data.date_format to "%d/%m/%Y" or "%m/%d/%Y".'
    )


def _values(column: TextColumn, mark: str) -> pd.Series:
    if isinstance(column.readings, Readings):
        return pd.Series(under_mark(column.readings, mark))
    utc, offsets = pd.Series(column.readings.under(mark)), offsets_in(column.text)
    return utc if offsets is None else with_offsets(utc, offsets)


def _loses_digits(column: TextColumn, mark: str) -> bool:
    """Whether ids such as "1.10" would be written otherwise as numbers."""
    padded = column.numeric and column.text.str.fullmatch(r"\d+\.\d*[1-9]0+").any()
    return bool(padded) and mark == "."


def _grouped(column: TextColumn, values: pd.Series) -> bool:
    if not isinstance(column.readings, Readings):
        return False
    dotted = column.text.str.contains(".", regex=False).to_numpy(dtype=bool)
    read = values.to_numpy()
    return bool((dotted & (read == column.readings.comma) & (read != column.readings.point)).any())


def _rewritten(column: TextColumn, values: pd.Series, mark: str, request: Request) -> pd.Series:
    bounded = column.rules.get("bound", np.zeros(len(values), dtype=bool))
    if bounded.any() or not (values.notna() | column.blank).all():
        # A model reads text as its own table spelt it, so what is settled must not look doubtful.
        write = unmistakable if request.for_new_rows else cell_text
        words = (
            column.text.mask(column.rules["symbol"]) if "symbol" in column.rules else column.text
        )
        values = values.map(write, na_action="ignore").astype("str").fillna(words)
        # A bound stays text, which the study may recode or filter, or take for a class.
        for at in np.flatnonzero(bounded):
            plain = re.sub(r"-?[.,]?\d[\d.,]*", values[at], words[at], count=1)
            values[at] = plain if column.readings.ambiguous[at] else words[at]
    elif column.numeric and not column.text.str.contains(mark, regex=False).any():
        whole = (values % 1 == 0) & (values.abs() < 2**53)
        values = values.astype("int64") if whole.all() else values
    return spread(values, column.codes)


def _adjustments(
    name: str, column: TextColumn, values: pd.Series, mark: str
) -> Iterator[Adjustment]:
    for rule, touched in column.rules.items():
        first = int(np.argmax(touched))
        became = (bound_values(column.text[[first]], mark) if rule == "bound" else values)[first]
        yield Adjustment(
            rule=rule,
            count=int(column.cells[touched].sum()),
            example=column.text.iloc[first],
            column=name,
            became="" if pd.isna(became) else cell_text(became),
        )
