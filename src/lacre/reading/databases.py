"""SQL through a connection, whose password appears in no message."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, OperationalError, ResourceClosedError

from lacre.columns.errors import StudyError
from lacre.reading.headers import chosen_table, column_names
from lacre.reading.request import CHUNK_ROWS, Piece, Request, Resolver
from lacre.reading.typed_files import arrow_piece
from lacre.study.errors import RunError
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
_WRITE_REFUSED = re.compile(
    r"read.?only|not authorized|authorization denied|disabled by configuration", re.IGNORECASE
)
_ONLY_READS = "the sql must be a query: Lacre only reads from a source"

# SQLSTATEs of a lost link, a deadlock, a lack of resources, a timeout or shutdown, and a lock.
_MAY_PASS_STATES = ("08", "40", "53", "57", "55P03")
_MAY_PASS = re.compile(
    r"(?:database|table) is locked|could not set lock|deadlock (?:found|detected|victim)"
    r"|timeout (?:exceeded|expired)|execution time exceeded",
    re.IGNORECASE,
)
_WRONG_LOGIN = re.compile(r"authentication|access denied|does not exist", re.IGNORECASE)
_QUOTED_VALUE = re.compile(r"""(?<=: )".*|(?<=value )".*"|(?<=entry )'.*'|(?<=: )'.*'""")


@contextmanager
def connect(
    connection: str, resolver: Resolver, *, read_only: bool = False
) -> Iterator[sqlalchemy.Connection]:
    """What is not committed is rolled back. A database that is away or busy is retried."""
    url, reached = resolver(connection), False
    options = {}
    if (
        read_only
        and url.get_backend_name() == "sqlite"
        and url.database not in (None, "", ":memory:")
    ):
        options["creator"] = partial(_open_sqlite, _database_file(url, connection))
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
        state = getattr(error.orig, "pgcode", None) or getattr(error.orig, "sqlstate", None) or ""
        if state.startswith("22") or not (state or read_only):  # it may quote a cell
            why = _QUOTED_VALUE.sub("...", why)
        away = not reached and isinstance(error, OperationalError) and not _WRONG_LOGIN.search(why)
        passing = away or error.connection_invalidated or state.startswith(_MAY_PASS_STATES)
        raise _failure(f"connection '{connection}': {why}", passing) from None


def _failure(message: str, passing: bool = False) -> Exception:
    return RunError(message) if passing or _MAY_PASS.search(message) else StudyError(message)


def _database_file(url: sqlalchemy.URL, connection: str) -> Path:
    if not (path := Path(url.database or "")).is_file():
        raise StudyError(f"connection '{connection}': there is no database file '{path}'.")
    return path


@contextmanager
def _duckdb(path: Path, subject: str) -> Iterator[Any]:
    """Neither a query nor a view in the file can reach any other file."""
    import duckdb

    shut = {"enable_external_access": False, "lock_configuration": True}
    try:
        with duckdb.connect(str(path), read_only=True, config={**shut}) as link:
            yield link
    except (duckdb.Error, OSError) as error:
        why = str(error).strip().splitlines()[0]
        why = f"{_ONLY_READS} ({why})." if _WRITE_REFUSED.search(why) else why
        busy = "different configuration" in why
        raise _failure(f"{subject}: {why}", busy) from None


def _duckdb_pieces(link: Any, sql: str, chunked: bool) -> Iterator[Piece]:
    if (result := link.sql(sql)) is None:
        raise StudyError("the sql returns no rows; it must be a query.")
    column_names(result.columns)
    batches = pa.RecordBatchReader.from_stream(result)
    parts = iter(batches) if chunked else iter([batches.read_all()])
    yield arrow_piece(next(parts, batches.schema.empty_table()))
    yield from map(arrow_piece, parts)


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
    url = resolver(query.connection)
    if url.get_backend_name() == "duckdb":
        with _duckdb(
            _database_file(url, query.connection), f"connection '{query.connection}'"
        ) as duck:
            yield from _duckdb_pieces(duck, query.sql, chunked)
        return
    with connect(query.connection, lambda _: url, read_only=True) as link:
        plain = link.execution_options(no_parameters=True, stream_results=chunked)
        try:
            result = plain.exec_driver_sql(query.sql)
            names = list(result.keys())
        except ResourceClosedError:
            raise StudyError("the sql returns no rows; it must be a query.") from None
        yield from _pieces(names, result, chunked)


def read_database(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    """One table or view of a SQLite or DuckDB file. Both kinds are often named .db."""
    with path.open("rb") as file:
        is_duckdb = file.read(12).endswith(b"DUCK")
    if is_duckdb:
        with _duckdb(path, "DuckDB") as duck:
            listed = duck.execute(
                "select nullif(schema_name, 'main'), table_name, column_name "
                "from duckdb_columns() where not internal"
            )
            yield from _duckdb_pieces(duck, _whole_table(listed.fetchall(), request), chunked)
        return
    try:
        with closing(_open_sqlite(path)) as link:
            listed = link.execute(
                "select null, t.name, c.name from sqlite_master t, pragma_table_info(t.name) c "
                "where t.type in ('table', 'view') and t.name not glob 'sqlite_*'"
            )
            result = link.execute(_whole_table(listed.fetchall(), request))
            yield from _pieces([column[0] for column in result.description], result, chunked)
    except sqlite3.DatabaseError as error:
        raise _failure(f"the file is not a readable SQLite or DuckDB database ({error}).") from None


def _whole_table(columns: list[tuple[str | None, str, str]], request: Request) -> str:
    """The query for the study's table, given each column with its schema and its table."""
    tables: dict[str, list[str]] = {}
    quoted = {}
    for *place, column in columns:
        parts = list(filter(None, place))
        tables.setdefault(name := ".".join(parts), []).append(column)
        quoted[name] = ".".join('"' + part.replace('"', '""') + '"' for part in parts)
    if not tables:
        raise StudyError("the database holds no table.")
    return f"select * from {quoted[chosen_table(tables, request)]}"


def _pieces(names: list[str], result: Any, chunked: bool) -> Iterator[Piece]:
    columns = column_names(names)
    rows = result.fetchmany(CHUNK_ROWS) if chunked else result.fetchall()
    while True:
        yield Piece(pd.DataFrame(list(map(tuple, rows)), columns=columns, dtype=object))
        if not chunked or not (rows := result.fetchmany(CHUNK_ROWS)):
            return
