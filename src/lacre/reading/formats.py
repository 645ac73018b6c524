"""Every file format, by its suffix, with its reader."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from lacre.reading.arrow_files import read_feather, read_parquet
from lacre.reading.dbase_files import read_dbase
from lacre.reading.delimited import read_delimited
from lacre.reading.json_files import read_json, read_json_lines
from lacre.reading.r_files import read_r
from lacre.reading.request import Piece, Request
from lacre.reading.survey_files import read_survey
from lacre.reading.workbooks import read_workbook

Reader = Callable[[Path, Request, bool], Iterator[Piece]]
"""The last argument says whether the rows may come in several pieces."""


def _read_sqlite(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    from lacre.reading.databases import read_sqlite  # SQLAlchemy is slow to import

    return read_sqlite(path, request, chunked)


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
    **dict.fromkeys([".sqlite", ".sqlite3", ".db"], _read_sqlite),
}
