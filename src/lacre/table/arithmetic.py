"""Rewriting an expression so that it computes what a person expects, whatever its columns' types.

In DuckDB, NaN is larger than every number, `//` rounds only whole numbers, and a date takes only
a short integer. A model stores the rewritten SQL, so these rules can change without changing it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from lacre.columns.dates import as_dates
from lacre.model.sql import locked_sql
from lacre.table.expressions import Node, children, syntax_tree

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_REMAINDER = "if({0} % {1} != 0 AND ({0} < 0) != ({1} < 0), {0} % {1} + {1}, {0} % {1})"
_FLOORED = {"%": _REMAINDER, "//": f"round(({{0}} - {_REMAINDER}) // {{1}})"}
_POWERS = ("^", "**", "pow", "power")
_FINITE = "list_filter([{0}], lambda v: isfinite(v))[1]"
_NOT_NAN = "list_filter([{0}], lambda v: NOT isnan(v))[1]"
_WHOLE = ("bigint", "hugeint", "ubigint", "uinteger")
# For arguments that a function refuses, in the order in which they are tried.
_CONVERSIONS = (
    (_WHOLE, "CAST({0} AS INTEGER)"),
    (("interval",), "epoch({0}) / 86400"),
)
_AS_DAYS = (
    (*_WHOLE, "integer", "double", "float", "decimal"),
    "to_microseconds(CAST(CAST({0} AS DOUBLE) * 86400e6 AS BIGINT))",
)


def as_expected(sql: str, columns: Mapping[str, pa.Array]) -> str:
    """`columns` give the types, and need have no rows."""
    with locked_sql(columns) as cursor:
        rewriter, tree = _Rewriter(cursor), syntax_tree(sql)
        before = rewriter.text(tree)
        rewriter.rewrite(tree)
        after = rewriter.text(tree)
    return sql if after == before else after


@dataclass(frozen=True)
class _Rewriter:
    cursor: "DuckDBPyConnection"

    def text(self, node: Node) -> str:
        select = {"type": "SELECT_NODE", "select_list": [node], "from_table": {"type": "EMPTY"}}
        select |= {"cte_map": {}, "aggregate_handling": "STANDARD_HANDLING"}
        tree = json.dumps({"error": False, "statements": [{"node": select}]})
        sql = self.cursor.execute("SELECT json_deserialize_sql(?::JSON)", [tree]).fetchall()[0][0]
        return f"({sql.removeprefix('SELECT ')})"

    def type_of(self, node: Node) -> str | None:
        """None if DuckDB refuses it, as it does whatever uses a lambda's variable."""
        import duckdb

        try:
            return str(self.cursor.sql(f"SELECT {self.text(node)} FROM rows").types[0].id)
        except duckdb.Error:
            return None

    def put(self, node: Node, form: str, *parts: Node) -> None:
        new = syntax_tree(form.format(*map(self.text, parts or [node])))
        named = {"alias": node["alias"]} if "alias" in node else {}
        node.clear()
        node.update(new, **named)

    def rewrite(self, node: Node) -> None:
        parts, name = list(children(node)), node.get("function_name", "").lower()
        for part in parts:
            self.rewrite(part)
        if name not in ("+", "-", "*", "/"):  # these hand NaN on
            for part in parts:
                if part["class"] in ("FUNCTION", "CAST") and self.type_of(part) in (
                    "double",
                    "float",
                ):
                    self.put(part, _NOT_NAN)
        if node["type"].startswith("COMPARE_"):
            self._spell_dates(parts)
        if node["class"] in ("FUNCTION", "COMPARISON", "BETWEEN") and self.type_of(node) is None:
            self._convert(node, [*_CONVERSIONS, *[_AS_DAYS] * (name in ("+", "-"))])
        if name in _FLOORED:
            self.put(node, _FLOORED[name], *children(node))
        elif name in _POWERS:
            self.put(node, _FINITE)

    def _convert(self, node: Node, conversions: list[tuple[tuple[str, ...], str]]) -> None:
        types = [self.type_of(part) for part in children(node)]
        for refused, form in conversions:
            trial = json.loads(json.dumps(node))
            for part, kind in zip(list(children(trial)), types, strict=True):
                if kind in refused:
                    self.put(part, form)
            if self.type_of(trial):
                node.update(trial)
                return

    def _spell_dates(self, sides: list[Node]) -> None:
        """Beside a date, '25/12/2020' and '2021-Q2' mean what they mean in a file."""
        texts = [
            side["literal"] for side in sides if side.get("literal", {}).get("kind") == "STRING"
        ]
        if texts and any(self.type_of(side) in ("date", "timestamp") for side in sides):
            dates = as_dates(pd.Series([text.get("text", "") for text in texts], dtype="str"))
            for text, date in zip(texts, dates, strict=True):
                if pd.notna(date) and date == date.normalize():
                    text["text"] = date.date().isoformat()
