"""The winner, refitted before each period and scored on it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from lacre.learning.clock import Deadline, side_by_side
from lacre.learning.examples import Problem
from lacre.learning.periods import Timeline
from lacre.learning.preparing import backtest_periods
from lacre.learning.recipes import Recipe
from lacre.learning.refitting import on_the_clock


def backtest(
    problem: Problem, recipe: Recipe, rows: pd.DataFrame, seconds: float | None
) -> tuple[tuple[np.ndarray, np.ndarray], float]:
    """The positions of the rows scored with their predictions, and the seconds taken."""
    return on_the_clock(recipe, seconds, partial(_periods, problem, recipe, rows))


def _periods(
    problem: Problem, recipe: Recipe, rows: pd.DataFrame, deadline: Deadline
) -> tuple[np.ndarray, np.ndarray]:
    line = Timeline.of(problem.study, rows)
    # By time, so that a fit does not depend on which sample each of its rows was in.
    order = np.argsort(line.moments, kind="stable")

    def one(span: tuple[float, float], deadline: Deadline) -> tuple[np.ndarray, np.ndarray]:
        period, last = span
        past, now = (
            rows.iloc[order[line.moments[order] <= last]],
            np.flatnonzero(line.moments == period),
        )
        then = replace(problem, features=problem.features.relearned(past))
        predictor = recipe.fit(then.examples(past), problem.study.seed, deadline)
        return now, predictor.predict(then.examples(rows.iloc[now]).features)

    done = side_by_side(one, backtest_periods(problem.study, line), deadline)
    positions, predicted = (np.concatenate(part) for part in zip(*done, strict=True))
    return positions, problem.scale.to_units(predicted)
