"""The default portfolio: its members, and how one is fitted within its time."""

import importlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import skew

from lacre.learners import boosting, forest, kernel, linear, network
from lacre.learners.deadline import Deadline, OutOfTime, Unsuitable, side_by_side
from lacre.learners.encoding import encode
from lacre.learners.job import Job, Rows, Setting
from lacre.learners.memory import return_memory
from lacre.learners.recipes import Baseline, outputs_for
from lacre.model.predictors import Fitted, Outputs, Predictor
from lacre.samples.folds import Fold
from lacre.samples.training_rows import TrainingRows


@dataclass(frozen=True)
class Member:
    learner: str
    fit: Callable[[Job], tuple[Any, Setting]]
    inputs: str
    share: float
    """Its weight in the time for training."""
    appetite: float
    """The cells that it can make use of in a second; of more, it gets a sample."""
    most_rows: int = 10**9
    """The most that it is ever given. With several times as many, it is not tried."""
    library: str = "sklearn"
    logs: bool = True
    """Whether it learns the logarithm of a skewed, positive target."""
    random: bool = True

    def load(self) -> None:
        importlib.import_module(self.library)


_STEADY: dict[str, Any] = {
    "num_leaves": 31,
    "min_data_in_leaf": 20,
    "bagging_fraction": 0.8,
    "feature_fraction": 0.5,
}
_WILD: dict[str, Any] = {
    "num_leaves": 48,
    "min_data_in_leaf": 3,
    "bagging_fraction": 0.9,
    "feature_fraction": 0.6,
}

MEMBERS = {
    "linear": Member("ridge", linear.linear, "smooth", 4, 6e5, 200_000, random=False),
    "extra_trees": Member("extra_trees", forest.extra_trees, "trees", 8, 4e5, 60_000),
    "kernel": Member("kernel", kernel.kernel, "smooth", 10, 4e5, 4_000, random=False),
    "lightgbm": Member(
        "lightgbm",
        partial(boosting.lightgbm, **_STEADY),
        "native",
        16,
        2e6,
        library="lightgbm",
        logs=False,
    ),
    "lightgbm_extra": Member(
        "lightgbm",
        partial(boosting.lightgbm, extra_trees=True, **_WILD),
        "native",
        12,
        1.5e6,
        library="lightgbm",
    ),
    "mlp": Member("mlp", network.mlp, "smooth", 20, 6e5, 250_000),
    "catboost": Member("catboost", boosting.catboost, "native", 30, 8e5, 500_000, "catboost"),
}
_FEWEST_ROWS = 200


def members_for(rows: int, columns: int, budget: float | None) -> dict[str, float]:
    """The members that suit a table of this size, each with its weight in the time."""
    shares = {n: m.share for n, m in MEMBERS.items() if rows <= 4 * m.most_rows or n == "linear"}
    if rows < 3000:
        # Encoding is most of what these cost here, and they pass on what they do not need.
        shares |= {name: 3 * shares[name] for name in ("linear", "extra_trees")}
    for name in ("extra_trees", "catboost", "lightgbm_extra", "mlp"):
        # Short of time, a member that could see only a sliver of the rows gives way to the rest.
        seconds = (budget or np.inf) / 2 * shares.get(name, 0) / sum(shares.values())
        if name in shares and seconds * MEMBERS[name].appetite < rows * columns / 8:
            del shares[name]
    return shares


@dataclass(frozen=True)
class Settled:
    """A member with the setting that its folds found."""

    name: str
    setting: Setting
    rows: float
    """How many rows a fold's fit had."""
    seconds: float
    """What a fold took; 0 without a budget, when no choice may depend on it."""
    log_offset: float | None

    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        return _fit(self, examples, np.arange(len(examples)), None, seed, deadline).predictor


@dataclass(frozen=True)
class _Outcome:
    predictor: Predictor
    setting: Setting
    predicted: np.ndarray | None
    rows: int
    seconds: float


def explore(
    name: str, train: TrainingRows, folds: list[Fold], seed: int, deadline: Deadline
) -> tuple[Settled, list[Predictor], np.ndarray]:
    """The member's setting, its fold models, and their predictions out of fold."""
    start = Settled(name, {}, 0, 0, _log_offset(train) if MEMBERS[name].logs else None)

    def one(place: int, deadline: Deadline) -> _Outcome:
        fold = folds[place]
        return _fit(start, train, fold.fit, train.take(fold.held), seed + place, deadline)

    outcomes = side_by_side(one, range(len(folds)), deadline)
    fitted = [outcome for outcome in outcomes if outcome.setting]
    if not fitted:
        raise Unsuitable("no fold holds two different targets to learn from")
    setting = {k: float(np.median([each.setting[k] for each in fitted])) for k in fitted[0].setting}
    seconds = float(np.mean([each.seconds for each in fitted])) if deadline.limited else 0.0
    rows = float(np.mean([each.rows for each in fitted]))
    predicted = np.concatenate([each.predicted for each in outcomes if each.predicted is not None])
    settled = replace(start, setting=setting, rows=rows, seconds=seconds)
    return settled, [outcome.predictor for outcome in outcomes], predicted


def _log_offset(train: TrainingRows) -> float | None:
    """Positive amounts such as prices, whose logarithm is far more even than they are."""
    if train.classes or train.truth.min() <= 0 or np.ptp(train.truth) == 0:
        return None
    plain, logged = skew(train.truth), skew(np.log(train.truth))
    return float(np.median(train.truth)) / 2 if plain > 1 and abs(logged) < plain / 2 else None


def _sample(
    member: Member, examples: TrainingRows, rows: np.ndarray, seed: int, deadline: Deadline
) -> np.ndarray:
    if deadline.left <= 0:
        raise OutOfTime
    most = min(member.most_rows, deadline.left * member.appetite / len(examples.kinds))
    if member.learner == "kernel":
        most = min(most, 2500 * deadline.left ** (1 / 2.5))
    if len(rows) <= max(most, _FEWEST_ROWS):
        return rows
    kept = np.random.default_rng(seed).choice(rows, int(max(most, _FEWEST_ROWS)), replace=False)
    if examples.classes:
        kept = np.union1d(kept, rows[np.unique(examples.truth[rows], return_index=True)[1]])
    return np.sort(kept)


def _outputs(recipe: Settled, train: TrainingRows) -> Outputs:
    if train.classes:
        return outputs_for(train, standardise=False)
    learned = Outputs(log_offset=recipe.log_offset).taught(train.truth)
    outputs = outputs_for(replace(train, truth=learned), standardise=True)
    low, high = outputs.taught(np.array([learned.min(), learned.max()]))
    # A trend may carry values beyond those seen, but not without limit, least of all in logs.
    room = (high - low) * (1 if recipe.log_offset is None else 0.05)
    return replace(outputs, log_offset=recipe.log_offset, bounds=(low - room, high + room))


def _rows(examples: TrainingRows, matrix: np.ndarray, outputs: Outputs) -> Rows:
    truth, weight = outputs.taught(examples.truth), examples.weight
    known: Any = truth >= 0 if examples.classes and truth.min() < 0 else slice(None)
    weight = None if weight is None else (weight / weight.mean())[known]
    return Rows(np.ascontiguousarray(matrix[known], np.float32), truth[known], weight)


def _fit(
    recipe: Settled,
    examples: TrainingRows,
    rows: np.ndarray,
    watch: TrainingRows | None,
    seed: int,
    deadline: Deadline,
) -> _Outcome:
    member, start = MEMBERS[recipe.name], time.perf_counter()
    rows = _sample(member, examples, rows, seed, deadline)
    if watch is None and len(rows) < min(len(examples), 0.7 * recipe.rows):
        raise OutOfTime  # it would learn from fewer rows than a fold's model did
    return_memory(8 * len(rows) * len(examples.kinds))
    train = examples if len(rows) == len(examples) else examples.take(rows)
    outputs = _outputs(recipe, train)
    strangers = watch is not None and watch.classes and outputs.taught(watch.truth).max() < 0
    if np.ptp(train.truth) == 0 or strangers:
        constant = Baseline().fit(train, seed, deadline)
        return _Outcome(
            constant, {}, None if watch is None else constant.predict(watch.features), 0, 0
        )
    columns, growth = list(train.kinds), len(train) / (recipe.rows or len(train))
    encoder, matrix = encode(train, member.inputs, seed)
    train = train.only([])  # of a large table, each copy is let go before the next is made
    taught = _rows(train, matrix, outputs)
    del matrix
    return_memory(taught.matrix.nbytes)
    watched = None if watch is None else encoder.transform(watch.features)
    job = Job(
        taught,
        None if watch is None or watched is None else _rows(watch, watched, outputs),
        recipe.setting,
        len(outputs.present),
        encoder.categories,
        seed,
        deadline,
        growth,
    )
    try:
        estimator, setting = member.fit(job)
    except ValueError as error:
        raise Unsuitable(str(error).strip().splitlines()[0]) from error
    fitted = Fitted(columns, encoder, estimator, outputs)
    predicted = None if watched is None else fitted.from_matrix(watched)
    return _Outcome(fitted, setting, predicted, job.rows, time.perf_counter() - start)
