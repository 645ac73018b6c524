"""Findings about the lines that reading left out, and the cells that it had to interpret."""

from collections.abc import Iterator
from typing import Literal

from lacre.audit.catalogue import Notice, check
from lacre.columns.errors import listing
from lacre.judging.result import Record
from lacre.study.language import N_, _

Rule = Literal[
    "notes", "total", "header", "dash_zero", "dash_unclear", "symbol", "footnote", "negative",
    "duration", "scale", "no_answer", "bound", "percent",
]  # fmt: skip


class Adjustment(Record):
    """What one rule did to one file, or to one of its columns."""

    rule: Rule
    count: int
    """Lines left out, or cells read."""
    example: str
    column: str | None = None
    became: str = ""
    """What the example was read as."""


class Adjusted(Record):
    """A table that has been read."""

    adjustments: list[Adjustment] = []


def _notices(table: Adjusted, rule: Rule, message: str) -> Iterator[Notice]:
    """One notice for a rule, however many files and columns it touched."""
    if found := [each for each in table.adjustments if each.rule == rule]:
        columns = list(dict.fromkeys(each.column for each in found if each.column))
        text = _(
            message,
            count=sum(each.count for each in found),
            example=listing([found[0].example]),
            became=found[0].became,
            columns=listing(columns, 10),
        )
        yield Notice(text, columns=columns)


_LAST_ROW = N_("Nothing to do, unless the table ends elsewhere: data.last_row names its last line.")
_AS_CATEGORY = N_("If these values are labels, list the column under features.categorical.")


@check("notes_left_out", about=Adjusted, remedy=_LAST_ROW)
def notes(table: Adjusted) -> Iterator[Notice]:
    message = N_("The lines below the table were left out ({count} in all), from {example} on.")
    return _notices(table, "notes", message)


@check("total_row_left_out", about=Adjusted, remedy=_LAST_ROW)
def total_row(table: Adjusted) -> Iterator[Notice]:
    message = N_("The row {example} sums up the other rows, so it was left out.")
    return _notices(table, "total", message)


@check(
    "header_lines_left_out",
    about=Adjusted,
    remedy=N_(
        "Nothing to do, unless another line holds the column names: data.header_row says which."
    ),
)
def header_lines(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "Lines that describe the columns, such as {example}, were left out ({count} in all)."
    )
    return _notices(table, "header", message)


@check(
    "dash_read_as_zero",
    about=Adjusted,
    remedy=N_("If a dash means that the value is unknown, set data.dash: missing."),
)
def dash_as_zero(table: Adjusted) -> Iterator[Notice]:
    message = N_("In {columns}, a dash was read as 0, as in statistical tables ({count} in all).")
    return _notices(table, "dash_zero", message)


@check("dash_unclear", about=Adjusted, remedy=N_("Set data.dash: zero, or data.dash: missing."))
def dash_unclear(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, dashes stand among the numbers ({count} in all). Nothing in the file shows "
        "whether they mean zero or unknown, so they were not read as 0."
    )
    return _notices(table, "dash_unclear", message)


@check("symbols_read_as_blank", about=Adjusted, remedy=_AS_CATEGORY)
def symbols(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, signs for an unknown value, such as {example}, count as blank "
        "({count} in all)."
    )
    return _notices(table, "symbol", message)


@check(
    "footnote_marks_removed",
    about=Adjusted,
    remedy=N_("Read the file's footnotes: they may say that these values are not like the rest."),
)
def footnotes(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, footnote marks were removed from numbers ({count} in all), so that "
        "{example} is {became}."
    )
    return _notices(table, "footnote", message)


@check("read_as_negative", about=Adjusted, remedy=_AS_CATEGORY)
def negatives(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, numbers written like {example} were read as negative ({count} in all)."
    )
    return _notices(table, "negative", message)


@check(
    "bounds_among_numbers",
    about=Adjusted,
    remedy=N_("To give such a cell another value, list it under recode."),
)
def bounds(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, some cells give only a bound ({count} in all). As a number, {example} "
        "counts as {became}."
    )
    return _notices(table, "bound", message)


@check("percentages_rescaled", about=Adjusted, remedy=N_("Nothing to do."))
def percentages(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, the files hold percentages on two scales. They were put on one ({count} "
        "cells in all), so that {example} is {became}."
    )
    return _notices(table, "percent", message)


@check("durations_in_seconds", about=Adjusted, remedy=_AS_CATEGORY)
def durations(table: Adjusted) -> Iterator[Notice]:
    message = N_("In {columns}, durations were read as seconds, so that {example} is {became}.")
    return _notices(table, "duration", message)


@check("scale_read_as_number", about=Adjusted, remedy=_AS_CATEGORY)
def scales(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, only some values have a label, so the values stay numbers: {example} is "
        "{became}."
    )
    return _notices(table, "scale", message)


@check(
    "no_answer_read_as_blank",
    about=Adjusted,
    remedy=N_("If the scales have other such codes, list them by column under data.missing."),
)
def no_answers(table: Adjusted) -> Iterator[Notice]:
    message = N_(
        "In {columns}, codes that are no point of the scale count as blank ({count} in all), such "
        "as {became}, labelled {example}."
    )
    return _notices(table, "no_answer", message)
