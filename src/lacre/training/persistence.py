"""The baseline of a panel: each entity's target stays what it was last known to be."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.judging.scored import Scored
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline
from lacre.table.time import last_known
from lacre.training.task_spec import TaskSpec

PERSISTENCE = "persistence"


def persistence(
    spec: TaskSpec, rows: pd.DataFrame, learned: np.ndarray, scored: np.ndarray
) -> Scored | None:
    """The baseline's predictions for the rows at `scored`, or None if none has an earlier target.

    What follows a target is learned from the rows at `learned`. An entity with no past gets the
    plain baseline's guess.
    """
    last = last_known(spec.study, spec.timeline(rows), rows)
    if spec.task.censored or (last[scored] < 0).all():
        return None
    every = spec.examples(rows).only([])
    truth, past = every.truth, every.take(learned)
    guess = Baseline(spec.metric.name, spec.scale).fit(past, 0, Deadline()).value
    paired = last[learned] >= 0
    weight = np.ones(len(past)) if past.weight is None else past.weight / past.weight.mean()
    before, after = truth[last[learned[paired]]], truth[learned[paired]]
    predicted = spec.task.persistence(guess, before, after, weight[paired])(truth[last])
    predicted[last < 0] = guess
    found = spec.scored(rows.iloc[scored], spec.scale.to_units(predicted[scored]), None)
    return replace(found, threshold=spec.out_of_fold(past, predicted[learned]).threshold)
