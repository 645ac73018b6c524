"""Giving an expression its types, from the columns of the study's own table."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lacre.columns.text import as_text, folded, is_date, is_number
from lacre.columns.types import PLAIN, decide_type
from lacre.columns.values import blank_out
from lacre.model.row_steps import Derivation
from lacre.model.sql import Operand, SqlType, are_fractions, locked_sql
from lacre.study.schema import Study
from lacre.table.expressions import Expression

_RESULTS: dict[str, SqlType] = {
    r"u?(tiny|small|big|huge)int|u?integer": "whole",
    r"float|double|decimal|bignum": "number",
    r"boolean": "boolean",
    r"date|timestamp.*": "timestamp",
    r"interval": "interval",
    r"varchar|enum|time|uuid|\"?null\"?": "text",
}
_IN_WORDS = {
    "whole": "whole numbers",
    "number": "numbers",
    "boolean": "true or false",
    "date": "dates",
    "timestamp": "dates with times",
    "interval": "lengths of time",
    "text": "text",
}


def operand_for(study: Study, name: str, raw: pd.Series) -> tuple[Operand, pd.Series]:
    """How expressions see a column, and its cells in that type."""
    missing = study.missing_in(name)
    cells = blank_out(raw, missing)
    kind = "number" if is_number(cells) else "date" if is_date(cells) else "text"
    if kind == "text":
        values = pd.Series(as_text(cells).dropna().unique(), dtype="str")
        if len(values) and folded(values).isin(["true", "false"]).all():
            operand = Operand(name, "boolean", missing)
            return operand, operand.typed(raw, PLAIN)
        names_rows = name in (*study.id, *study.entity_columns) and name != study.time_column
        if not names_rows and values.str.contains(r"\d").any():
            kind = decide_type(cells).kind
    if kind == "number":
        typed = Operand(name, "number").typed(cells, PLAIN)
        return Operand(name, "number" if are_fractions(typed).any() else "whole", missing), typed
    if kind == "date":
        typed = Operand(name, "date").typed(cells, PLAIN)
        timed = (typed.dt.normalize() < typed).any()
        return Operand(name, "timestamp" if timed else "date", missing), typed
    lengths = values.str.len().unique()
    coded = len(lengths) == 1 and values.str.fullmatch(r"\d+").all()
    return Operand(name, "text", missing, int(lengths[0]) if coded else 0), as_text(cells)


def derive(
    name: str, expression: Expression, columns: Mapping[str, tuple[Operand, pd.Series]], count: int
) -> tuple[Derivation, pd.Series, str | None]:
    """The step that a model can repeat, its values here, and why some rows failed, if any did.

    `columns` gives `operand_for` each column that the expression reads.
    """
    import duckdb

    operands = {written: columns[own][0] for written, own in expression.columns.items()}
    typed = {written: columns[own][1] for written, own in expression.columns.items()}
    empty = {written: each.as_arrow(typed[written].head(0)) for written, each in operands.items()}
    try:
        with locked_sql(empty) as cursor:
            result = cursor.sql(f"SELECT (\n{expression.sql}\n) FROM rows").types[0].id
        gives = next((t for form, t in _RESULTS.items() if re.fullmatch(form, result)), None)
        if gives is None:
            raise expression.fault(
                f"the result is a {result}, but a column holds numbers, text, dates or true and false."
            )
        derivation = Derivation(name, expression.sql, operands, gives)
        values, failure = derivation.compute(typed, count)
    except duckdb.Error as error:
        raise expression.fault(_wrong_type(str(error), operands)) from None
    if failure and values.isna().all():
        raise expression.fault(_wrong_type(failure, operands))
    if gives == "whole" and values.notna().all() and not are_fractions(values).any():
        values = values.astype(np.int64)
    return derivation, values, failure and _first_sentence(failure)


def require_condition(expression: Expression, derivation: Derivation) -> None:
    if derivation.gives != "boolean":
        raise expression.fault(
            f"the result is {_IN_WORDS[derivation.gives]}, but a condition must be true or false. "
            "Compare it with something, as in year >= 1960."
        )


def _first_sentence(error: str) -> str:
    line = re.sub(r"^[\w ]+ Error: ", "", error.splitlines()[0])
    return line.partition(". ")[0].rstrip(".")[:200]


def _wrong_type(error: str, operands: Mapping[str, Operand]) -> str:
    holds = "; ".join(f"'{o.column}' holds {_IN_WORDS[o.type]}" for o in operands.values())
    return (
        f"a value has the wrong type or range ({_first_sentence(error)}). "
        + f"Here {holds}. " * bool(holds)
        + "To convert a value, write try_cast(x as double), try_cast(x as date) or cast(x as text)."
    )
