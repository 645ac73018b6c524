"""Deciding the task and the positive class."""

import hashlib
import unicodedata
from collections.abc import Iterable

import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import MERGED, Label, Target, classes_in, label_key
from lacre.columns.text import is_number
from lacre.judging.metrics import METRICS
from lacre.study import limits
from lacre.study.schema import Study
from lacre.table.labels import MOST_NUMBERED_CLASSES, NO, YES, affirmative

_LARGEST_VALUE = 1e60  # scores and their intervals take up to the fourth power of an error


def target_basis(study: Study) -> str:
    """A digest of the keys that bear on the task and the positive class.

    What a run inferred is kept while the data change, but not once one of these is corrected.
    """
    name = study.target
    keys = (
        study.task,
        study.positive,
        study.target_transform,
        _stated_task(study),
        _allowed_tasks(study),
        study.forecast and study.forecast.model_dump(exclude_none=True),
        study.data.missing_in(name),
        study.recode.get(name),
        study.derive.get(name),
        study.clean.model_dump(exclude_defaults=True),
        *study.data.not_missing,
    )
    return hashlib.sha256(repr(keys).encode()).hexdigest()[:16]


def decide_target(study: Study, labels: pd.Series, earlier: Target | None) -> Target:
    """What the study states; else what an `earlier` run inferred; else what the labels suggest."""
    name = study.target
    earlier = earlier if earlier and label_key(earlier.name) == label_key(name) else None
    if labels.nunique() < 2:
        _refuse_one_class(name, labels)
    task = _stated_task(study) or _task(study, labels, earlier)
    if task == "regression":
        _check_values(study, labels)
        return Target(name, task)
    counts = classes_in(labels)
    if len(counts) < 2:
        _refuse_one_class(name, labels)
    if task == "binary":
        return _binary(study, counts, earlier)
    if len(counts) > limits.CLASSES:
        raise StudyError(
            f"target '{name}' has {len(counts):,} different values, such as {listing(counts, 3)}; "
            f"Lacre takes {limits.CLASSES} classes at most. If they are amounts, list the words "
            "among them under data.missing and set task: regression."
        )
    return Target(name, task, list(counts))


def event_in(study: Study, labels: pd.Series, earlier: Target | None) -> Target | None:
    """The target as an event that history can count and a forecast can wait for, if it is one."""
    numbers = is_number(labels)
    amounts = _stated_task(study.model_copy(update={"forecast": None})) == "regression"
    if numbers and not study.positive and (labels.nunique() > 2 or amounts):
        return None
    counts = classes_in(labels)
    if len(counts) < 2 and not numbers:
        _refuse_one_class(study.target, labels)
    if len(counts) != 2 and not study.positive:
        return None
    return _binary(study, counts, earlier)


def asks_for_classes(study: Study) -> bool:
    return study.task == "binary" or "regression" not in _allowed_tasks(study)


def absent_positives(study: Study, labels: pd.Series) -> list[Label]:
    """The labels under `positive` that no row has."""
    classes = classes_in(labels) if study.positive else {}
    return [value for value in study.positive or [] if _find(value, classes) is None]


def _binary(study: Study, counts: dict[Label, int], earlier: Target | None) -> Target:
    name = study.target
    if study.positive:
        found = [_find(value, counts) for value in study.positive]
        present = {label for label in found if label is not None}
        if not present:
            hint = label_hint(study.positive[0], counts)
            raise StudyError(f"positive '{study.positive[0]}' is not a value of '{name}'. {hint}")
        if len(present) == len(counts):
            raise StudyError(f"positive names every class of '{name}'; none is left for 'other'.")
        if len(found) > 1 or len(counts) > 2:
            # An absent label stays on the list, so that it counts when it first appears.
            stated = zip(study.positive, found, strict=True)
            return Target(name, "binary", list(MERGED), [s if f is None else f for s, f in stated])
        positive = found[0]
    elif len(counts) > 2:
        raise StudyError(
            f"the task is binary, but target '{name}' has {len(counts)} classes: {listing(counts)}. "
            "Name the positive ones under positive, or set task: multiclass."
        )
    elif (positive := affirmative(counts)) is None:
        before = earlier.positive if earlier and not earlier.merged else None
        positive = None if before is None else _find(before, counts)
        if positive is None:
            positive = min(reversed(counts), key=counts.__getitem__)
    return Target(name, "binary", sorted(counts, key=lambda label: label == positive))


def _refuse_one_class(name: str, labels: pd.Series) -> None:
    only = listing(classes_in(labels))
    raise StudyError(f"target '{name}' has only one value, {only}; there is nothing to predict.")


def _stated_task(study: Study) -> str | None:
    if study.task:
        return study.task
    if study.positive:
        return "binary"
    if study.target_transform or (study.metric and METRICS[study.metric].tasks == ("regression",)):
        return "regression"
    # By now an event has been told apart, so what `within` is left with is a sum.
    return "regression" if study.forecast and study.forecast.within else None


def _allowed_tasks(study: Study) -> tuple[str, ...]:
    every = ("binary", "multiclass", "regression")
    return METRICS[study.metric].tasks if study.metric else every


def _task(study: Study, labels: pd.Series, earlier: Target | None) -> str:
    allowed = _allowed_tasks(study)
    distinct = labels.nunique() if is_number(labels) else len(classes_in(labels))
    if earlier and earlier.task in allowed and not earlier.merged:
        # Classes that a corrected file has turned into two, or into amounts, are no longer classes.
        amounts = is_number(labels) and (distinct > limits.CLASSES or (labels % 1).any())
        if earlier.task != "multiclass" or not (distinct == 2 or amounts):
            return earlier.task
    if distinct == 2:
        return "binary"
    if not is_number(labels):
        return "multiclass"
    most = MOST_NUMBERED_CLASSES if "regression" in allowed else limits.CLASSES
    few = distinct <= min(most, len(labels) / 3) and not (labels % 1).any()
    return "multiclass" if few else "regression"


def _check_values(study: Study, labels: pd.Series) -> None:
    if not is_number(labels):
        asked = f"metric '{study.metric}'" if study.metric and not study.task else "regression"
        found = listing(labels.unique(), 3)
        raise StudyError(f"{asked} needs a numeric target, but '{study.target}' holds {found}.")
    if abs(largest := labels.iloc[labels.abs().argmax()]) > _LARGEST_VALUE:
        raise StudyError(
            f"target '{study.target}' holds {largest:g}, which is too large to compute errors with. "
            "If it is a code, list it under data.missing; if it is real, derive the target in "
            "larger units or as a logarithm."
        )
    key = "target_transform: log" if study.target_transform else "metric: rmsle"
    if (study.target_transform or study.metric == "rmsle") and labels.min() < 0:
        raise StudyError(
            f"{key} needs a target of 0 or more, but '{study.target}' is negative in "
            f"{(labels < 0).sum():,} rows, down to {labels.min():g}."
        )


def _find(value: Label, classes: Iterable[Label]) -> Label | None:
    key = label_key(value)
    for spellings in ({key}, *(words for words in (YES, NO) if key in words)):
        found = [label for label in classes if label_key(label) in spellings]
        if len(found) == 1:
            return found[0]
    return None


def label_hint(value: Label, classes: Iterable[Label]) -> str:
    """Suggests a class only for a slip of the finger: the nearest one is often the opposite."""
    ours = _unaccented(value)
    for label in classes:
        theirs = _unaccented(label)
        shorter, longer = sorted((ours, theirs), key=len)
        one_less = {longer[:at] + longer[at + 1 :] for at, c in enumerate(longer) if c.isalpha()}
        swapped = {
            ours[:at] + ours[at + 1] + ours[at] + ours[at + 2 :] for at in range(len(ours) - 1)
        }
        slip = shorter in one_less or theirs in {ours, *swapped}
        if slip and ours[:1] == theirs[:1]:
            return f"Did you mean '{label}'?"
    return f"Its values are {listing(classes, 20)}."


def _unaccented(label: Label) -> str:
    letters = unicodedata.normalize("NFD", label_key(label))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
