"""The winner, refitted before each period and scored on it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lacre.learners.deadline import Deadline, side_by_side
from lacre.learners.recipes import Recipe
from lacre.stages.preparing import backtest_periods
from lacre.table.periods import Timeline
from lacre.training.refitting import on_the_clock
from lacre.training.task_spec import TaskSpec


def backtest(
    spec: TaskSpec, recipe: Recipe, rows: pd.DataFrame, seconds: float | None
) -> tuple[tuple[np.ndarray, np.ndarray], float]:
    """The positions of the rows scored with their predictions, and the seconds taken."""
    return on_the_clock(recipe, seconds, partial(_periods, spec, recipe, rows))


def _periods(
    spec: TaskSpec, recipe: Recipe, rows: pd.DataFrame, deadline: Deadline
) -> tuple[np.ndarray, np.ndarray]:
    line = Timeline.of(spec.study, rows)
    # By time, so that a fit does not depend on which sample each of its rows was in.
    order = np.argsort(line.moments, kind="stable")

    def one(span: tuple[float, float], deadline: Deadline) -> tuple[np.ndarray, np.ndarray]:
        period, last = span
        past, now = (
            rows.iloc[order[line.moments[order] <= last]],
            np.flatnonzero(line.moments == period),
        )
        then = replace(spec, features=spec.features.relearned(past))
        predictor = recipe.fit(then.examples(past), spec.study.seed, deadline)
        return now, predictor.predict(then.examples(rows.iloc[now]).features)

    done = side_by_side(one, backtest_periods(spec.study, line), deadline)
    positions, predicted = (np.concatenate(part) for part in zip(*done, strict=True))
    return positions, spec.scale.to_units(predicted)
