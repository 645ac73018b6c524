"""SQL through a connection, whose password appears in no message."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import sqlalchemy
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, ResourceClosedError

from lacre.reading.formats import CHUNK_ROWS
from lacre.reading.headers import column_names
from lacre.reading.request import Piece, Resolver
from lacre.study.errors import RunError, StudyError
from lacre.study.secrets import scrub
from lacre.study.sections.data import Query


@contextmanager
def connect(connection: str, resolver: Resolver) -> Iterator[sqlalchemy.Connection]:
    """What is not committed is rolled back. A database that is away may return, so is retried."""
    url, reached = resolver(connection), False
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, hide_parameters=True)
    except (ImportError, NoSuchModuleError) as error:
        raise StudyError(
            f"connection '{connection}' needs a driver that is missing: {error}"
        ) from None
    try:
        with engine.connect() as link:
            reached = True
            yield link
    except DBAPIError as error:
        why = scrub(str(error.orig).strip().splitlines()[0], url.password)
        passing = error.connection_invalidated or not (reached or "authentication" in why)
        raise (RunError if passing else StudyError)(f"connection '{connection}': {why}") from None


def read_query(query: Query, resolver: Resolver, chunked: bool) -> Iterator[Piece]:
    with connect(query.connection, resolver) as link:
        plain = link.execution_options(no_parameters=True, stream_results=chunked)
        try:
            result = plain.exec_driver_sql(query.sql)
            names = column_names(list(result.keys()))
        except ResourceClosedError:
            raise StudyError("the sql returns no rows; it must be a query.") from None
        rows = result.fetchmany(CHUNK_ROWS) if chunked else result.fetchall()
        while True:
            yield Piece(pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object))
            if not chunked or not (rows := result.fetchmany(CHUNK_ROWS)):
                return
