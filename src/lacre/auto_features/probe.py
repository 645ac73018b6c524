"""Two quick models, a booster and a line on ranks, that stand in for the portfolio."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import expit, logit

from lacre.learners.encoding import encode, sources
from lacre.model.encoder import squash
from lacre.samples.folds import Fold
from lacre.samples.training_rows import TrainingRows

_MOST_OUTCOMES = 4
_MIXES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Columns:
    """Columns of numbers, in the form that each of the two models takes."""

    names: list[str]
    """A category has several columns, which share its name."""
    raw: np.ndarray
    smooth: np.ndarray
    """For each row and column, its rank and its value. A blank ranks first, and has the mean value."""

    @classmethod
    def of(cls, names: list[str], raw: np.ndarray) -> Self:
        smooth = np.zeros((*raw.shape, 2), np.float32)
        for place, column in enumerate(raw.T):
            known = np.isfinite(column)
            lowered = np.where(known, column, -np.inf)
            _, which, counts = np.unique(lowered, return_inverse=True, return_counts=True)
            if len(counts) > 1:
                smooth[:, place, 0] = _standardised((counts.cumsum() - counts / 2)[which])
                smooth[known, place, 1] = _standardised(column[known].astype(float))
        return cls(names, raw.astype(np.float32), smooth)

    @classmethod
    def encoded(cls, rows: TrainingRows, seed: int) -> Self:
        if not rows.kinds:
            return cls.of([""], np.zeros((len(rows), 1)))
        encoder, matrix = encode(rows, "trees", seed)
        return cls.of(sources(encoder, rows.features), matrix)

    def __len__(self) -> int:
        return len(self.names)

    def only(self, places: list[int]) -> Self:
        names = [self.names[place] for place in places]
        return replace(self, names=names, raw=self.raw[:, places], smooth=self.smooth[:, places])

    def __add__(self, other: Self) -> Self:
        raw, smooth = np.hstack([self.raw, other.raw]), np.hstack([self.smooth, other.smooth])
        return replace(self, names=self.names + other.names, raw=raw, smooth=smooth)

    def for_line(self, rows: np.ndarray) -> np.ndarray:
        return self.smooth[rows].reshape(len(rows), -1)


class Probe:
    """It learns a number; or, one at a time, whether each of the most varied outcomes happens."""

    def __init__(self, rows: TrainingRows, seed: int) -> None:
        outcomes, self.seed = rows.task.outcomes(rows.truth), seed
        self.chances = bool(rows.classes)
        if outcomes.shape[1] == 2:
            outcomes = outcomes[:, 1:]
        if not self.chances:
            outcomes = (outcomes - outcomes.mean(axis=0)) / (outcomes.std() or 1)
        varied = np.argsort(-outcomes.var(axis=0), kind="stable")[:_MOST_OUTCOMES]
        self.outcomes = outcomes[:, varied]
        self.weight = (
            np.ones(len(rows)) if rows.weight is None else rows.weight / rows.weight.mean()
        )
        rarer = np.minimum(shares := self.outcomes.mean(axis=0), 1 - shares)
        evidence = 2 * len(rows) * rarer.max() if self.chances else len(rows)
        self.room = int(evidence / 20)
        """How many features these rows can bear: one for every ten rows of the rarer class."""
        self._leaves = int(np.clip(evidence**0.5 / 6, 4, 24))

    def losses(self, columns: list[Columns], folds: list[Fold]) -> np.ndarray:
        """Each held row's loss, under the best mix of the two models. Each fold has its columns."""
        pairs = list(zip(columns, folds, strict=True))
        booster, line = (
            np.vstack(
                [np.column_stack([model(c, y, f) for y in self.outcomes.T]) for c, f in pairs]
            )
            for model in (self._booster, self._line)
        )
        held = np.concatenate([fold.held for fold in folds])
        mixes = (self._loss(mix * booster + (1 - mix) * line, held) for mix in _MIXES)
        return min(mixes, key=np.sum)

    def _loss(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        truth, weight = self.outcomes[rows], self.weight[rows]
        if not self.chances:
            return weight * ((predicted - truth) ** 2).sum(axis=1)
        chance = predicted.clip(1e-5, 1 - 1e-5)
        return -weight * (truth * np.log(chance) + (1 - truth) * np.log1p(-chance)).sum(axis=1)

    def gains(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        """How much use the booster has for each column."""
        import lightgbm

        params, gains = self._params(columns), np.zeros(len(columns))
        for truth in self.outcomes.T:
            data = lightgbm.Dataset(columns.raw[rows], truth[rows], weight=self.weight[rows])
            gains += lightgbm.train(params, data, 60).feature_importance("gain")
        return gains

    def forward_steps(self, given: Columns, new: Columns, rows: np.ndarray, most: int) -> list[int]:
        """The new columns that a line has a clear use for, each in the light of those before it."""
        offered, left = self._unexplained(given, new, rows)
        lengths, order = np.einsum("ij,ij->j", offered, offered), []
        basis = np.empty((len(rows), 0), np.float32)
        for _step in range(most):
            gains = ((offered.T @ left) ** 2).sum(axis=1) / (lengths.clip(0) + 0.01 * len(rows))
            if gains[best := int(gains.argmax())] <= np.log(len(rows)) * (left**2).sum() / len(
                rows
            ):
                break
            direction = offered[:, best] - basis @ (basis.T @ offered[:, best])
            direction /= np.linalg.norm(direction)
            basis, left = np.c_[basis, direction], left - np.outer(direction, direction @ left)
            lengths -= (direction @ offered) ** 2
            order.append(best // 2)
        return order

    def evidence(self, given: Columns, new: Columns, clusters: np.ndarray) -> np.ndarray:
        """For each new column, its slope in a line beside those `given`, in standard errors."""
        offered, left = self._unexplained(given, new, rows := np.arange(len(clusters)))
        found = np.zeros(offered.shape[1])
        for errors in left.T:
            pulls = csr_array((errors, (clusters, rows))) @ offered
            # What the given columns nearly hold already is left with mere rounding.
            noise = (pulls**2).sum(axis=0) + 0.01 * errors @ errors
            found = np.maximum(found, np.abs(pulls.sum(axis=0)) / np.sqrt(noise + 1e-12))
        return found.reshape(-1, 2).max(axis=1)

    def _unexplained(self, given: Columns, new: Columns, rows: np.ndarray) -> list[np.ndarray]:
        """What a line on the given columns leaves of the new ones, and of the outcomes."""
        root = np.sqrt(self.weight[rows], dtype=np.float32)[:, None]
        known, offered = root * _with_ones(given.for_line(rows)), root * new.for_line(rows)
        both = np.hstack([offered, root * self.outcomes[rows].astype(np.float32)])
        gram = (known.T @ known).astype(float) + np.eye(known.shape[1])
        both -= known @ solve(gram, known.T @ both, assume_a="sym").astype(np.float32)
        return np.hsplit(both, [offered.shape[1]])

    def _params(self, columns: Columns) -> dict[str, Any]:
        return {
            "objective": "cross_entropy" if self.chances else "regression",
            "learning_rate": 0.12,
            "num_leaves": self._leaves,
            "min_data_in_leaf": int(np.clip(len(self.weight) // 100, 10, 40)),
            "feature_fraction": float(np.clip(30 / len(columns), 0.25, 0.8)),
            "lambda_l2": 5,
            "max_bin": 63,
            "seed": self.seed,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }

    def _booster(self, columns: Columns, truth: np.ndarray, fold: Fold) -> np.ndarray:
        import lightgbm

        fit, held = (
            lightgbm.Dataset(columns.raw[rows], truth[rows], weight=self.weight[rows])
            for rows in (fold.fit, fold.held)
        )
        stop = lightgbm.early_stopping(10, verbose=False)
        booster = lightgbm.train(self._params(columns), fit, 150, [held], callbacks=[stop])
        return np.asarray(booster.predict(columns.raw[fold.held], num_threads=1))

    def _line(self, columns: Columns, truth: np.ndarray, fold: Fold) -> np.ndarray:
        """Ridge regression, or logistic regression by a few of Newton's steps."""
        fit, held = (_with_ones(columns.for_line(rows)) for rows in (fold.fit, fold.held))
        truth, weight = truth[fold.fit], self.weight[fold.fit]
        penalty = np.append(np.full(fit.shape[1] - 1, 3 + len(columns) / 2), 1e-3)
        slopes = np.zeros(fit.shape[1])
        if self.chances:
            slopes[-1] = logit(np.average(truth, weights=weight).clip(1e-4, 1 - 1e-4))
        for step in range(6 if self.chances else 1):
            guess = fit @ slopes.astype(np.float32)
            guess = expit(guess) if self.chances else guess
            # The first step is cautious, since rare events make the full one overshoot.
            curve = np.maximum(guess * (1 - guess), 0.1 * (step == 0)) if self.chances else 1
            scaled = fit * np.sqrt(weight * curve, dtype=np.float32)[:, None]
            pull = fit.T @ (weight * (truth - guess)).astype(np.float32) - penalty * slopes
            slopes += np.linalg.solve(scaled.T @ scaled + np.diag(penalty), pull)
        return expit(held @ slopes) if self.chances else held @ slopes


def _with_ones(matrix: np.ndarray) -> np.ndarray:
    return np.hstack([matrix, np.ones((len(matrix), 1), np.float32)])


def _standardised(values: np.ndarray) -> np.ndarray:
    return squash((values - values.mean()) / (values.std() or 1))
