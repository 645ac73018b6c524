"""Giving an expression its types, from the columns of the study's own table."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.text import as_text, folded, is_date, is_number
from lacre.columns.types import PLAIN, are_long_codes, decide_type
from lacre.columns.values import blank_out
from lacre.model.row_steps import Derivation, Made
from lacre.model.sql import Operand, SqlType, are_fractions, locked_sql
from lacre.study.schema import Study
from lacre.table.arithmetic import as_expected
from lacre.table.expressions import Expression
from lacre.table.labels import blank_words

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
    """How expressions see a column, and its cells with the missing ones made blank."""
    missing = study.missing_in(name)
    cells = blank_out(raw, missing)
    amounts = is_number(cells) and not are_long_codes(cells)
    kind = "number" if amounts else "date" if is_date(cells) else "text"
    if kind == "text":
        cells = as_text(cells)
        values = pd.Series(cells.dropna().unique(), dtype="str")
        names_rows = name in (*study.id, *study.entity_columns) and name != study.time_column
        if not names_rows and values.str.contains(r"\d").any():
            kind = decide_type(cells).kind
    if kind == "number":
        operand = Operand(name, "number", missing, bounds=True)
        whole = not are_fractions(operand.typed(cells, PLAIN)).any()
        return replace(operand, type="whole") if whole else operand, cells
    if kind == "date":
        typed = Operand(name, "date").typed(cells, PLAIN)
        timed = (typed.dt.normalize() < typed).any()
        return Operand(name, "timestamp" if timed else "date", missing), cells
    sql = " ".join([*study.derive.values(), study.clean.where or ""])
    blanks = [word for word in blank_words(study, values)[0] if f"'{word}'" not in sql]
    missing, values = [*missing, *blanks], values[~values.isin(blanks)]
    cells = cells.mask(cells.isin(blanks))
    if len(values) and folded(values).isin(["true", "false"]).all():
        return Operand(name, "boolean", missing), cells
    lengths = values.str.len().unique()
    coded = len(lengths) == 1 and values.str.fullmatch(r"\d+").all()
    return Operand(name, "text", missing, int(lengths[0]) if coded else 0), cells


def derive(
    name: str, expression: Expression, columns: Mapping[str, tuple[Operand, pd.Series]], count: int
) -> tuple[Derivation, Made]:
    """The step that a model can repeat, and what it makes of these rows.

    `columns` gives `operand_for` each column that the expression reads.
    """
    operands = {written: columns[own][0] for written, own in expression.columns.items()}
    cells = {written: columns[own][1] for written, own in expression.columns.items()}
    for written, own in expression.columns.items():
        if operands[written].type == "text":
            texts = pd.Series(sorted({t for n, t in expression.compared if n == own}), dtype="str")
            held = cells[written][cells[written].isin(texts)].unique()
            spelt = texts[~folded(texts).duplicated(keep=False) & texts.isin(held)]
            operands[written] = replace(operands[written], spellings=spelt.tolist())
    try:
        return _derive(name, expression, operands, cells, count)
    except StudyError:
        # Dates such as "03/2011", and numbers beside "<1", can also be taken as they are written.
        as_written = {
            written: replace(operand, type="text")
            for written, operand in operands.items()
            if operand.kind != "category" and cells[written].dtype == "str"
        }
        if as_written:
            with suppress(StudyError):
                return _derive(name, expression, operands | as_written, cells, count)
        raise


def _derive(
    name: str,
    expression: Expression,
    operands: dict[str, Operand],
    cells: Mapping[str, pd.Series],
    count: int,
) -> tuple[Derivation, Made]:
    import duckdb

    empty = {n: each.as_arrow(each.typed(cells[n].head(0), PLAIN)) for n, each in operands.items()}
    try:
        sql = as_expected(expression.sql, empty)
        with locked_sql(empty) as cursor:
            result = cursor.sql(f"SELECT (\n{sql}\n) FROM rows").types[0].id
        gives = next((t for form, t in _RESULTS.items() if re.fullmatch(form, result)), None)
        if gives is None:
            raise expression.fault(
                f"the result is a {result}, but a column holds numbers, text, dates or true and false."
            )
        derivation = Derivation(name, sql, operands, gives)
        made = derivation.transform({o.column: cells[n] for n, o in operands.items()}, count, PLAIN)
    except duckdb.Error as error:
        raise expression.fault(_wrong_type(str(error), operands)) from None
    if made.error and made.columns[name].isna().all():
        raise expression.fault(_wrong_type(made.error, operands))
    if made.error or not made.failed.any():
        return derivation, replace(made, error=made.error and _first_sentence(made.error))
    return replace(derivation, gives_blanks=True), Made.whole(name, made.columns[name])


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
