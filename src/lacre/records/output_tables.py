"""Predictions appended to a table of a database, which is widened where it could not hold them."""

import hashlib
import logging
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime

import pandas as pd
import sqlalchemy
from sqlalchemy import types
from sqlalchemy.exc import NotSupportedError, ProgrammingError

from lacre.columns.errors import StudyError
from lacre.columns.text import as_text

_TYPES = {
    "b": types.Boolean(),
    "i": types.BigInteger(),
    "u": types.BigInteger(),
    "f": types.Double(),
    "M": types.DateTime(),
}
# A table from before these columns goes on without them, if the account may not add any.
_OPTIONAL = ("problem", "target_time", "ahead")


def append_rows(
    link: sqlalchemy.Connection,
    table: str,
    run: str,
    time: datetime,
    chunks: Iterable[pd.DataFrame],
) -> None:
    """Append the rows in one transaction, which first removes those of an earlier try."""
    schema, _, name = table.rpartition(".")
    output = _OutputTable(link, name, schema or None)
    if output.short(name) != name:
        raise StudyError(f"the name '{name}' in score.output is too long for this database.")
    with link.begin():
        if stored := output.columns():
            if not (scoring := _stored_name("scoring", stored)):
                raise StudyError(
                    f"the table '{table}' has no column 'scoring', so it holds something other "
                    "than predictions. Nothing was written; name another table in score.output."
                )
            ours = output.with_columns({scoring: types.Text()})
            link.execute(ours.delete().where(ours.columns[0] == run))
        for chunk in chunks:
            output.append(chunk.assign(scoring=run, scored_at=time.replace(tzinfo=None)))


@dataclass(frozen=True)
class _OutputTable:
    link: sqlalchemy.Connection
    name: str
    schema: str | None

    def columns(self) -> dict[str, types.TypeEngine]:
        inspector = sqlalchemy.inspect(self.link)
        if not inspector.has_table(self.name, self.schema):
            return {}
        return {c["name"]: c["type"] for c in inspector.get_columns(self.name, self.schema)}

    def with_columns(self, kinds: dict[str, types.TypeEngine]) -> sqlalchemy.Table:
        columns = (sqlalchemy.Column(*each, key=f"c{n}") for n, each in enumerate(kinds.items()))
        return sqlalchemy.Table(self.name, sqlalchemy.MetaData(), *columns, schema=self.schema)

    def cut(self, name: str, spare: int = 0) -> str:
        return name.encode()[: self.link.dialect.max_identifier_length - spare].decode(
            errors="ignore"
        )

    def short(self, name: str) -> str:
        """A name that the database will not cut, and that differs where the long ones do."""
        tail = f"_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        return name if self.cut(name) == name else self.cut(name, len(tail)) + tail

    def append(self, rows: pd.DataFrame) -> None:
        if not (stored := self.columns()):
            stored = {self.short(name): _type_of(rows[name]) for name in rows}
            self.with_columns(stored).create(self.link)
        cuts, kinds, cells = [self.cut(name) for name in rows], {}, []
        for (given, values), cut in zip(rows.items(), cuts, strict=True):
            # The database itself may have cut the name, when the table was made.
            name = cut if cut in stored and cuts.count(cut) == 1 else self.short(given)
            name = _stored_name(name, stored) or name
            if name not in stored and not self._added(name, _type_of(values)):
                continue
            kinds[name], held = self._fitted(name, stored.get(name, _type_of(values)), values)
            cells.append(held.astype(object).where(held.notna(), None).tolist())
        if len(rows):
            table = self.with_columns(kinds)
            keys = table.columns.keys()
            records = [dict(zip(keys, row, strict=True)) for row in zip(*cells, strict=True)]
            self.link.execute(table.insert(), records)

    def _added(self, name: str, kind: types.TypeEngine) -> bool:
        """Add a column that earlier scorings did not write; their rows stay blank in it."""
        try:
            self._alter("ADD {column} {type}", name, kind)
        except ProgrammingError:
            if name not in _OPTIONAL:
                raise
            logging.getLogger(__name__).warning(
                "This account may not add the column '%s' to '%s', so it is left out.",
                name,
                self.name,
            )
            return False
        return True

    def _fitted(
        self, name: str, kind: types.TypeEngine, values: pd.Series
    ) -> tuple[types.TypeEngine, pd.Series]:
        """The column's type once it can hold the values, and the values in that type."""
        dialect = self.link.dialect.name
        if (held := _held_as(kind, values)) is not None:
            # Text goes as it is, also to a type of the user's own, such as uuid.
            if held.dtype == "str":
                return types.NullType(), held
            return _type_of(held) if isinstance(kind, types.NullType) else kind, held
        # SQLite keeps any value in any column, but takes the text "007" for 7 among numbers.
        if dialect == "sqlite" and (
            values.dtype.kind != "O" or pd.to_numeric(as_text(values), "coerce").isna().all()
        ):
            return self._fitted(name, _type_of(values), values)
        wider = next(each for each in _wider_than(kind) if _held_as(each, values) is not None)
        why = "only PostgreSQL's columns are changed for you"
        if dialect == "postgresql":
            try:
                self._alter("ALTER {column} TYPE {type} USING {column}::{type}", name, wider)
                return self._fitted(name, wider, values)
            except (ProgrammingError, NotSupportedError) as error:
                why = str(error.orig).splitlines()[0]
        raise StudyError(
            f"the column '{name}' of the table '{self.name}' is {kind}, which cannot hold this "
            f"scoring's values ({why}). Nothing was written; change its type to {wider}, or name "
            "another table in score.output."
        )

    def _alter(self, change: str, name: str, kind: types.TypeEngine) -> None:
        dialect = self.link.dialect
        table = dialect.identifier_preparer.format_table(self.with_columns({}))
        change = change.format(
            column=dialect.identifier_preparer.quote(name), type=kind.compile(dialect)
        )
        # In PostgreSQL, a refusal would end the whole transaction.
        with self.link.begin_nested() if dialect.name == "postgresql" else nullcontext():
            self.link.exec_driver_sql(f"ALTER TABLE {table} {change}")


def _stored_name(name: str, stored: Iterable[str]) -> str | None:
    alike = [each for each in stored if each.lower() == name.lower()]
    return name if name in alike else next(iter(alike), None)


def _type_of(values: pd.Series) -> types.TypeEngine:
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return types.DateTime(timezone=True)
    kind = _TYPES.get(values.dropna().infer_objects().dtype.kind, types.Text())
    return types.Text() if _held_as(kind, values) is None else kind


def _wider_than(kind: types.TypeEngine) -> list[types.TypeEngine]:
    if isinstance(kind, types.Integer):
        return [types.BigInteger(), types.Numeric(asdecimal=False), types.Text()]
    if isinstance(kind, types.Float):
        return [types.Double(), types.Text()]
    return [*[types.DateTime()] * isinstance(kind, types.Date), types.Text()]


def _held_as(kind: types.TypeEngine, values: pd.Series) -> pd.Series | None:
    """The values as a column of this type would hold them, or None if that would change one."""
    try:
        if isinstance(kind, types.Boolean):
            held = values.astype("boolean")
        elif isinstance(kind, types.Integer):
            bits = {"BIG": 64, "SMA": 16}.get(type(kind).__name__[:3].upper(), 32)
            held = pd.to_numeric(values, dtype_backend="numpy_nullable").astype(f"Int{bits}")
        elif isinstance(kind, types.Numeric | types.Float):
            held = values.astype("float32" if isinstance(kind, types.REAL) else "float64")
            held = held.astype("float64")
        elif isinstance(kind, types.DateTime):
            held = pd.to_datetime(values, format="ISO8601")
            if held.dt.tz and not kind.timezone:
                return held.dt.tz_convert(None)  # as UTC, like `scored_at`
        elif isinstance(kind, types.Date):
            held = pd.to_datetime(values, format="ISO8601").dt.date
        else:
            return values if isinstance(kind, types.NullType) else as_text(values)
    except (TypeError, ValueError, OverflowError):
        return None
    unchanged = held.dtype == values.dtype and held.equals(values)
    return held if unchanged or as_text(held).equals(as_text(values)) else None
