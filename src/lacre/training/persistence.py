"""The baseline of a panel: each entity's target stays what it was last known to be."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.judging.scored import Scored
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline
from lacre.table.periods import last_known
from lacre.training.task_spec import TaskSpec

PERSISTENCE = "persistence"


def persistence(
    spec: TaskSpec, rows: pd.DataFrame, learned: np.ndarray, scored: np.ndarray
) -> Scored | None:
    """Its scores on the rows at `scored`; None if none of them has an earlier target.

    For classes, the probabilities are how often each class followed the last one, among the rows
    at `learned`. An entity with no past gets the plain baseline's guess.
    """
    last = last_known(spec.study, rows)
    if (last[scored] < 0).all():
        return None
    every = spec.examples(rows).only([])
    truth, past = every.truth, every.take(learned)
    guess = Baseline(spec.metric.name, spec.scale).fit(past, 0, Deadline()).value
    if every.classes:
        pairs = learned[last[learned] >= 0]
        # One row's worth of the usual shares keeps a class that never followed from being ruled out.
        follows = np.tile(guess, (every.classes + 1, 1))
        weight = 1 if past.weight is None else past.weight[last[learned] >= 0] / past.weight.mean()
        np.add.at(follows, (truth[last[pairs]], truth[pairs]), weight)
        follows /= follows.sum(axis=1, keepdims=True)
        predicted = follows[np.where(last < 0, -1, truth[last])]
    else:
        predicted = np.where(last < 0, guess, truth[last])
    found = spec.scored(rows.iloc[scored], spec.scale.to_units(predicted[scored]), None)
    return replace(found, threshold=spec.out_of_fold(past, predicted[learned]).threshold)
