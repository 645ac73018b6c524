"""A source as one table, or as chunks of one."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from lacre.columns.errors import StudyError, listing
from lacre.columns.frozen.dates import naive
from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.values import blank_out
from lacre.reading.delimited import read_delimited
from lacre.reading.files import File, files_of
from lacre.reading.headers import UNNAMED
from lacre.reading.json_files import read_json, read_json_lines
from lacre.reading.pieces import finished
from lacre.reading.provenance import Provenance
from lacre.reading.r_files import read_r
from lacre.reading.request import Piece, Request, Resolver, SourceTable
from lacre.reading.stacking import stacked
from lacre.reading.typed_files import (
    read_dbase,
    read_feather,
    read_parquet,
    read_survey,
    with_named_index,
)
from lacre.reading.workbooks import read_workbook
from lacre.study.schema import Study
from lacre.study.sections.data import Join, Query
from lacre.table.cleaning import align_names

Source: TypeAlias = str | Query | pd.DataFrame
Reader = Callable[[Path, Request, bool], Iterator[Piece]]
"""The last argument says whether the rows may come in several pieces."""


def _read_database(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    from lacre.reading.databases import read_database  # SQLAlchemy is slow to import

    return read_database(path, request, chunked)


READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".feather", ".arrow"], read_feather),
    ".json": read_json,
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
    ".dta": partial(read_survey, "dta"),
    **dict.fromkeys([".sav", ".zsav"], partial(read_survey, "sav")),
    ".sas7bdat": partial(read_survey, "sas7bdat"),
    ".xpt": partial(read_survey, "xport"),
    **dict.fromkeys([".rds", ".rdata", ".rda"], read_r),
    ".dbf": read_dbase,
    **dict.fromkeys([".sqlite", ".sqlite3", ".db", ".duckdb"], _read_database),
}


def read_study(study: Study, data: pd.DataFrame | None, resolver: Resolver) -> SourceTable:
    """The study's table, with its columns spelt as the study spells them."""
    source = study.require_source() if data is None else data
    if source is None:
        return SourceTable(pd.DataFrame(), Provenance())
    table = read_table(source, study.folder, Request.of(study), resolver)
    rows = align_names(study, table.rows)
    spelt = dict(zip(table.rows, rows, strict=True))
    return replace(table, rows=rows, provenance=table.provenance.renamed(spelt))


def read_joined(join: Join, folder: Path, resolver: Resolver) -> SourceTable:
    """The table of one entry of `data.join`, with its own missing codes made blank."""
    table = read_table(join.source, folder, Request.for_join(join), resolver)
    columns = {name: blank_out(table.rows[name], join.missing_in(name)) for name in table.rows}
    return replace(table, rows=pd.DataFrame(columns, copy=False))


def read_table(source: Source, folder: Path, request: Request, resolver: Resolver) -> SourceTable:
    parts = [
        _without_padding(part) for part in read_chunks(source, folder, request, resolver, False)
    ]
    table = parts[0] if len(parts) == 1 else stacked(parts)
    if not len(table.rows):
        raise StudyError("the source has no rows.")
    pa.default_memory_pool().release_unused()
    return table


def read_chunks(
    source: Source, folder: Path, request: Request, resolver: Resolver, chunked: bool = True
) -> Iterator[SourceTable]:
    if isinstance(source, pd.DataFrame):
        yield from finished(iter([Piece(with_named_index(source))]), request)
    elif isinstance(source, Query):
        from lacre.reading.databases import read_query  # SQLAlchemy is slow to import

        yield from finished(read_query(source, resolver, chunked), request)
    else:
        for file in files_of(source, folder, request.options.format):
            yield from _read_file(file, request, chunked)


def _read_file(file: File, request: Request, chunked: bool) -> Iterator[SourceTable]:
    try:
        if file.suffix not in READERS:
            raise StudyError(
                f"Lacre reads {listing(READERS, 40)}, also in .gz and .zip. If the file is one of "
                "these under another name, say which, as in data.format: csv."
            )
        yield from finished(READERS[file.suffix](file.path, request, chunked), request)
    except PermissionError:
        raise StudyError(f"{file.name}: you may not read this file.") from None
    except RecursionError:
        raise StudyError(f"{file.name}: its values are nested too deeply to be a table.") from None
    except UnicodeError as error:
        raise StudyError(f"{file.name}: some of its text is not readable ({error}).") from None
    except StudyError as error:
        raise StudyError(f"{file.name}: {error}") from None


def _without_padding(table: SourceTable) -> SourceTable:
    """Without the columns that have neither a name nor a value."""
    padding = [n for n in table.rows if n.startswith(UNNAMED) and table.rows[n].isna().all()]
    return replace(table, rows=table.rows.drop(columns=padding))


def content_hash(rows: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for name in rows:
        column = rows[name]
        digest.update(f"{name}\0".encode())
        if is_date(column):
            digest.update(str(column.dt.tz or "").encode() + naive(column).to_numpy().tobytes())
        elif is_number(column):
            digest.update(np.ascontiguousarray(column.to_numpy()).view(np.uint8).data)
        else:
            codes, distinct = pd.factorize(as_text(column))
            digest.update(codes.astype("<i8").tobytes() + "\0".join(distinct.tolist()).encode())
    return digest.hexdigest()
