"""SQL through a connection, whose password appears in no message."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, ResourceClosedError

from lacre.reading.headers import chosen_table, column_names
from lacre.reading.request import CHUNK_ROWS, Piece, Request, Resolver
from lacre.study.errors import RunError, StudyError
from lacre.study.secrets import scrub
from lacre.study.sections.data import Query

# SQLite and DuckDB are opened read-only instead. Any other dialect has no way to refuse a write.
_READ_ONLY = {
    **dict.fromkeys(
        ["postgresql", "redshift", "cockroachdb", "oracle"], "SET TRANSACTION READ ONLY"
    ),
    **dict.fromkeys(["mysql", "mariadb"], "SET SESSION TRANSACTION READ ONLY"),
}
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_ENDS_TRANSACTION = re.compile(
    r"(?:^|;)\s*(commit|end|rollback|abort|begin|start|set\s[^;]*(?:transaction|read_only))\b",
    re.IGNORECASE,
)
_WRITE_REFUSED = re.compile(r"read.?only|not authorized|authorization denied", re.IGNORECASE)
_ONLY_READS = "the sql must be a query: Lacre only reads from a source"


@contextmanager
def connect(
    connection: str, resolver: Resolver, *, read_only: bool = False
) -> Iterator[sqlalchemy.Connection]:
    """What is not committed is rolled back. A database that is away may return, so is retried."""
    url, reached = resolver(connection), False
    options = _opening_to_read(url, connection) if read_only else {}
    try:
        engine = sqlalchemy.create_engine(
            url, poolclass=sqlalchemy.NullPool, hide_parameters=True, **options
        )
    except (ImportError, NoSuchModuleError) as error:
        raise StudyError(
            f"connection '{connection}' needs a driver that is missing: {error}"
        ) from None
    try:
        with engine.connect() as link:
            reached = True
            if read_only and (statement := _READ_ONLY.get(engine.dialect.name)):
                link.exec_driver_sql(statement)
            yield link
    except DBAPIError as error:
        why = scrub(str(error.orig).strip().splitlines()[0], url.password)
        if read_only and _WRITE_REFUSED.search(why):
            why = f"{_ONLY_READS} ({why})."
        passing = error.connection_invalidated or not (reached or "authentication" in why)
        raise (RunError if passing else StudyError)(f"connection '{connection}': {why}") from None


def _opening_to_read(url: sqlalchemy.URL, connection: str) -> dict[str, Any]:
    if url.database in (None, "", ":memory:"):
        return {}
    if url.get_backend_name() == "sqlite":
        if not (path := Path(str(url.database))).is_file():
            raise StudyError(f"connection '{connection}': there is no database file '{path}'.")
        return {"creator": lambda: _open_sqlite(path)}
    return {"connect_args": {"read_only": True}} if url.get_backend_name() == "duckdb" else {}


def _open_sqlite(path: Path) -> sqlite3.Connection:
    link = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False)
    # ATTACH and VACUUM INTO would write other files.
    link.set_authorizer(
        lambda action, *_: (
            sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
        )
    )
    return link


def read_query(query: Query, resolver: Resolver, chunked: bool) -> Iterator[Piece]:
    if found := _ENDS_TRANSACTION.search(_QUOTED.sub(" ", query.sql)):
        raise StudyError(f"{_ONLY_READS}, so '{found[1]}' has no place in it.")
    with connect(query.connection, resolver, read_only=True) as link:
        plain = link.execution_options(no_parameters=True, stream_results=chunked)
        try:
            result = plain.exec_driver_sql(query.sql)
            names = list(result.keys())
        except ResourceClosedError:
            raise StudyError("the sql returns no rows; it must be a query.") from None
        yield from _pieces(names, result, chunked)


def read_sqlite(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """One table or view of a SQLite file, which needs no connection."""
    try:
        with closing(_open_sqlite(path)) as link:
            tables: dict[str, list[str]] = {}
            for table, column in link.execute(
                "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c "
                "where t.type in ('table', 'view') and t.name not glob 'sqlite_*'"
            ):
                tables.setdefault(table, []).append(column)
            if not tables:
                raise StudyError("the database holds no table.")
            quoted = chosen_table(tables, request).replace('"', '""')
            result = link.execute(f'select * from "{quoted}"')
            names = [column[0] for column in result.description]
            yield from _pieces(names, result, chunked)
    except sqlite3.DatabaseError as error:
        raise StudyError(f"the file is not a readable SQLite database ({error}).") from None


def _pieces(names: list[str], result: Any, chunked: bool) -> Iterator[Piece]:
    columns = column_names(names)
    rows = result.fetchmany(CHUNK_ROWS) if chunked else result.fetchall()
    while True:
        yield Piece(pd.DataFrame(list(map(tuple, rows)), columns=columns, dtype=object))
        if not chunked or not (rows := result.fetchmany(CHUNK_ROWS)):
            return
