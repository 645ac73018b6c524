"""Deciding the task and the positive class."""

import hashlib
from collections.abc import Sequence

import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.target import Label, Target, classes_in, find_label, label_key
from lacre.judging.metrics import METRICS
from lacre.study.schema import Study
from lacre.tasks.choice import TaskChoice
from lacre.tasks.task import require_two_values


def task_choice(study: Study) -> TaskChoice:
    return TaskChoice(study, METRICS[study.metric].tasks) if study.metric else TaskChoice(study)


def target_basis(study: Study) -> str:
    """A digest of the keys that bear on the task and the positive class.

    What a run inferred is kept while the data change, but not once one of these is corrected.
    """
    name, choice = study.target, task_choice(study)
    keys = (
        study.task,
        study.positive,
        study.target_transform,
        choice.stated,
        choice.allowed,
        study.forecast and study.forecast.model_dump(exclude_none=True),
        study.data.missing_in(name),
        study.recode.get(name),
        study.derive.get(name),
        study.clean.model_dump(exclude_defaults=True),
        *study.data.not_missing,
        *filter(None, [study.outcome]),
    )
    return hashlib.sha256(repr(keys).encode()).hexdigest()[:16]


def decide_target(
    study: Study, labels: pd.Series, earlier: Target | None, scale: Sequence[str] = ()
) -> Target:
    """What the study states; else what an `earlier` run inferred; else what the labels suggest.

    `scale` has the answers of a labelled column, in the order of their codes.
    """
    name = study.target
    earlier = earlier if earlier and label_key(earlier.name) == label_key(name) else None
    require_two_values(name, labels, labels.nunique())
    task = task_choice(study).task_for(labels, earlier)
    ordered = study.model_copy(update={"classes": study.classes or list(scale)})
    target = task.for_labels(ordered, labels, earlier).target
    key = "target_transform: log" if study.target_transform else f"metric: {study.metric}"
    in_logs = study.target_transform or (study.metric and METRICS[study.metric].never_negative)
    if in_logs and not target.classes and labels.min() < 0:
        raise StudyError(
            f"{key} needs a target of 0 or more, but '{name}' is negative in "
            f"{(labels < 0).sum():,} rows, down to {labels.min():g}."
        )
    return target


def event_in(study: Study, labels: pd.Series, earlier: Target | None) -> Target | None:
    """The target as an event that history can count and a forecast can wait for, if it is one."""
    return task_choice(study).event_in(labels, earlier)


def absent_positives(study: Study, labels: pd.Series) -> list[Label]:
    """The labels under `positive` that no row has."""
    classes = classes_in(labels) if study.positive else {}
    return [value for value in study.positive or [] if find_label(value, classes) is None]
