"""The `persistence` baseline on a run's samples."""

import numpy as np

from lacre.judging.result import SAMPLES
from lacre.judging.scored import Scored
from lacre.stages.context import Context
from lacre.training.persistence import persistence
from lacre.training.task_spec import TaskSpec


def persistence_scores(context: Context, spec: TaskSpec, sample: str) -> Scored | None:
    """On test or on validation; None unless the study has an entity and a time."""
    study, sizes = context.study, context.split.layout.samples
    if not (study.entity and study.time_column and sizes[sample].rows):
        return None
    train, test = sizes["train"].rows, sizes["test"].rows
    if sample == "test":
        rows = context.rows("train", "test")
        return persistence(spec, rows, np.arange(train), train + np.arange(test))
    rows = context.rows(*SAMPLES)
    final = np.arange(len(rows) - sizes[sample].rows, len(rows))
    return persistence(spec, rows, np.arange(train + test), final)
