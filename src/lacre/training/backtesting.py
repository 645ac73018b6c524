"""The winner, refitted before each period and scored on it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.spans import span_of
from lacre.columns.time_axis import Timeline
from lacre.learners.deadline import Deadline, Unsuitable, side_by_side
from lacre.learners.recipes import Refittable
from lacre.study.schema import Study
from lacre.table.time import known_from, stated_time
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


def backtest_periods(study: Study, line: Timeline, rows: pd.DataFrame) -> list[tuple[float, float]]:
    """The start of each period to score, and the time before which `gap` lets its model learn."""
    assert study.backtest is not None
    starts, limits = line.period_starts, line.period_starts
    if study.backtest.gap:
        gap = line.axis.in_periods(span_of(study.backtest.gap))
        begin = (
            line.starts(line.periods - gap)
            if isinstance(gap, int)
            else line.after(line.starts(line.periods), gap, -1)
        )
        limits = line.on_clock(begin)
    scored = line.times.clock >= stated_time(line, "backtest.from", study.backtest.start)
    periods, first = np.unique(starts[scored], return_index=True)
    limits = limits[scored][first]
    if (
        not len(periods)
        or not ((starts < limits[0]) & (known_from(study, line, rows) <= periods[0])).any()
    ):
        raise StudyError(
            f"backtest.from '{study.backtest.start}' needs periods to learn from before it and to "
            f"score after it, but {line.span}."
        )
    if len(periods) > MOST_BACKTEST_PERIODS:
        raise StudyError(
            f"backtest would refit for {len(periods):,} periods, and {MOST_BACKTEST_PERIODS} "
            "is the limit. Start later, or take longer periods, as in split.period: month."
        )
    return list(zip(periods, limits, strict=True))


def backtest(
    spec: TaskSpec, recipe: Refittable, rows: pd.DataFrame, seconds: float | None
) -> tuple[list[PeriodPredictions], float]:
    """The predictions for each period, and the seconds taken."""
    return on_the_clock(recipe, seconds, partial(_periods, spec, recipe, rows))


def _periods(
    spec: TaskSpec, recipe: Refittable, rows: pd.DataFrame, deadline: Deadline
) -> list[PeriodPredictions]:
    line = spec.timeline(rows)
    starts, known = line.period_starts, known_from(spec.study, line, rows)
    # By time, so that a fit does not depend on which sample each of its rows was in.
    order = np.argsort(line.times.clock, kind="stable")

    def one(span: tuple[float, float], deadline: Deadline) -> PeriodPredictions:
        period, limit = span
        now = np.flatnonzero(starts == period)
        past = rows.iloc[order[((starts < limit) & (known <= period))[order]]]
        if not len(past):
            raise Unsuitable(f"no target is known by {line.label(now)}")
        then = replace(spec, features=spec.features.relearned(past))
        predictor = recipe.fit(then.examples(past), spec.study.seed, deadline)
        predicted = spec.scale.to_units(predictor.predict(then.examples(rows.iloc[now]).features))
        return PeriodPredictions(now, predicted, list(dropped_members(recipe, predictor)))

    return side_by_side(one, backtest_periods(spec.study, line, rows), deadline)
