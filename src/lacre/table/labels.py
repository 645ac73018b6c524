"""Reading the target's column."""

import re
from collections.abc import Iterable

import pandas as pd

from lacre.columns.bounds import bound_values
from lacre.columns.errors import StudyError, listing
from lacre.columns.names import fold, match_names
from lacre.columns.numbers import CODE, DASH, as_numbers
from lacre.columns.target import Target, label_key, yes_or_no
from lacre.columns.text import (
    NOT_AVAILABLE,
    as_text,
    by_value,
    is_date,
    is_number,
    say_unknown,
)
from lacre.columns.types import decide_type, words_in
from lacre.columns.values import blank_out
from lacre.study.schema import Study
from lacre.table.expressions import parse
from lacre.table.targets import task_choice

_WRITTEN_FOR_BLANK = {*NOT_AVAILABLE, "?", "..", "...", ":"}


def blank_words(study: Study, cells: Iterable[object]) -> tuple[list[str], list[str]]:
    """Of a category's words like NA: those that are blanks, and those that may be classes."""
    named: set[object] = {*study.data.not_missing, *(study.positive or study.classes or [])}
    named |= {new for values in study.recode.values() for new in values.values()}
    words = {str(cell) for cell in cells}
    found = sorted(word for word in words if fold(word) in _WRITTEN_FOR_BLANK)
    others = words - set(found)
    found = [word for word in found if fold(word) not in map(label_key, named)]
    if not found or {yes_or_no(word) for word in others} == {True, False}:
        return found, []
    codes = all(re.fullmatch("[A-Z]{2}", word) for word in others)
    # Among other codes NA is Namibia, and None is an answer to many a question.
    found = [w for w in found if fold(w) != "none" and not (codes and others and w == "NA")]
    spelt_out = len(set(map(fold, others))) == 2 and not all(map(str.isupper, others))
    doubtful = [] if spelt_out else [word for word in found if fold(word) in ("na", "n/a", "nan")]
    return [word for word in found if word not in doubtful], doubtful


def tidy_labels(study: Study, raw: pd.Series, known: Target | None = None) -> pd.Series:
    """The target's cells as numbers, truth values or text; blank where there is no target.

    A few new rows may not show what kind of target it is, so a model says what it has `known`.
    """
    labels = blank_out(raw, study.missing_in(study.target))
    if is_date(labels):
        raise StudyError(f"target '{study.target}' holds dates; it needs numbers or classes.")
    if pd.api.types.infer_dtype(labels) == "boolean":
        return labels
    if is_number(labels):
        return as_numbers(labels)
    text = as_text(labels)
    numbers = as_numbers(text).fillna(by_value(text, bound_values))
    if known and (known.event or not known.classes):
        return numbers
    if decide_type(text).kind != "number":
        blanks, doubtful = blank_words(study, text.dropna().unique())
        if known:
            classes = {label_key(label) for label in known.classes}
            blanks = [word for word in blanks + doubtful if fold(word) not in classes]
        return text.mask(text.isin(blanks))
    if text.str.fullmatch(CODE).any() or _are_classes(study, text, numbers):
        return text.mask(say_unknown(text))
    return numbers


def _are_classes(study: Study, text: pd.Series, numbers: pd.Series) -> bool:
    """ "4+" or "4-6" beside 1, 2 and 3 is a class, while "Unknown" beside them is a blank."""
    if words_in(text, numbers).str.contains(r"\d").any():
        return numbers.nunique() <= 20
    if as_numbers(text).count() == numbers.count():
        return False
    return task_choice(study).takes_for_classes(numbers.nunique())


def require_clear_labels(study: Study, raw: pd.Series, labels: pd.Series) -> None:
    """Stop at a word that may be a class or a blank, and at many amounts that cannot be read."""
    name = study.target
    if labels.dtype == "str" and (doubtful := blank_words(study, labels.dropna().unique())[1]):
        word = doubtful[0]
        raise StudyError(
            f"target '{name}' holds '{word}' in {(labels == word).sum():,} rows, and nothing shows "
            f"whether that is a class. If those rows have no outcome, set data.missing: [{word}]. "
            f"If it is a class, set data.not_missing: [{word}]."
        )
    if not is_number(labels) or is_number(raw):
        return
    lost = words_in(blank_out(raw, [*study.missing_in(name), *study.recode.get(name, {})]), labels)
    if dashes := int(lost.str.match(DASH).sum()):
        raise StudyError(
            f"target '{name}' holds a dash in {dashes:,} rows, and nothing shows whether that means "
            "zero or unknown. Set data.dash to zero or missing."
        )
    lost = lost[lost.str.contains(r"\d") & ~say_unknown(lost)]
    if len(lost) > 0.01 * len(raw):
        raise StudyError(
            f"target '{name}' holds numbers, but {len(lost):,} cells such as "
            f"{listing(lost.unique(), 3)} cannot be read as one. Give each a number under "
            "recode, or list it under data.missing to leave its rows out."
        )


def require_inputs(study: Study, source: pd.DataFrame, labels: pd.Series) -> None:
    """Stop where the `else` of a derived target takes the rows whose outcome is not known."""
    sql = study.derive.get(study.target, "")
    if not re.search(r"(?i)\belse\b|\bif\s*\(", sql) or re.search(
        r"(?i)\bnull\b|ifnull|coalesce", sql
    ):
        return
    known = [*source, *(w for w in study.expression_words if not match_names([w], source.columns))]
    names = list(parse(f"derive.{study.target}", sql, known).columns.values())
    if not names or any(name not in source or name in study.recode for name in names):
        return
    invented = labels.notna().to_numpy().copy()
    for name in names:
        cells = blank_out(source[name], study.missing_in(name))
        if cells.dtype == "str" and "'NA'" not in sql:
            cells = cells.mask(cells.isin(blank_words(study, cells.dropna().unique())[0]))
        invented &= cells.isna().to_numpy()
    if invented.any():
        raise StudyError(
            f"derive.{study.target} gives a target to {invented.sum():,} rows in which "
            f"'{names[0]}' is blank. If their outcome is unknown, begin with: case when "
            f'"{names[0]}" is null then null. Otherwise put their value in place of that last null.'
        )
