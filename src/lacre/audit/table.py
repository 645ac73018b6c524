"""Findings about building the table: filters, joins, expressions and the columns left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.columns.errors import listing
from lacre.columns.target import Label, Target, classes_in
from lacre.study.language import N_, _, percent
from lacre.table.cleaning import Cleaned
from lacre.table.features import FeatureChoice
from lacre.table.filters import looks_like_a_comparison
from lacre.table.remarks import (
    AssumedKnown,
    AssumedZone,
    DelayedHistory,
    FailedExpression,
    LateEvents,
    LostWords,
    UnmatchedEvents,
    UnmatchedRows,
    UnmatchedValues,
    UntimedEvents,
)
from lacre.tasks.task import task_of

_INCLUDE = N_(
    "To use such a column all the same, list it with the other features under features.include, "
    "which takes the place of any features.exclude."
)
_WORDS = N_("List them under data.missing, or the column under features.categorical.")
_SPELLING = N_("Check the spelling. If the value may appear in later data, nothing is wrong.")


@dataclass(frozen=True)
class AbsentPositives:
    target: str
    absent: list[Label]
    labels: pd.Series


def rows_to_audit(
    seen: np.ndarray, truth: np.ndarray, target: Target, most: int = 200_000
) -> np.ndarray:
    """The rows `seen`; of a huge table, an even sample of them and every row of a rare class."""
    rows = np.flatnonzero(seen)
    kept = np.arange(len(rows)) % (len(rows) // most + 1) == 0
    groups = task_of(target).groups(truth[rows])
    return rows[kept | (np.bincount(groups)[groups] < 1000)]


@check(
    "join_unmatched",
    about=UnmatchedRows,
    remedy=N_(
        "Check how both tables spell these keys; recode can change ours to match theirs. If the "
        "other table simply lacks them, nothing is wrong."
    ),
)
def rows_without_a_match(join: UnmatchedRows) -> Iterator[Notice]:
    message = _(
        "In {key}, {count} rows ({share}) found no match by {by}, so their joined columns are "
        "blank. The commonest such keys are {examples}.",
        key=join.key,
        count=join.count,
        share=percent(join.count / join.among),
        by=listing(join.by),
        examples=listing(join.examples),
    )
    yield Notice(message, join.by)


@check(
    "events_unmatched",
    about=UnmatchedEvents,
    remedy=N_(
        "Check how both tables spell these keys; the event table's own recode can change them. If "
        "the study is not about those entities, nothing is wrong."
    ),
)
def events_without_a_row(events: UnmatchedEvents) -> Iterator[Notice]:
    message = _(
        "In {table}, {count} events ({share}) match no row by {by}. The commonest such keys are "
        "{examples}.",
        table=f"events.{events.table}",
        count=events.count,
        share=percent(events.count / events.among),
        by=listing(events.by),
        examples=listing(events.examples),
    )
    yield Notice(message, events.by)


@check(
    "events_without_time",
    about=UntimedEvents,
    remedy=N_("Correct their times, or leave them out with the event table's own `where`."),
)
def events_without_a_time(events: UntimedEvents) -> Iterator[Notice]:
    yield Notice(
        _(
            "In {table}, {count} events have no readable time in '{column}', and take no part.",
            table=f"events.{events.table}",
            count=events.count,
            column=events.column,
        )
    )


@check(
    "events_begin_late",
    about=LateEvents,
    remedy=N_("If the list does not reach that far back, leave those rows out with clean.where."),
)
def rows_before_the_events(events: LateEvents) -> Iterator[Notice]:
    yield Notice(
        _(
            "The rows begin at {first_row}, but {table} begins at {first_event}. The outcome of "
            "{count} earlier rows says that nothing happened.",
            table=f"events.{events.table}",
            count=events.count,
            first_row=events.first_row,
            first_event=events.first_event,
        )
    )


def _no_row_has(found: UnmatchedValues) -> str:
    return _(
        "{key} names {values}, but no row has that in '{column}', which holds values such as {known}.",
        key=found.key,
        values=listing(found.values, 10),
        column=found.column,
        known=listing(_nearest_first(found)),
    )


def _nearest_first(found: UnmatchedValues) -> list[str]:
    wanted = found.values[0].casefold()
    return sorted(found.known, key=lambda v: -SequenceMatcher(None, wanted, v.casefold()).ratio())


@check("filter_unmatched", about=UnmatchedValues, remedy=_SPELLING)
def idle_filter(found: UnmatchedValues) -> Iterator[Notice]:
    if not found.key.startswith("clean."):
        return
    remedy = None
    if comparisons := [value for value in found.values if looks_like_a_comparison(value)]:
        name = found.column if found.column.isidentifier() else f'"{found.column}"'
        test = f"{name} {comparisons[0]}"
        remedy = _(
            "clean.keep and clean.drop list exact values. To compare, write under clean.where the "
            "condition that a row must meet to stay: {condition}",
            condition=f"not ({test})" if found.key == "clean.drop" else test,
        )
    yield Notice(_no_row_has(found), [found.column], remedy)


@check("value_unmatched", about=UnmatchedValues, remedy=_SPELLING)
def idle_value(found: UnmatchedValues) -> Iterator[Notice]:
    if not found.key.startswith("clean."):
        yield Notice(_no_row_has(found), [found.column])


@check("positive_absent", about=AbsentPositives, remedy=_SPELLING)
def idle_positive(found: AbsentPositives) -> Iterator[Notice]:
    if found.absent:
        message = _(
            "positive names {values}, but no row has that in '{column}', whose values are {known}.",
            values=listing(found.absent),
            column=found.target,
            known=listing(classes_in(found.labels), 20),
        )
        yield Notice(message, [found.target])


@check(
    "expression_failed",
    about=FailedExpression,
    remedy=N_(
        "Say what such rows should get, as in: case when x > 0 then ln(x) else 0 end. If a blank "
        "is right, write try(...) around the expression."
    ),
)
def failed_expression(failed: FailedExpression) -> Iterator[Notice]:
    yield Notice(
        _(
            "{key} could not be computed for some rows ({why}), which got a blank. It is blank "
            "in {count} rows in all.",
            key=failed.key,
            why=failed.why,
            count=failed.blanks,
        )
    )


@check(
    "history_delayed",
    about=DelayedHistory,
    remedy=N_("Nothing to do: a real forecast could not have used anything later."),
)
def delayed_history(delayed: DelayedHistory) -> Iterator[Notice]:
    message = _(
        "The target is known only later, so {columns} can use nothing more recent than the last "
        "target that had arrived by each row's time.",
        columns=listing(delayed.columns, 30),
    )
    yield Notice(message, delayed.columns)


@check(
    "known_at_assumed",
    about=AssumedKnown,
    remedy=N_(
        "If it comes later, as a flight's delay does, name the column that says when under "
        "forecast.known_at, or give a duration under forecast.known_after."
    ),
)
def assumed_known(history: AssumedKnown) -> Iterator[Notice]:
    message = _(
        "{columns} takes the target of each earlier row as known from that row's own moment.",
        columns=listing(history.columns),
    )
    yield Notice(message, history.columns)


@check(
    "zone_assumed",
    about=AssumedZone,
    remedy=N_("If it is on another clock, name that one under split.zone."),
)
def assumed_zone(join: AssumedZone) -> Iterator[Notice]:
    message = _(
        "In {key}, '{zoned}' has a time zone and '{plain}' has none, so '{plain}' was read on the "
        "clock of '{zoned}'.",
        key=join.key,
        zoned=join.zoned,
        plain=join.plain,
    )
    yield Notice(message)


@check("column_absent", about=FeatureChoice, remedy=_INCLUDE)
def absent_columns(choice: FeatureChoice) -> Iterator[Notice]:
    if names := choice.absent:
        message = _(
            "Left out, because some files lack them: {columns}.", columns=listing(names, 30)
        )
        yield Notice(message, names)


@check("unique_text", about=FeatureChoice, remedy=_INCLUDE)
def unique_text(choice: FeatureChoice) -> Iterator[Notice]:
    if names := choice.unique:
        message = _(
            "Left out, as ids, names or addresses that differ in every row: {columns}.",
            columns=listing(names, 30),
        )
        yield Notice(message, names)


@check(
    "part_of_target",
    about=FeatureChoice,
    remedy=N_(
        "If one of them is known before the outcome, and is not made from the target itself, name "
        "it under features.include."
    ),
)
def parts_of_the_target(choice: FeatureChoice) -> Iterator[Notice]:
    if names := choice.near_target:
        message = _(
            "Left out, because the target is made from them, or they are made from the target or "
            "its parts: {columns}.",
            columns=listing(names, 30),
        )
        yield Notice(message, names)


def _lost(words: LostWords) -> Notice:
    column = ".".join(filter(None, [words.table, words.column]))
    message = _(
        "In '{column}', cells that cannot be read like the rest count as blank: {words} "
        "({count} in all).",
        column=column,
        count=words.count,
        words=listing(words.words),
    )
    remedy = words.table and _(
        "Correct them, or list them under {key}.", key=f"events.{words.table}.missing"
    )
    return Notice(message, [column], remedy)


@check("words_in_numbers", about=LostWords, remedy=_WORDS)
def words_in_numbers(words: LostWords) -> Iterator[Notice]:
    if not words.dates:
        yield _lost(words)


@check("words_in_dates", about=LostWords, remedy=_WORDS)
def words_in_dates(words: LostWords) -> Iterator[Notice]:
    if words.dates:
        yield _lost(words)


@check(
    "rows_dropped",
    about=Cleaned,
    remedy=N_("Nothing to do if that is expected: `lacre score` predicts rows without a target."),
)
def dropped_rows(cleaned: Cleaned) -> Iterator[Notice]:
    reasons = ("no_target", "no_period", "no_sample")
    if lost := sum(cleaned.dropped.get(reason, 0) for reason in reasons):
        yield Notice(
            _("{count} rows lack a target, a time or a sample, and take no part.", count=lost)
        )
