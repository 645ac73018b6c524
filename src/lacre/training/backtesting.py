"""The winner, refitted before each period and scored on it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from lacre.learners.deadline import Deadline, Unsuitable, side_by_side
from lacre.learners.recipes import Refittable
from lacre.study.errors import StudyError
from lacre.study.schema import Study
from lacre.table.periods import Timeline, known_at
from lacre.training.refitting import dropped_members, on_the_clock
from lacre.training.task_spec import TaskSpec

MOST_BACKTEST_PERIODS = 500


@dataclass(frozen=True)
class PeriodPredictions:
    positions: np.ndarray
    """Of the period's rows, among all the rows."""
    predicted: np.ndarray
    """In the target's units."""
    dropped: list[str]
    """The members of a blend that had no time to be fitted for this period."""


def backtest_periods(study: Study, line: Timeline) -> list[tuple[float, float]]:
    """Each period to score, with the last period that `gap` lets its model learn from."""
    assert study.backtest is not None
    periods, gap = np.unique(line.moments), study.backtest.gap
    first = int(np.searchsorted(periods, line.moment("backtest.from", study.backtest.start)))
    if not max(gap, study.horizon - 1) < first < len(periods):
        raise StudyError(
            f"backtest.from '{study.backtest.start}' needs periods to learn from before it and to "
            f"score after it, but {line.span}."
        )
    if len(periods) - first > MOST_BACKTEST_PERIODS:
        raise StudyError(
            f"backtest would refit for {len(periods) - first:,} periods, and {MOST_BACKTEST_PERIODS} "
            "is the limit. Start later, or split by a coarser column such as the month."
        )
    return [(periods[i], periods[i - 1 - gap]) for i in range(first, len(periods))]


def backtest(
    spec: TaskSpec, recipe: Refittable, rows: pd.DataFrame, seconds: float | None
) -> tuple[list[PeriodPredictions], float]:
    """The predictions for each period, and the seconds taken."""
    return on_the_clock(recipe, seconds, partial(_periods, spec, recipe, rows))


def _periods(
    spec: TaskSpec, recipe: Refittable, rows: pd.DataFrame, deadline: Deadline
) -> list[PeriodPredictions]:
    line, known = Timeline.of(spec.study, rows), known_at(spec.study, rows)
    # By time, so that a fit does not depend on which sample each of its rows was in.
    order = np.argsort(line.moments, kind="stable")

    def one(span: tuple[float, float], deadline: Deadline) -> PeriodPredictions:
        period, last = span
        past = rows.iloc[order[((line.moments <= last) & (known <= period))[order]]]
        if not len(past):
            raise Unsuitable(f"no target is known by {line.label(period)}")
        now = np.flatnonzero(line.moments == period)
        then = replace(spec, features=spec.features.relearned(past))
        predictor = recipe.fit(then.examples(past), spec.study.seed, deadline)
        predicted = spec.scale.to_units(predictor.predict(then.examples(rows.iloc[now]).features))
        return PeriodPredictions(now, predicted, list(dropped_members(recipe, predictor)))

    return side_by_side(one, backtest_periods(spec.study, line), deadline)
