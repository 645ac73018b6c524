"""The obvious forecasts of a panel: the last known target, and that of a season earlier."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.columns.series_names import RULES, series_column
from lacre.judging.scored import Scored
from lacre.learners.baseline import Baseline
from lacre.learners.deadline import Deadline
from lacre.series.seasons import season_of
from lacre.table.time import last_known
from lacre.training.task_spec import TaskSpec

PERSISTENCE, SEASONAL_NAIVE = RULES


def simple_rules(
    spec: TaskSpec, rows: pd.DataFrame, learned: np.ndarray, scored: np.ndarray
) -> dict[str, Scored]:
    """Each rule's predictions for the rows at `scored`. A rule that has nothing to go by is left out.

    What follows a target is learned from the rows at `learned`. An entity with no past gets the
    plain baseline's guess.
    """
    study, line = spec.study, spec.timeline(rows)
    season = 1 if study.snapshots else season_of(line.axis.calendar)
    if spec.is_series:
        asked = rows.iloc[scored]
        return {
            name: spec.scored(asked, asked[series_column(study.target, name)].to_numpy(), None)
            for name in RULES[: 1 + (season > 1)]
        }
    last = last_known(study, line, rows)
    if spec.task.censored or (last[scored] < 0).all():
        return {}
    found = {PERSISTENCE: _repeating(spec, rows, learned, scored, last)}
    if season > 1 and ((seasonal := last_known(study, line, rows, season))[scored] >= 0).any():
        earlier = np.where(seasonal < 0, last, seasonal)
        found[SEASONAL_NAIVE] = _repeating(spec, rows, learned, scored, earlier)
    return found


def _repeating(
    spec: TaskSpec, rows: pd.DataFrame, learned: np.ndarray, scored: np.ndarray, last: np.ndarray
) -> Scored:
    """`last` has, for each row, the position of the row whose target it repeats, or -1."""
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
