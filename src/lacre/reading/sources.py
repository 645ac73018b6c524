"""A source as one table, or as chunks of one."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from lacre.columns.text import as_text, is_date, is_number, match_names
from lacre.columns.types import PLAIN, Spelling
from lacre.columns.values import blank_out
from lacre.reading.databases import read_query
from lacre.reading.files import files_of
from lacre.reading.formats import READERS, with_named_index
from lacre.reading.headers import UNNAMED, column_names
from lacre.reading.normalise import respell
from lacre.reading.provenance import Provenance
from lacre.reading.request import Piece, Request, Resolver, SourceTable
from lacre.study.errors import StudyError, listing
from lacre.study.schema import Study
from lacre.study.sections.data import Join, Query
from lacre.table.cleaning import align_names

Source: TypeAlias = str | Query | pd.DataFrame


def read_study(study: Study, data: pd.DataFrame | None, resolver: Resolver) -> SourceTable:
    """The study's table, with its columns spelt as the study spells them."""
    source = study.require_source() if data is None else data
    table = read_table(source, study.folder, Request.of(study), resolver)
    rows = align_names(study, table.rows)
    spelt = dict(zip(table.rows, rows, strict=True))
    absent, labelled = table.provenance.absent, table.provenance.labelled
    names = {"absent": [spelt[n] for n in absent], "labelled": [spelt[n] for n in labelled]}
    return SourceTable(rows, table.provenance.model_copy(update=names))


def read_joined(join: Join, folder: Path, resolver: Resolver) -> SourceTable:
    """The table of one entry of `data.join`, with its own missing codes made blank."""
    table = read_table(join.source, folder, Request.for_join(join), resolver)
    columns = {name: blank_out(table.rows[name], join.missing_in(name)) for name in table.rows}
    return replace(table, rows=pd.DataFrame(columns, copy=False))


def read_table(source: Source, folder: Path, request: Request, resolver: Resolver) -> SourceTable:
    parts = [
        _without_padding(part) for part in read_chunks(source, folder, request, resolver, False)
    ]
    table = parts[0] if len(parts) == 1 else _stacked(parts)
    if not len(table.rows):
        raise StudyError("the source has no rows.")
    pa.default_memory_pool().release_unused()
    return table


def read_chunks(
    source: Source, folder: Path, request: Request, resolver: Resolver, chunked: bool = True
) -> Iterator[SourceTable]:
    if isinstance(source, pd.DataFrame):
        yield from _respelt(iter([Piece(with_named_index(source))]), request)
    elif isinstance(source, Query):
        yield from _respelt(read_query(source, resolver, chunked), request)
    else:
        for file in files_of(source, folder):
            try:
                if file.suffix not in READERS:
                    raise StudyError(f"Lacre reads {listing(READERS, 30)}, also in .gz and .zip.")
                yield from _respelt(READERS[file.suffix](file.path, request, chunked), request)
            except PermissionError:
                raise StudyError(f"{file.name}: you may not read this file.") from None
            except StudyError as error:
                raise StudyError(f"{file.name}: {error}") from None


def _respelt(pieces: Iterator[Piece], request: Request) -> Iterator[SourceTable]:
    spelling = PLAIN
    for piece in pieces:
        named = piece.rows.set_axis(column_names(list(piece.rows)), axis=1)
        labelled = [name for name in named if named[name].dtype == "category"]
        if piece.separator or any(name for name in named if named[name].dtype == object):
            named = _without_empty_rows(named)
        rows, spelling = respell(replace(piece, rows=named), request, spelling)
        yield SourceTable(
            rows.reset_index(drop=True), Provenance(spelling=spelling, labelled=labelled)
        )


def _without_empty_rows(rows: pd.DataFrame) -> pd.DataFrame:
    empty = np.ones(len(rows), dtype=bool)
    for name in rows:
        cells = rows[name][empty]
        empty[empty] = (cells if is_number(cells) else as_text(cells)).isna()
        if not empty.any():
            return rows
    return rows[~empty]


def _without_padding(table: SourceTable) -> SourceTable:
    """Without the columns that have neither a name nor a value."""
    padding = [n for n in table.rows if n.startswith(UNNAMED) and table.rows[n].isna().all()]
    return replace(table, rows=table.rows.drop(columns=padding))


def _stacked(parts: list[SourceTable]) -> SourceTable:
    names: list[str] = []
    frames, labelled = [], set()
    for part in [part for part in parts if len(part.rows)]:
        known = {own: name for name, own in match_names(names, part.rows.columns).items()}
        frames.append(part.rows.rename(columns=known))
        names += [name for name in frames[-1] if name not in names]
        labelled |= {known.get(name, name) for name in part.provenance.labelled}
    columns = {name: _joined(frames, name) for name in names}
    spellings = [part.provenance.spelling for part in parts]
    decimals, orders = (
        {getattr(s, k) for s in spellings} - {None} for k in ("decimal", "date_order")
    )
    agreed = [marks.pop() if len(marks) == 1 else None for marks in (decimals, orders)]
    provenance = Provenance(
        spelling=Spelling(agreed[0], agreed[1], spellings[0].date_format if spellings else None),
        absent=[name for name in names if any(name not in frame for frame in frames)],
        labelled=[name for name in names if name in labelled],
    )
    return SourceTable(pd.DataFrame(columns, copy=False), provenance)


def _joined(frames: list[pd.DataFrame], name: str) -> pd.Series:
    starts = np.cumsum([0, *map(len, frames)])
    parts = [
        frame[name].set_axis(range(start, start + len(frame)))
        for frame, start in zip(frames, starts, strict=False)
        if name in frame and frame[name].notna().any()
    ]
    if len({part.dtype for part in parts}) > 1 and not all(map(is_number, parts)):
        parts = [as_text(part) for part in parts]
    joined = pd.concat(parts) if parts else pd.Series(dtype="float64")
    return joined.reindex(range(starts[-1]))


def content_hash(rows: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for name in rows:
        column = rows[name]
        digest.update(f"{name}\0".encode())
        if is_number(column) or is_date(column):
            digest.update(np.ascontiguousarray(column.to_numpy()).view(np.uint8).data)
        else:
            codes, distinct = pd.factorize(as_text(column))
            digest.update(codes.astype("<i8").tobytes() + "\0".join(distinct.tolist()).encode())
    return digest.hexdigest()
