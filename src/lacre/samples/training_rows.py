"""Rows in the form that learners take."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lacre.columns.types import Kind
from lacre.model.ranking import Competition
from lacre.model.sentences import SentenceEncoder
from lacre.model.series import OwnScale
from lacre.table.spells import censor
from lacre.tasks.regression import RegressionTask
from lacre.tasks.task import Task

_VALUES = RegressionTask.of("")
# One leap of a series that had hardly moved must not outweigh all the other rows.
_MOST_CHANGES = 30


@dataclass(frozen=True)
class TrainingRows:
    features: pd.DataFrame
    kinds: dict[str, Kind]
    truth: np.ndarray
    """Class codes; or values, on the scale that is learned."""
    task: Task = _VALUES
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    known: np.ndarray | None = None
    """In a forecast: the moment from which each row's target is known."""
    meets: dict[str, np.ndarray] = field(default_factory=dict)
    """For each listed model's `where`, which rows meet it."""
    competition: Competition | None = None
    spells: np.ndarray | None = None
    """See `Task.spells`."""
    starts: np.ndarray | None = None
    """For spells in a time split: see `spell_starts`."""
    encoder: SentenceEncoder | None = None
    own_scale: OwnScale | None = None
    """Set for series, which are learned `in_usual_changes`."""
    scale: np.ndarray | None = None
    """See `Scored.scale`."""
    power: int = 2
    """For values: the power of the errors whose sum a tuned learner makes least, if it can choose."""

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> int:
        """How many a learner has to tell apart; 0 for values."""
        return len(self.task.classes)

    @property
    def has_text(self) -> bool:
        return "text" in self.kinds.values()

    def head(self, count: int) -> "TrainingRows":
        return self.take(slice(count))

    def take(self, rows: np.ndarray | slice) -> "TrainingRows":
        weight, group, time, known, spells, starts = (
            a if a is None else a[rows]
            for a in (self.weight, self.group, self.time, self.known, self.spells, self.starts)
        )
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            truth=self.truth[rows],
            weight=weight,
            group=group,
            time=time,
            known=known,
            spells=spells,
            starts=starts,
            scale=None if self.scale is None else self.scale[rows],
            meets={where: met[rows] for where, met in self.meets.items()},
            competition=self.competition and self.competition.take(rows),
        )

    def as_known(self) -> "TrainingRows":
        """With every spell censored where the last period of these rows ends."""
        if self.spells is None or self.starts is None:
            return self
        spells = censor(self.spells, self.starts[:, 1].max() - self.starts[:, 0])
        return replace(self, spells=spells, truth=self.task.truth_of(spells))

    def uncensored(self) -> "TrainingRows":
        """For code that needs a whole target: each spell's risk, given what was seen of it."""
        if not self.task.censored:
            return self
        risk = self.task.score(self.task.outcomes(self.truth))
        return replace(self, truth=risk, task=_VALUES, spells=None, starts=None)

    def in_usual_changes(self) -> "TrainingRows":
        """With each series on its own scale, and without the two features that say what that is."""
        if self.own_scale is None:
            return self
        expected, unit = self.own_scale.of(self.features).T
        truth = np.divide(self.truth - expected, unit, out=np.zeros(len(self)), where=unit > 0)
        rows = self.only([name for name in self.kinds if name not in self.own_scale.columns])
        return replace(rows, truth=truth.clip(-_MOST_CHANGES, _MOST_CHANGES), own_scale=None)

    def only(self, names: list[str] | None) -> "TrainingRows":
        if names is None:
            return self
        wanted = set(names)
        kinds = {name: kind for name, kind in self.kinds.items() if name in wanted}
        return replace(self, features=self.features[list(kinds)], kinds=kinds)
