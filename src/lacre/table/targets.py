"""Deciding the task and the positive class."""

import pandas as pd

from lacre.columns.target import MERGED, Label, Target, classes_in, label_key
from lacre.columns.text import is_number
from lacre.judging.metrics import METRICS
from lacre.study import limits
from lacre.study.errors import StudyError, did_you_mean, listing
from lacre.study.schema import Study

_MOST_NUMBERED_CLASSES = 10
_SYNONYMS = [{"1", "true", "yes", "y", "sim", "s"}, {"0", "false", "no", "n", "não", "nao"}]


def decide_target(study: Study, labels: pd.Series, fixed: Target | None) -> Target:
    """What the study states; else what the first run `fixed`; else what the labels suggest."""
    name = study.target
    fixed = fixed if fixed and label_key(fixed.name) == label_key(name) else None
    if labels.nunique() < 2:
        _refuse_one_class(name, labels)
    task = _stated_task(study) or _task(study, labels, fixed)
    if task == "regression":
        _check_values(study, labels)
        return Target(name, task)
    counts = classes_in(labels)
    if len(counts) < 2:
        _refuse_one_class(name, labels)
    if task == "multiclass":
        if len(counts) > limits.CLASSES:
            raise StudyError(
                f"target '{name}' has {len(counts):,} different values, such as {listing(counts, 3)}; "
                f"Lacre takes {limits.CLASSES} classes at most. If they are amounts, list the words "
                "among them under data.missing and set task: regression."
            )
        return Target(name, task, list(counts))
    if study.positive:
        positive = [_find(name, value, list(counts)) for value in study.positive]
        if len(set(positive)) == len(counts):
            raise StudyError(f"positive names every class of '{name}'; none is left for 'other'.")
        if len(positive) > 1 or len(counts) > 2:
            return Target(name, task, list(MERGED), positive)
    elif len(counts) > 2:
        raise StudyError(
            f"the task is binary, but target '{name}' has {len(counts)} classes: {listing(counts)}. "
            "Name the positive ones under positive, or set task: multiclass."
        )
    elif fixed and fixed.task == "binary" and not fixed.merged:
        positive = [_find(name, fixed.classes[1], list(counts))]
    else:
        positive = [min(reversed(counts), key=counts.__getitem__)]
    return Target(name, task, sorted(counts, key=lambda label: label == positive[0]))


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
    return None


def _task(study: Study, labels: pd.Series, fixed: Target | None) -> str:
    allowed = (
        METRICS[study.metric].tasks if study.metric else ("binary", "multiclass", "regression")
    )
    if fixed and fixed.task in allowed and not fixed.merged:
        return fixed.task
    distinct = labels.nunique() if is_number(labels) else len(classes_in(labels))
    if distinct == 2:
        return "binary"
    if not is_number(labels):
        return "multiclass"
    most = _MOST_NUMBERED_CLASSES if "regression" in allowed else limits.CLASSES
    few = distinct <= min(most, len(labels) / 3) and not (labels % 1).any()
    return "multiclass" if few else "regression"


def _check_values(study: Study, labels: pd.Series) -> None:
    if not is_number(labels):
        asked = f"metric '{study.metric}'" if study.metric and not study.task else "regression"
        found = listing(labels.unique(), 3)
        raise StudyError(f"{asked} needs a numeric target, but '{study.target}' holds {found}.")
    key = "target_transform: log" if study.target_transform else "metric: rmsle"
    if (study.target_transform or study.metric == "rmsle") and labels.min() < 0:
        raise StudyError(
            f"{key} needs a target of 0 or more, but '{study.target}' is negative in "
            f"{(labels < 0).sum():,} rows, down to {labels.min():g}."
        )


def _find(name: str, value: Label, classes: list[Label]) -> Label:
    key = label_key(value)
    for spellings in ({key}, *(words for words in _SYNONYMS if key in words)):
        found = [label for label in classes if label_key(label) in spellings]
        if len(found) == 1:
            return found[0]
    raise StudyError(
        f"positive '{value}' is not a value of '{name}'. {did_you_mean(value, classes)}"
    )
