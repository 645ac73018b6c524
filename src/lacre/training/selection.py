"""`features.select`: the fewest columns that do as well, chosen inside the folds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lacre.learners.deadline import Deadline, side_by_side
from lacre.samples.folds import Fold
from lacre.samples.training_rows import TrainingRows
from lacre.training.column_ranking import (
    ColumnOrder,
    Trial,
    by_elimination,
    by_forward_steps,
    counts_up_to,
)

Ranker = Callable[[Trial, list[int]], ColumnOrder]
_MOST_JUDGES = 5


@dataclass(frozen=True)
class ChosenColumns:
    whole: list[str]
    """Chosen on all the train rows."""
    folds: list[list[str]]
    """For each fold, chosen without its held rows, so that their predictions stay honest."""
    resampled: list[list[str]]
    """The same for each fold of `resample`."""


@dataclass(frozen=True)
class ColumnChooser:
    most: int | None
    additive: bool
    """Whether the study's models can use only what a straight line can."""
    seed: int
    budget: float | None = None

    def choose(
        self, train: TrainingRows, folds: list[Fold], both: TrainingRows | None, outer: list[Fold]
    ) -> ChosenColumns:
        """Choose the columns. The folds decide how many to keep, and which ranking of them to use."""
        train, both = train.uncensored(), both and both.uncensored()
        counts = counts_up_to(min(self.most or len(train.kinds), len(train.kinds)))
        rankers: list[Ranker] = [by_forward_steps]
        if not self.additive:
            rankers.append(by_elimination)
        judges = [fold for fold in folds if np.ptp(train.truth[fold.fit])][-_MOST_JUDGES:]
        ranker, count = rankers[0], counts[-1]
        if judges:
            ranker, count = self._judge(train, judges, rankers, counts)

        def chosen(piece: tuple[TrainingRows, np.ndarray], _deadline: Deadline) -> list[str]:
            rows = piece[0].take(self._some(*piece))
            names = list(rows.kinds)
            if count < len(names) and np.ptp(rows.truth):
                names = ranker(Trial(rows, None, self.seed), [count]).names
            return list(rows.only(names[:count]).kinds)

        pieces = [(train, np.arange(len(train))), *((train, fold.fit) for fold in folds)]
        pieces += [(both, fold.fit) for fold in outer if both is not None]
        whole, *rest = side_by_side(chosen, pieces, Deadline())
        return ChosenColumns(whole, rest[: len(folds)], rest[len(folds) :])

    def _judge(
        self, train: TrainingRows, folds: list[Fold], rankers: list[Ranker], counts: list[int]
    ) -> tuple[Ranker, int]:
        helds = [self._some(train, fold.held) for fold in folds]

        def losses(place: int, _deadline: Deadline) -> np.ndarray:
            fit = train.take(self._some(train, folds[place].fit))
            trial = Trial(fit, train.take(helds[place]), self.seed)
            return np.array([ranker(trial, counts).losses for ranker in rankers])

        table = np.concatenate(side_by_side(losses, range(len(folds)), Deadline()), axis=2)
        if train.weight is not None:
            weight = train.weight[np.concatenate(helds)]
            table *= weight / weight.mean()
        best = int(table.mean(axis=2).min(axis=1).argmin())
        return rankers[best], counts[fewest_as_good(table[best])]

    def _some(self, rows: TrainingRows, positions: np.ndarray) -> np.ndarray:
        """A subsample whose size does not depend on the clock, so that every task chooses the same columns."""
        cells = min(4e6, 2e4 * (self.budget or np.inf))
        most = int(np.clip(cells / len(rows.kinds), 1000, 20_000))
        if len(positions) <= most:
            return positions
        kept = np.random.default_rng(self.seed).choice(positions, most, replace=False)
        extremes = positions[[rows.truth[positions].argmin(), rows.truth[positions].argmax()]]
        return np.union1d(kept, extremes)


def fewest_as_good(losses: np.ndarray) -> int:
    """The first row of losses that is within one standard error of the best, pair by pair."""
    worse = losses - losses[losses.mean(axis=1).argmin()]
    return int(np.argmax(worse.mean(axis=1) <= worse.std(axis=1) / np.sqrt(worse.shape[1])))
