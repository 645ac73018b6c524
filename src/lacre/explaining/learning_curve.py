"""The learning curve: the score of one recipe, fitted on more and more of the train rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from lacre.explaining.records import LearningCurve
from lacre.judging.comparison import compare
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import Metric
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline, OutOfTime, Unsuitable, side_by_side
from lacre.learners.recipes import Refittable
from lacre.model.predictors import predict_in_parts
from lacre.samples.training_rows import TrainingRows
from lacre.training.choosing import ScoredCandidate
from lacre.training.refitting import on_the_clock
from lacre.training.task_spec import TaskSpec

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
_LEAST_ROWS = 8
# A doubling that adds less than this part of the model's lead over the baseline is not worth it.
_LITTLE = 0.1


def learning_curve(
    spec: TaskSpec,
    name: str,
    candidate: ScoredCandidate,
    train: TrainingRows,
    held: pd.DataFrame,
    seconds: float | None,
) -> tuple[LearningCurve, float]:
    """The learning curve, scored on the `held` rows, and the seconds that its fits took."""
    features, seed = spec.examples(held).features, spec.study.seed
    recipe, threshold = candidate.trained.recipe, candidate.scored.threshold
    turn = _turns(train, seed)
    parts = {int(rows.sum()): rows for share in _SHARES for rows in [turn < share]}
    parts = {size: rows for size, rows in parts.items() if size >= _LEAST_ROWS}

    def predicted(recipe: Refittable, rows: np.ndarray, deadline: Deadline) -> np.ndarray:
        fit = recipe.fit(train.take(np.flatnonzero(rows)), seed, deadline)
        return spec.scale.to_units(predict_in_parts(fit, features))

    work = partial(_each, partial(predicted, recipe), parts)
    try:
        found, spent = on_the_clock(recipe, seconds, work)
    except OutOfTime:
        found, spent = {}, seconds or 0
    guess = predicted(Baseline(spec.metric.name, spec.scale), turn < 1, Deadline())
    baseline = spec.scored(held, guess, threshold)
    scored = [replace(baseline, predicted=each) for each in found.values()]
    curve = LearningCurve(
        candidate=name,
        metric=spec.metric.name,
        rows=list(found),
        scores=[estimates(each, [spec.metric])[spec.metric.name] for each in scored],
        trend=_trend(spec.metric, scored[-1], scored[-2], baseline)
        if len(scored) > 1
        else "unclear",
    )
    return curve, spent


def _turns(train: TrainingRows, seed: int) -> np.ndarray:
    """The share of the rows at which each one is added. Groups stay whole, or else classes stay even."""
    rng = np.random.default_rng(seed)
    if train.group is not None:
        group = np.unique(train.group, return_inverse=True)[1]
        return rng.permutation(group.max() + 1)[group] / (group.max() + 1)
    by_class = pd.Series(rng.random(len(train))).groupby(train.task.groups(train.truth))
    return ((by_class.rank() - 1) / by_class.transform("size")).to_numpy()


def _each(
    predicted: Callable[[np.ndarray, Deadline], np.ndarray],
    parts: dict[int, np.ndarray],
    deadline: Deadline,
) -> dict[int, np.ndarray]:
    """The predictions for each size, apart from those that the learner refuses or has no time for."""
    found = {}
    for size, rows in parts.items():
        limit = deadline.share(size / sum(other for other in parts if other >= size))
        with suppress(Unsuitable):
            found[size] = side_by_side(predicted, [rows], limit)[0]
    return found


def _trend(
    metric: Metric, full: Scored, half: Scored, baseline: Scored
) -> Literal["rising", "flat", "unclear"]:
    gain, lead = (metric.merit_of(full) - metric.merit_of(other) for other in (half, baseline))
    if not np.isfinite(lead):
        lead = abs(metric.merit_of(full))
    jackknife = Jackknife(full)
    ours, theirs = (metric.merit(jackknife.replicates(metric, each)) for each in (full, half))
    spread = jackknife.spread(ours - theirs)
    if lead <= 0 or spread is None:
        return "unclear"
    if gain + spread.quantile(0.95) * spread.error < _LITTLE * lead:
        return "flat"
    return "rising" if compare(metric, full, half).better else "unclear"
