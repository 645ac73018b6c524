"""Reading a study's SQL: which columns it uses, and whether it keeps to one row."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.names import match_names
from lacre.model.sql import locked_sql

Node = dict[str, Any]

_OTHER_ROWS = "An expression sees one row; features.history sums up earlier ones."
_VARIES = "changes from run to run, or reads the machine's state, so a model could not repeat it."
_REFUSED_FORMS = {
    "SUBQUERY": f"a subquery is not allowed. {_OTHER_ROWS}",
    "WINDOW": f"a window function (OVER) is not allowed. {_OTHER_ROWS}",
    "STAR": "* and COLUMNS are not allowed; name each column.",
    "PARAMETER": "a parameter such as ? or $1 is not allowed; write the value.",
    "POSITIONAL_REFERENCE": "a column's position is not allowed; write its name.",
}
# DuckDB calls these constant, because they are so within one query.
_STATE = re.compile(
    r"(current|pg|has|inet|json_serialize|json_deserialize)_\w+|\w+_description|local(time|timestamp)"
    r"|(session_)?user|version|getvariable|getenv|get_block_size|index_key"
)
_ADDS_ROWS = ("unnest", "unlist")
_PLAIN_SELECT = {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}


@dataclass(frozen=True)
class Expression:
    key: str
    """Where the study has it, as in "derive.age"."""
    sql: str
    columns: dict[str, str]
    """The table's name for each name that the expression writes."""
    compared: list[tuple[str, str]]
    """Each text that a column is tested to equal, after that column."""

    def fault(self, why: str) -> StudyError:
        return _fault(self.key, self.sql, why)


def _fault(key: str, sql: str, why: str) -> StudyError:
    shown = " ".join(sql.split())
    return StudyError(f'{key}: in "{shown[:200]}{"..." * (len(shown) > 200)}", {why}')


def parse(key: str, sql: str, columns: Collection[str]) -> Expression:
    def refuse(why: str) -> NoReturn:
        raise _fault(key, sql, why)

    try:
        tree = syntax_tree(sql)
        if why := next(_objections(tree), None):
            refuse(why)
        written = list(dict.fromkeys(_column_names(tree, frozenset(), columns)))
    except RecursionError:
        refuse("the nesting is too deep. Split the expression into several derived columns.")
    except SyntaxError as error:
        refuse(str(error))
    found = match_names(written, columns)
    for name in written:
        if name not in found and _STATE.fullmatch(name.lower()):
            refuse(f"{name} {_VARIES}")
        if name not in found:
            quotes = " Text goes in single quotes." * (f'"{name}"' in sql)
            refuse(f"'{name}' is not a column. {did_you_mean(name, columns)}{quotes}")
    # To DuckDB, names that differ only in the case of ASCII letters are one.
    once = {name.encode().lower(): name for name in written}.values()
    compared = [(found[name], text) for name, text in _comparisons(tree) if name in found]
    return Expression(key, sql, {name: found[name] for name in once}, compared)


def syntax_tree(sql: str) -> Node:
    with locked_sql() as cursor:
        query = "SELECT json_serialize_sql(?::VARCHAR, skip_null := true, skip_empty := true)"
        parsed = json.loads(cursor.execute(query, [f"SELECT {sql}"]).fetchall()[0][0])
    quoting = 'A name with spaces or signs goes in double quotes, as in "net income".'
    if parsed["error"] and parsed["error_type"] == "parser":
        raise SyntaxError(f"there is a {parsed['error_message'].splitlines()[0]}. {quoting}")
    nodes = [statement["node"] for statement in parsed.get("statements", [])]
    select = nodes[0] if len(nodes) == 1 else {}
    alone = set(select) <= _PLAIN_SELECT and len(select.get("select_list", [])) == 1
    if not alone or select["from_table"]["type"] != "EMPTY" or sql.rstrip().endswith(";"):
        raise SyntaxError("only one expression is allowed, with no FROM, WHERE or other statement.")
    tree: Node = select["select_list"][0]
    if "alias" in tree:
        raise SyntaxError(f"'{tree['alias']}' is left over after the expression. {quoting}")
    return tree


def children(part: Any) -> Iterator[Node]:
    for child in part.values() if isinstance(part, dict) else part:
        if isinstance(child, dict) and "class" in child:
            yield child
        elif isinstance(child, dict | list):
            yield from children(child)


def _nodes(tree: Node) -> Iterator[Node]:
    yield tree
    for child in children(tree):
        yield from _nodes(child)


def _column_names(tree: Node, bound: frozenset[str], columns: Collection[str]) -> Iterator[str]:
    if tree["class"] == "COLUMN_REF":
        name = ".".join(tree["column_names"])
        if len(tree["column_names"]) > 1 and match_names([name], columns):
            raise SyntaxError(f'the name {name} needs double quotes, as in "{name}".')
        yield from [name] * (name not in bound)
    elif tree["class"] == "LAMBDA" and tree.get("syntax_type") == "LAMBDA_KEYWORD":
        own = set(_column_names(tree["lhs"], frozenset(), columns))
        yield from _column_names(tree["expr"], bound | own, columns)
    else:
        if tree["class"] == "FUNCTION" and match_names([tree.get("schema", "")], columns):
            yield tree["schema"]  # as in name.upper()
        for child in children(tree):
            yield from _column_names(child, bound, columns)


def _comparisons(tree: Node) -> Iterator[tuple[str, str]]:
    tests = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")
    for node in _nodes(tree):
        sides = list(children(node)) if node["type"] in tests else []
        names = [side["column_names"][0] for side in sides if side["class"] == "COLUMN_REF"]
        for side in sides if len(names) == 1 else []:
            if side.get("literal", {}).get("kind") == "STRING":
                yield names[0], side["literal"].get("text", "")


def _objections(tree: Node) -> Iterator[str]:
    for node in _nodes(tree):
        if node["class"] in _REFUSED_FORMS:
            yield _REFUSED_FORMS[node["class"]]
        elif node["class"] == "FUNCTION":
            name = node["function_name"].lower()
            if name == "age" and len(list(children(node))) + ("schema" in node) < 2:
                yield f"age() of one date counts up to today. It {_VARIES}"
            elif why := _objection_to(name):
                yield f"{name}() {why}"


@cache
def _functions() -> dict[str, list[tuple[str, str | None, str | None]]]:
    query = (
        "SELECT function_name, function_type, stability, macro_definition FROM duckdb_functions()"
    )
    overloads: dict[str, list[tuple[str, str | None, str | None]]] = {}
    with locked_sql() as cursor:
        for name, kind, stability, definition in cursor.execute(query).fetchall():
            overloads.setdefault(name.lower(), []).append((kind, stability, definition))
    return overloads


@cache
def _objection_to(function: str) -> str | None:
    overloads = _functions().get(function, [])
    kinds = {kind for kind, _, _ in overloads}
    if function in _ADDS_ROWS:
        return "would add rows, which an expression may not."
    if _STATE.fullmatch(function):
        return _VARIES
    if any(overload[:2] == ("scalar", "CONSISTENT") for overload in overloads):
        return None
    if "scalar" in kinds:
        return _VARIES
    if "macro" in kinds:
        bodies = [syntax_tree(body) for kind, _, body in overloads if kind == "macro" and body]
        if any(
            _STATE.fullmatch(n) for body in bodies for n in _column_names(body, frozenset(), ())
        ):
            return _VARIES
        inner = next((why for body in bodies for why in _objections(body)), None)
        return inner and f"is not allowed, because inside it {inner}"
    if kinds & {"aggregate", "window"}:
        instead = {"max": "greatest", "min": "least"}.get(function)
        hint = f" To compare values in one row, write {instead}(a, b)." if instead else ""
        return f"is an aggregate, which combines rows. {_OTHER_ROWS}{hint}"
    if kinds:
        return "reads a file, a table or a setting, which is not allowed. data.join adds a source."
    usable = [name for name, forms in _functions().items() if forms[0][0] in ("scalar", "macro")]
    hint = did_you_mean(function, usable)
    return f"is not a function of DuckDB's SQL. {hint if hint.startswith('Did') else ''}".strip()
