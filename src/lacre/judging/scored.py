"""Predictions beside the truth: the input of every metric."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lacre.model.ranking import Competition
from lacre.tasks.task import Task


@dataclass(frozen=True)
class Selection:
    """The outcome of a ranking, with a value for each row."""

    selected: np.ndarray
    """1 or 0; or, if the model gives every row the same score, the chance of being drawn."""
    hit: np.ndarray
    """True for an event; in a regression, for a row that truly is among the top of its group."""


@dataclass(frozen=True)
class Scored:
    task: Task
    truth: np.ndarray
    """Class codes, or values."""
    predicted: np.ndarray
    """Probabilities with a column for each class, or values."""
    threshold: float | None = None
    weight: np.ndarray | None = None
    entity: np.ndarray | None = None
    """Equal for rows that are not independent of each other."""
    overlap: float = 1.0
    """How much the variance grows because the models behind the predictions shared rows."""
    period: np.ndarray | None = None
    """In a time split, each row's moment."""
    competition: Competition | None = None
    settled: Selection | None = None
    """Set by `part`: a selection that was made among more rows than these."""
    spells: np.ndarray | None = None
    """See `Task.spells`."""
    scale: np.ndarray | None = None
    """In a forecast: how much each row's series had changed from season to season by its origin."""

    @property
    def classes(self) -> int:
        return len(self.task.classes)

    @property
    def effective_rows(self) -> int:
        return self.task.effective_rows(self.truth)

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.truth)) if self.weight is None else self.weight.astype(float)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.task.decide(self.predicted, self.threshold)

    @cached_property
    def _orders(self) -> dict[int, np.ndarray]:
        return {}

    def order_by(self, code: int) -> np.ndarray:
        """The rows in falling order of this class's probability, cached because intervals reuse it."""
        if code not in self._orders:
            self._orders[code] = np.argsort(-self.predicted[:, code], kind="stable")
        return self._orders[code]

    @property
    def score(self) -> np.ndarray:
        """What rows are ranked by: the value, or the probability of the event."""
        return self.task.score(self.predicted)

    @cached_property
    def selection(self) -> Selection | None:
        """The rows that the ranking selects, or None in a study without `ranking`."""
        if self.settled or self.competition is None:
            return self.settled
        rivals, places = self.competition, self.competition.places
        constant = len(self.score) and not np.ptp(self.score)
        selected = places / rivals.sizes if constant else 1.0 * (rivals.rank(self.score) <= places)
        if rivals.rule:
            return Selection(selected, rivals.rank(self.truth) <= places)
        return Selection(selected, self.task.hits(self.truth, rivals.group, places))

    @property
    def rank_columns(self) -> dict[str, np.ndarray]:
        """`rank` and `selected` for a prediction file; nothing in a study without `ranking`."""
        return self.competition.columns(self.score) if self.competition else {}

    def confusion(self, weights: np.ndarray) -> np.ndarray:
        """One matrix, true class by predicted class, for each row of weights."""
        rows, size = len(self.truth), self.classes
        cell = self.truth * size + self.labels
        cells = sparse.csr_array((np.ones(rows), cell, np.arange(rows + 1)), (rows, size * size))
        return (weights @ cells).reshape(-1, size, size)

    def take(self, rows: np.ndarray) -> "Scored":
        """These rows alone. In a ranking, they compete afresh among themselves."""
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            weight=None if self.weight is None else self.weight[rows],
            entity=None if self.entity is None else self.entity[rows],
            period=None if self.period is None else self.period[rows],
            competition=self.competition.take(rows) if self.competition else None,
            settled=None,
            scale=None if self.scale is None else self.scale[rows],
            spells=None if self.spells is None else self.spells[rows],
        )

    def part(self, rows: np.ndarray) -> "Scored":
        """These rows, each still selected or passed over as it was among all of them."""
        whole = self.selection
        kept = Selection(whole.selected[rows], whole.hit[rows]) if whole else None
        return replace(self.take(rows), settled=kept)
