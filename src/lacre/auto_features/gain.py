"""How much the kept features add on the test rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.judging.comparison import paired_difference
from lacre.judging.result import AutoGain
from lacre.judging.scored import Scored
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline, Unsuitable, side_by_side
from lacre.learners.recipes import Recipe, Refittable
from lacre.model.predictors import predict_in_parts
from lacre.samples.training_rows import TrainingRows
from lacre.training.choosing import ScoredCandidate
from lacre.training.refitting import on_the_clock
from lacre.training.task_spec import TaskSpec

SHARE_OF_BUDGET = 0.08


def needs_fits(made: set[str], features: Iterable[str]) -> bool:
    """Where Lacre `made` every feature, the leaderboard already has both scores."""
    return bool(made) and not made.issuperset(features)


def gain_on_test(
    spec: TaskSpec,
    candidates: dict[str, ScoredCandidate],
    made: set[str],
    train: TrainingRows,
    test: pd.DataFrame,
) -> tuple[AutoGain | None, float]:
    """One model's score with the `made` features and without, and the seconds that this took.

    It is the first of the `candidates` that uses them and is no blend. If it has other features
    too, it is fitted once each way, so under a budget a slow one gives way to a quicker one.
    """
    recipes = {
        name: recipe
        for name, each in candidates.items()
        if isinstance(recipe := each.trained.recipe, Recipe)
        and made & set(recipe.features or train.kinds)
    }
    if not recipes:
        return None, 0.0
    if not needs_fits(made, train.kinds):
        name = next(iter(recipes))
        return _gain(spec, name, candidates[name].scored, candidates["baseline"].scored), 0.0
    features, budget = spec.examples(test).features, spec.study.budget
    seconds = budget and budget * SHARE_OF_BUDGET
    name = min(recipes, key=lambda name: max(recipes[name].seconds, (seconds or 0) / 4))
    recipe = recipes[name]
    others = [column for column in recipe.features or train.kinds if column not in made]
    without = replace(recipe, features=others) if others else Baseline(spec.metric.name, spec.scale)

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
    return _gain(spec, name, ours, theirs), spent


def _gain(spec: TaskSpec, name: str, ours: Scored, theirs: Scored) -> AutoGain | None:
    difference = paired_difference(spec.metric, ours, theirs)
    if difference.value is None:
        return None
    scores = {"score": spec.metric.value(ours), "score_without": spec.metric.value(theirs)}
    return AutoGain(candidate=name, difference=difference, **scores)
