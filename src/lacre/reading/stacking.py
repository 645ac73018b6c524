"""The files of a glob as one table."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from lacre.audit.reading import Adjustment
from lacre.columns.centuries import first_year_around
from lacre.columns.dates import serial_dates
from lacre.columns.names import fold, match_names
from lacre.columns.spelling import ORDINARY, ColumnSpelling, Spelling
from lacre.columns.text import as_text, cell_text, is_date, is_number
from lacre.reading.percentages import on_one_scale
from lacre.reading.provenance import Provenance
from lacre.reading.request import SourceTable

T = TypeVar("T")


def stacked(parts: list[SourceTable]) -> SourceTable:
    full = [part for part in parts if len(part.rows)]
    frames = _named_alike([part.rows for part in full])
    rescalings = _rescale(frames, [part.provenance.spelling for part in full])
    rows = _one_below_another(frames)
    each = [
        part.provenance.renamed(dict(zip(part.rows, frame, strict=True)))
        for part, frame in zip(full, frames, strict=True)
    ]
    labelled = {name for part in each for name in part.labelled}
    provenance = Provenance(
        spelling=_agreed([part.provenance.spelling for part in parts], rows),
        absent=[name for name in rows if any(name not in frame for frame in frames)],
        labelled=[name for name in rows if name in labelled],
        variable_labels={
            name: text for part in each for name, text in part.variable_labels.items()
        },
        adjustments=[*(one for part in each for one in part.adjustments), *rescalings],
    )
    table = SourceTable(rows, provenance)
    if given := [part.verbatim for part in full if part.verbatim is not None]:
        table = replace(table, verbatim=_one_below_another(_named_alike(given)))
    return table


def _named_alike(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Each column spelt as the first file that has it spells it."""
    names: list[str] = []
    renamed = []
    for frame in frames:
        known = {own: name for name, own in match_names(names, frame.columns).items()}
        renamed.append(frame.rename(columns=known))
        names += [name for name in renamed[-1] if name not in names]
    return renamed


def _rescale(frames: list[pd.DataFrame], spellings: list[Spelling]) -> list[Adjustment]:
    """Put each column of percentages on one scale, in the frames themselves."""
    done = []
    for name in dict.fromkeys(name for frame in frames for name in frame):
        having = [at for at, frame in enumerate(frames) if name in frame]
        if not any(scales := [spellings[at].of(name).percent for at in having]):
            continue
        parts = [frames[at][name] for at in having]
        for at, old, new in zip(having, parts, on_one_scale(parts, scales), strict=True):
            if new is not old and old.count():
                frames[at][name] = new
                example, became = (cell_text(each.dropna().iloc[0]) for each in (old, new))
                done.append(
                    Adjustment(
                        rule="percent",
                        count=old.count(),
                        example=example,
                        column=name,
                        became=became,
                    )
                )
    return done


def _one_below_another(frames: list[pd.DataFrame]) -> pd.DataFrame:
    names = dict.fromkeys(name for frame in frames for name in frame)
    return pd.DataFrame({name: _joined(frames, name) for name in names}, copy=False)


def _joined(frames: list[pd.DataFrame], name: str) -> pd.Series:
    starts = np.cumsum([0, *map(len, frames)])
    parts = [
        frame[name].set_axis(range(start, start + len(frame)))
        for frame, start in zip(frames, starts, strict=False)
        if name in frame and frame[name].notna().any()
    ]
    if any(map(is_date, parts)):
        parts = [_serials_as_dates(part) if is_number(part) else part for part in parts]
    if len({part.dtype for part in parts}) > 1 and not all(map(is_number, parts)):
        parts = _as_codes(parts)
    joined = pd.concat(parts) if parts else pd.Series(dtype="float64")
    return joined.reindex(range(starts[-1]))


def _serials_as_dates(numbers: pd.Series) -> pd.Series:
    dates = pd.Series(serial_dates(as_text(numbers)), numbers.index)
    return dates if dates.count() == numbers.count() else numbers


def _as_codes(parts: list[pd.Series]) -> list[pd.Series]:
    """As text. A spreadsheet saves the code 028 as 28, which takes the other files' spelling."""
    texts = [as_text(part) for part in parts]
    written = pd.Series(pd.concat(texts).dropna().unique(), dtype="str")
    codes = written[written.str.fullmatch(r"0\d+")]
    padded = pd.Series(codes.array, codes.str.replace(r"^0+(\d)", r"\1", regex=True).array)
    padded = padded[~padded.index.duplicated(keep=False)]
    return [
        text.map(padded).astype("str").fillna(text) if is_number(part) else text
        for part, text in zip(parts, texts, strict=True)
    ]


def _agreed(spellings: list[Spelling], rows: pd.DataFrame) -> Spelling:
    columns: dict[str, ColumnSpelling] = {}
    for spelling in spellings:
        for name, own in (spelling.columns or {}).items():
            before = columns.get(name, ORDINARY)
            columns[name] = ColumnSpelling(
                own.grouped or before.grouped,
                own.duration or before.duration,
                own.labels or before.labels,
                own.footnoted or before.footnoted,
                "points" if before.percent == "points" else own.percent or before.percent,
                own.first_year or before.first_year,
            )
    for name, cells in rows.items():
        if is_date(cells):
            columns[fold(name)] = ColumnSpelling(first_year=first_year_around(cells))
    return Spelling(
        _only({each.decimal for each in spellings}),
        _only({each.date_order for each in spellings}),
        _only({each.date_format for each in spellings}),
        _only({each.dash for each in spellings}),
        columns,
    )


def _only(values: set[T | None]) -> T | None:
    shown = values - {None}
    return shown.pop() if len(shown) == 1 else None
