"""Predictions appended to a table of a database."""

from collections.abc import Iterable
from datetime import datetime

import pandas as pd
import sqlalchemy

from lacre.study.errors import StudyError

_TYPES = {
    "b": sqlalchemy.Boolean,
    "i": sqlalchemy.BigInteger,
    "f": sqlalchemy.Double,
    "M": sqlalchemy.DateTime,
}


def append_rows(
    link: sqlalchemy.Connection,
    table: str,
    run: str,
    time: datetime,
    chunks: Iterable[pd.DataFrame],
) -> None:
    """In one transaction, which first removes what an earlier try of this scoring added."""
    given, _, name = table.rpartition(".")
    schema = given or None
    with link.begin():
        if sqlalchemy.inspect(link).has_table(name, schema):
            if "scoring" not in _columns(link, name, schema):
                raise StudyError(
                    f"the table '{table}' has no column 'scoring', so it holds something other "
                    "than predictions. Nothing was written; name another table in score.output."
                )
            ours = sqlalchemy.table(name, sqlalchemy.column("scoring"), schema=schema)
            link.execute(ours.delete().where(ours.c.scoring == run))
        for chunk in chunks:
            rows = chunk.assign(scoring=run, scored_at=time.replace(tzinfo=None))
            _widen(link, name, schema, rows)
            rows.to_sql(name, link, schema=schema, if_exists="append", index=False)


def _columns(link: sqlalchemy.Connection, name: str, schema: str | None) -> set[str]:
    return {each["name"].lower() for each in sqlalchemy.inspect(link).get_columns(name, schema)}


def _widen(link: sqlalchemy.Connection, name: str, schema: str | None, rows: pd.DataFrame) -> None:
    """Add the columns that earlier scorings did not write; their rows stay blank in them."""
    if not sqlalchemy.inspect(link).has_table(name, schema):
        return
    present, quoting = _columns(link, name, schema), link.dialect.identifier_preparer
    table = quoting.format_table(sqlalchemy.Table(name, sqlalchemy.MetaData(), schema=schema))
    for column in [each for each in rows if each.lower() not in present]:
        kind = _TYPES.get(rows[column].dtype.kind, sqlalchemy.Text)().compile(link.dialect)
        link.exec_driver_sql(f"ALTER TABLE {table} ADD {quoting.quote(column)} {kind}")
