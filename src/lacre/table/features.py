"""Which columns are features, and of what type."""

from collections.abc import Iterator

import pandas as pd

from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.types import UNIQUE_SHARE, ColumnType, decide_type, words_in
from lacre.columns.values import blank_out
from lacre.judging.result import Finding
from lacre.study.errors import StudyError, listing
from lacre.study.language import _
from lacre.study.schema import Study


def type_column(study: Study, name: str, seen: pd.Series, labelled: list[str]) -> ColumnType:
    """`labelled` lists the columns that the source itself declares to be categories."""
    source = study.lag_columns.get(name, (name,))[0]
    coded = {name, source} & {*study.features.categorical, *labelled}
    decided = decide_type(blank_out(seen, study.missing_in(name)), categorical=bool(coded))
    names_rows = name in (*study.id, *study.entity_columns) and name != study.time_column
    if names_rows and decided.kind in ("number", "date") and not (is_number(seen) or is_date(seen)):
        return ColumnType("text")  # reading "A7" among ids as a blank would merge rows
    return decided


def words_finding(study: Study, name: str, seen: pd.Series, typed: pd.Series) -> Iterator[Finding]:
    words = words_in(blank_out(seen, study.missing_in(name)), typed)
    if len(words):
        yield Finding(
            code="words_in_numbers" if is_number(typed) else "words_in_dates",
            columns=[name],
            message=_(
                "In '{column}', cells that cannot be read like the rest count as blank: {words} "
                "({count} in all).",
                column=name,
                count=len(words),
                words=listing(words.value_counts().index),
            ),
            remedy=_("List them under data.missing, or the column under features.categorical."),
        )


def choose_features(
    study: Study, seen: pd.DataFrame, types: dict[str, ColumnType], absent: list[str]
) -> tuple[list[str], list[Finding]]:
    include, by_models = study.features.include, [c for m in study.models or [] for c in m.columns]
    named = {*(include or []), *by_models, *study.lag_columns}
    never = {study.weight, *(study.split.column if study.split.by == "column" else [])}
    if barred := named & never:
        raise StudyError(f"{listing(barred)} is the weight or the sample column, never a feature.")
    if barred := set(by_models) & set(study.features.exclude):
        raise StudyError(f"models: {listing(barred)} is listed under features.exclude.")
    roles = {*never, *study.id, *study.entity, *study.split.column, *study.features.exclude}
    by_default = [] if include is not None else [n for n in types if n not in roles | named]
    lacking = [name for name in by_default if name in absent]
    unique = [
        n for n in by_default if n not in absent and types[n].kind == "text" and _unique(seen[n])
    ]
    chosen = (named - set(study.features.exclude)) | (set(by_default) - {*lacking, *unique})
    if not chosen:
        raise StudyError("no column is left to be a feature; name some under features.include.")
    findings, remedy = [], _("To use such a column all the same, name it under features.include.")
    if lacking:
        message = _(
            "Left out, because some files lack them: {columns}.", columns=listing(lacking, 30)
        )
        findings.append(
            Finding(code="column_absent", columns=lacking, message=message, remedy=remedy)
        )
    if unique:
        message = _("Left out, as text unique to each row: {columns}.", columns=listing(unique, 30))
        findings.append(Finding(code="unique_text", columns=unique, message=message, remedy=remedy))
    return [name for name in types if name in chosen], findings


def _unique(column: pd.Series) -> bool:
    text = as_text(column).dropna()
    return text.nunique() >= UNIQUE_SHARE * len(text)
