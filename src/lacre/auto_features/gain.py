"""How much the kept features add on the test rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.judging.comparison import paired_difference
from lacre.judging.result import AutoGain
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline, Unsuitable, side_by_side
from lacre.learners.recipes import Recipe, Refittable
from lacre.model.predictors import predict_in_parts
from lacre.samples.training_rows import TrainingRows
from lacre.training.choosing import ScoredCandidate
from lacre.training.refitting import on_the_clock
from lacre.training.task_spec import TaskSpec

SHARE_OF_BUDGET = 0.08


def gain_on_test(
    spec: TaskSpec,
    candidates: dict[str, ScoredCandidate],
    made: set[str],
    train: TrainingRows,
    test: pd.DataFrame,
) -> tuple[AutoGain | None, float]:
    """One model's score with the `made` features and without, and the seconds that this took.

    It is the first of the `candidates` that uses them and is no blend, and is fitted once each way.
    """
    singles = (
        (name, recipe, used)
        for name, each in candidates.items()
        if isinstance(recipe := each.trained.recipe, Recipe)
        and made & set(used := recipe.features or list(train.kinds))
    )
    if (first := next(singles, None)) is None:
        return None, 0.0
    name, recipe, used = first
    others = [column for column in used if column not in made]
    without = replace(recipe, features=others) if others else Baseline(spec.metric.name, spec.scale)
    features, budget = spec.examples(test).features, spec.study.budget
    seconds = budget and budget * SHARE_OF_BUDGET

    def predicted(each: Refittable, deadline: Deadline) -> np.ndarray:
        fit = each.fit(train, spec.study.seed, deadline)
        return spec.scale.to_units(predict_in_parts(fit, features))

    try:
        both, spent = on_the_clock(
            recipe, seconds, lambda deadline: side_by_side(predicted, [recipe, without], deadline)
        )
    except Unsuitable:
        return None, seconds or 0.0
    ours, theirs = (spec.scored(test, each, candidates[name].scored.threshold) for each in both)
    difference = paired_difference(spec.metric, ours, theirs)
    if difference.value is None:
        return None, spent
    scores = {"score": spec.metric.value(ours), "score_without": spec.metric.value(theirs)}
    return AutoGain(candidate=name, difference=difference, **scores), spent
