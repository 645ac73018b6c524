"""Checks on the rows before any training. They are never shown the validation sample."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.audit.leaks import find_leaks
from lacre.columns.fingerprints import row_hashes
from lacre.columns.target import Target
from lacre.columns.text import fold, is_date, is_number
from lacre.judging.drift import drift, profile, tally
from lacre.judging.result import Finding
from lacre.study.errors import listing
from lacre.study.language import _, percent
from lacre.study.schema import Study

_ID_WORDS = {"id", "key", "uuid", "index", "row", "code", "codigo", "código", "cpf", "sq", "nr"}
_TIME_WORDS = {"year", "yr", "ano", "date", "data", "time", "period", "periodo", "período", "wave"}


@dataclass(frozen=True)
class Audited:
    """The typed rows of train and test."""

    study: Study
    target: Target
    rows: pd.DataFrame
    truth: np.ndarray
    features: list[str]
    in_train: np.ndarray


def audit(seen: Audited) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(seen)]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def looks_like_id(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < 20 or is_date(values) or (is_number(values) and (values % 1).any()):
        return False
    if values.nunique() < 0.98 * len(values):
        return False
    if not is_number(values) or _words(name) & _ID_WORDS:
        return True
    counts_up = values.is_monotonic_increasing or values.max() - values.min() < 1.5 * len(values)
    return bool(counts_up) and not looks_like_time(name, column)


def looks_like_time(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if is_date(values):
        return not any(word.startswith(("birth", "born", "nasc", "dob")) for word in _words(name))
    if not (is_number(values) and _words(name) & _TIME_WORDS) or (values % 1).any():
        return False
    return bool(values.between(1800, 2100).all()) and values.nunique() > 1


def _leaks(seen: Audited) -> Iterator[Finding]:
    known_before = {*seen.study.features.trusted, *seen.study.lag_columns}
    suspects = [name for name in seen.features if name not in known_before]
    yield from find_leaks(seen.rows[suspects], seen.truth, seen.target.task)


def _identifiers(seen: Audited) -> Iterator[Finding]:
    for name in seen.features:
        column = seen.rows[name]
        prose = column.dtype == "str" and column.head(1000).str.count(" ").mean() >= 3
        if not prose and (seen.study.id == [name] or looks_like_id(name, column.head(100_000))):
            yield Finding(
                code="identifier_feature",
                columns=[name],
                message=_("'{column}' looks like an identifier, and is a feature.", column=name),
                remedy=_("Name it under id, or list it under features.exclude."),
            )


def _duplicates(seen: Audited) -> Iterator[Finding]:
    if seen.in_train.all():
        return
    hashes = pd.Series(row_hashes(seen.rows, [*seen.features, seen.target.name]))
    copies = int(hashes[~seen.in_train].isin(hashes[seen.in_train]).sum())
    if copies:
        yield Finding(
            code="duplicates_across_samples",
            message=_(
                "{count} test rows ({share}) repeat a train row in every feature and the target.",
                count=copies,
                share=percent(copies / (~seen.in_train).sum()),
            ),
            remedy=_(
                "If they are copies of one record, set clean.drop_duplicates or split by group. "
                "If different cases merely look alike, nothing is wrong."
            ),
        )


def _entities(seen: Audited) -> Iterator[Finding]:
    columns = seen.study.entity_columns
    if not columns or seen.study.split.by in ("time", "none"):
        return
    entity = pd.Series(row_hashes(seen.rows, columns))
    if shared := len(set(entity[seen.in_train]) & set(entity[~seen.in_train])):
        yield Finding(
            code="entity_across_samples",
            columns=columns,
            message=_(
                "{count} values of {columns} have rows in both train and test.",
                count=shared,
                columns=listing(columns),
            ),
            remedy=_("To learn how the model does on new ones, set split.by: group."),
        )


def _time_order(seen: Audited) -> Iterator[Finding]:
    if seen.study.split.by != "random":
        return
    for name in seen.rows.columns.drop(seen.target.name):
        column = seen.rows[name].head(100_000).dropna()
        if len(column) < 30 or not looks_like_time(name, column) or column.nunique() < 2:
            continue
        steps = np.sign(np.diff(column.rank().to_numpy()))
        # Sorted by time, or by entity and then time: nearly every step goes the same way.
        if abs(steps.sum()) >= 0.6 * np.abs(steps).sum():
            yield Finding(
                code="time_ordered",
                columns=[name],
                message=_(
                    "The rows are ordered by '{column}', yet the split is random: the model "
                    "learns from the future of the rows that score it.",
                    column=name,
                ),
                remedy=_("To predict later periods, set split.by: time with this column."),
            )
            return


def _rare_classes(seen: Audited) -> Iterator[Finding]:
    if seen.target.task == "regression":
        return
    counts = np.bincount(seen.truth[seen.in_train], minlength=len(seen.target.classes))
    if rare := [label for label, n in zip(seen.target.classes, counts, strict=True) if n < 10]:
        yield Finding(
            code="rare_class",
            message=_("Train holds fewer than 10 rows of {labels}.", labels=listing(rare)),
            remedy=_("Collect more of them, or merge classes with a list under positive."),
        )


def _shift(seen: Audited) -> Iterator[Finding]:
    if seen.in_train.all():
        return
    names = [name for name in seen.features if name != seen.study.time_column]
    train, test = (np.flatnonzero(rows) for rows in (seen.in_train, ~seen.in_train))
    train, test = (seen.rows[names].iloc[r[:: len(r) // 50_000 + 1]] for r in (train, test))
    reference = profile(train)
    if moved := [each.column for each in drift(reference, tally(reference, test)) if each.drifted]:
        yield Finding(
            code="train_test_shift",
            columns=moved,
            message=_("The values of {columns} shift from train to test.", columns=listing(moved)),
            remedy=_("Expect scores to change as these move on. Check for renamed categories."),
        )


def _skewed_target(seen: Audited) -> Iterator[Finding]:
    if seen.target.task != "regression" or seen.study.target_transform or seen.truth.min() < 0:
        return
    squares = np.sort((seen.truth - seen.truth.mean()) ** 2)[::-1]
    top = max(1, len(squares) // 100)
    if len(squares) >= 50 and squares[:top].sum() > 0.5 * squares.sum():
        yield Finding(
            code="skewed_target",
            message=_(
                "{count} rows hold {share} of the target's variance, so they decide the RMSE.",
                count=top,
                share=percent(squares[:top].sum() / squares.sum()),
            ),
            remedy=_("Set target_transform: log and metric: rmsle."),
        )


CHECKS = [
    _leaks,
    _identifiers,
    _duplicates,
    _entities,
    _time_order,
    _rare_classes,
    _shift,
    _skewed_target,
]
