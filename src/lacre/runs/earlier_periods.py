"""The held-out predictions of earlier periods, from which a short validation borrows its spread."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lacre.judging.jackknife import ENOUGH_PERIODS
from lacre.judging.scored import Scored
from lacre.runs.context import Context
from lacre.samples.splits import split_of
from lacre.training.choosing import ScoredCandidate
from lacre.training.simple_rules import simple_rules
from lacre.training.task_spec import TaskSpec

_FILE = "work/earlier_periods.pkl"
_MOST_PERIODS = 30


@dataclass(frozen=True)
class History:
    """The rows that were predicted out of fold or in test, and then those of validation."""

    rows: pd.DataFrame
    scores: dict[str, Scored] = field(default_factory=dict)
    """Of `winner`, `baseline` and the simple rules. Empty if validation has nothing to borrow."""


def keep_earlier_periods(
    context: Context, held: np.ndarray, winner: ScoredCandidate, baseline: ScoredCandidate
) -> None:
    """`held` are the positions of the train rows that were predicted out of fold."""
    study, sizes = context.study, context.dataset.samples
    if not split_of(study).forward or study.resample:
        return
    positions = np.concatenate([held, sizes["train"].rows + np.arange(sizes["test"].rows)])
    units = context.spec.scale.to_units
    predicted = {
        name: np.concatenate([units(each.trained.out_of_fold), each.scored.predicted])
        for name, each in (("winner", winner), ("baseline", baseline))
    }
    context.folder.pickle(_FILE, (positions, predicted))


def held_out(context: Context) -> tuple[np.ndarray, np.ndarray]:
    """The positions, among train and test, of the rows that the winner predicted unseen, and how."""
    positions, predicted = context.folder.unpickle(_FILE)
    return positions, predicted["winner"]


def history_of(
    context: Context, spec: TaskSpec, rows: pd.DataFrame, final: dict[str, Scored]
) -> History:
    """`final` has each one's predictions for `rows`, the validation rows."""
    period = final["winner"].period
    if period is None or len(np.unique(period)) >= ENOUGH_PERIODS:
        return History(rows)
    if not context.folder.reading(_FILE).exists():
        return History(rows)
    positions, predicted = context.folder.unpickle(_FILE)
    before = context.rows("train", "test")
    moments = spec.timeline(before).period_starts[positions]
    recent = moments >= np.unique(moments)[-_MOST_PERIODS:][0]
    earlier = {
        name: spec.task.adopt(each[recent], context.spec.task) for name, each in predicted.items()
    }
    positions = positions[recent]
    if set(final) - set(earlier):
        rules = simple_rules(spec, before, np.arange(len(before)), positions)
        earlier |= {name: each.predicted for name, each in rules.items() if name in final}
    both = pd.concat([before.iloc[positions], rows], ignore_index=True)
    scores = {
        name: spec.scored(
            both, np.concatenate([each, final[name].predicted]), final[name].threshold
        )
        for name, each in earlier.items()
    }
    return History(both, scores)
