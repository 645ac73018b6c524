"""Which proposals to keep. Each fold ranks them on its own rows, and is judged on rows it held out."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from lacre.auto_features.probe import Columns, Probe
from lacre.learners.deadline import Deadline
from lacre.samples.folds import Fold, held_rows

_ALIKE = 0.995


@dataclass(frozen=True)
class Bar:
    """How many features may be kept, and what they must gain together."""

    counts: tuple[int, ...]
    errors: float
    """The gain, in its standard errors."""
    share: float
    """The gain, as a share of the loss."""
    slack: float = 0.0
    """By how many standard errors a larger set may trail the best, and be kept all the same. The
    final model has more rows than a fold, and so has a use for more features."""


@dataclass(frozen=True)
class Chooser:
    probe: Probe
    folds: list[Fold]
    clusters: np.ndarray
    """A code from 0 that is equal for rows whose errors are not independent."""

    def choose(self, given: Columns, offered: Columns, bar: Bar, deadline: Deadline) -> list[int]:
        """The places of the columns that are worth adding to those `given`, the best first."""
        places = distinct(given, offered)
        if not places or (deadline.left <= 0 and any(given.names)):
            return []
        offered, most, ranking = offered.only(places), max(bar.counts), deadline.share(0.4)
        folds: list[Fold] = []
        orders: list[list[int]] = []
        for fold in reversed(self.folds):
            if not folds or ranking.left > 0:
                folds.append(fold)
                orders.append(self._order(given, offered, fold.fit, most))
        plain, held = self.probe.losses([given] * len(folds), folds), held_rows(folds)
        losses, trying = {}, deadline.share(0.7)
        for count in bar.counts:
            losses[count] = self.probe.losses(
                [given + offered.only(o[:count]) for o in orders], folds
            )
            if count >= len(offered) or trying.left <= 0:
                break
        best = min(losses.values(), key=np.sum)
        worthwhile = best.sum() < (1 - bar.share) * plain.sum()
        if not (worthwhile and self._gains(plain, best, held, bar.errors)):
            return []
        count = max(n for n, its in losses.items() if not self._gains(its, best, held, bar.slack))
        if deadline.left > 0:
            orders[0] = self._order(given, offered, np.arange(len(self.clusters)), most)
        return [places[each] for each in orders[0][:count]]

    def help_together(self, given: Columns, offered: Columns, deadline: Deadline) -> bool:
        """Whether the offered columns help as a whole. With no time to ask, they are trusted."""
        folds: list[Fold] = []
        losses = []
        for fold in reversed(self.folds):
            if deadline.left > 0:
                folds.append(fold)
                losses.append([self.probe.losses([c], [fold]) for c in (given, given + offered)])
        if not folds:
            return True
        before, after = np.hstack(losses)
        return self._gains(before, after, held_rows(folds), 1.0)

    def _order(self, given: Columns, offered: Columns, rows: np.ndarray, most: int) -> list[int]:
        """The booster and the line take turns to pick."""
        gains = self.probe.gains(given + offered, rows)[len(given) :]
        by_booster = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)].tolist()
        by_line = self.probe.forward_steps(given, offered, rows, most // 2)
        picks = (each for pair in zip_longest(by_booster, by_line) for each in pair)
        return [each for each in dict.fromkeys(picks) if each is not None]

    def _gains(
        self, before: np.ndarray, after: np.ndarray, held: np.ndarray, errors: float
    ) -> bool:
        gains = before - after
        error = np.linalg.norm(np.bincount(self.clusters[held], gains - gains.mean()))
        return bool(gains.sum() > errors * error)


def distinct(given: Columns, offered: Columns) -> list[int]:
    """The offered columns that vary, and that order the rows unlike any column before them."""
    step = len(given.raw) // 4000 + 1
    ranks = np.hstack([each.smooth[::step, :, 0] for each in (given, offered)])
    lengths = np.linalg.norm(ranks, axis=0)
    ranks = ranks / np.where(lengths > 0, lengths, 1)
    alike = np.abs(ranks[:, len(given) :].T @ ranks) > _ALIKE
    kept = np.arange(len(lengths)) < len(given)
    for place, others in enumerate(alike):
        kept[len(given) + place] = offered.smooth[:, place, 0].any() and not (others & kept).any()
    return np.flatnonzero(kept[len(given) :]).tolist()
