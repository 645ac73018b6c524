"""Fitting one candidate on the train rows, with its predictions out of fold."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lacre.judging.scored import Scored
from lacre.learners.deadline import Deadline, side_by_side
from lacre.learners.portfolio import MEMBERS, Settled, explore
from lacre.learners.recipes import Baseline, PlainFit, Recipe
from lacre.model.predictors import Average, Predictor
from lacre.samples.folds import Fold, held_rows, make_folds
from lacre.samples.training_rows import TrainingRows
from lacre.study.sections.models import Listed
from lacre.training.planning import Plan
from lacre.training.search import search
from lacre.training.subprocess_fit import timed, within
from lacre.training.task_spec import TaskSpec
from lacre.training.thresholds import choose_threshold


@dataclass(frozen=True)
class Trained:
    learner: str
    recipe: Recipe
    predictor: Predictor
    out_of_fold: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)
    columns: list[str] | None = None
    """The features that it uses, if not all."""
    resampled: np.ndarray | None = None
    """With `resample`: for each repeat, a prediction for each row of train and test."""
    seconds: float = 0.0


def folds_for(spec: TaskSpec, plan: Plan, train: TrainingRows) -> list[Fold]:
    return make_folds(train, plan.parts, spec.study.seed, plan.folds)


def outer_folds(spec: TaskSpec, both: TrainingRows) -> list[list[Fold]]:
    resample, seed = spec.study.resample, spec.study.seed
    assert resample is not None
    return [make_folds(both, resample.folds, seed + 1 + r) for r in range(resample.repeats)]


def out_of_fold_scores(spec: TaskSpec, held: TrainingRows, predicted: np.ndarray) -> Scored:
    """The predictions beside the truth, with the threshold that the study asks for."""
    units = spec.scale.to_units
    scored = Scored(
        held.truth if held.classes else units(held.truth), units(predicted), None, held.weight
    )
    if spec.target.task != "binary":
        return scored
    scored = replace(scored, threshold=0.5)
    return replace(scored, threshold=choose_threshold(spec.study.threshold, spec.metric, scored))


def train_candidate(
    spec: TaskSpec,
    plan: Plan,
    name: str,
    train: TrainingRows,
    both: TrainingRows | None,
    seconds: float | None,
) -> Trained:
    """`both` is train and test together, for a study that resamples."""
    folds = folds_for(spec, plan, train)
    listed = next((model for model in spec.study.models or [] if model.name == name), None)
    if name == "baseline":
        trained, spent = timed(None, partial(_baseline, spec, train, folds, both))
    elif listed:
        work = partial(_listed, spec, listed, train, folds, both)
        trained, spent = within(seconds, work, listed.learner)
    else:
        MEMBERS[name].load()
        trained, spent = timed(seconds, partial(_member, spec, name, train, folds, both))
    return replace(trained, seconds=spent)


def _baseline(
    spec: TaskSpec,
    train: TrainingRows,
    folds: list[Fold],
    both: TrainingRows | None,
    deadline: Deadline,
) -> Trained:
    # One constant throughout: one that varied by fold would rank the rows, and backwards.
    recipe = Baseline(spec.metric.name, spec.scale)
    predictor = recipe.fit(train, 0, deadline)
    resampled = None
    if both is not None and spec.study.resample:
        constant = recipe.fit(both, 0, deadline).predict(both.features)
        resampled = np.array([constant] * spec.study.resample.repeats)
    out_of_fold = predictor.predict(train.features)[held_rows(folds)]
    return Trained("baseline", recipe, predictor, out_of_fold, columns=[], resampled=resampled)


def _predict_folds(
    recipe: Recipe, examples: TrainingRows, folds: list[Fold], seed: int, deadline: Deadline
) -> list[np.ndarray]:
    def one(fold: Fold, deadline: Deadline) -> np.ndarray:
        predictor = recipe.fit(examples.take(fold.fit), seed, deadline)
        return predictor.predict(examples.features.iloc[fold.held])

    return side_by_side(one, folds, deadline)


def _searched(
    spec: TaskSpec, model: Listed, examples: TrainingRows, folds: list[Fold], deadline: Deadline
) -> PlainFit:
    seed = spec.study.seed

    def merit(recipe: PlainFit) -> float:
        predicted = np.concatenate(_predict_folds(recipe, examples, folds, seed, Deadline()))
        scored = out_of_fold_scores(spec, examples.take(held_rows(folds)), predicted)
        return max(spec.metric.merit_of(scored), -1e300)

    return search(model, merit, seed, deadline)


def _listed(
    spec: TaskSpec,
    model: Listed,
    train: TrainingRows,
    folds: list[Fold],
    both: TrainingRows | None,
    deadline: Deadline,
) -> Trained:
    seed = spec.study.seed
    recipe = _searched(spec, model, train, folds, deadline.share(0.6 if both is None else 0.1))

    def one(fold: Fold | None, deadline: Deadline) -> Any:
        if fold is None:
            return recipe.fit(train, seed, deadline)
        return recipe.fit(train.take(fold.fit), seed, deadline).predict(
            train.features.iloc[fold.held]
        )

    predictor, *predicted = side_by_side(one, [None, *folds], deadline)
    resampled = None
    if both is not None:
        resampled = _resample(
            spec, _Nested(spec, model) if model.search else recipe, both, deadline
        )
    params = recipe.params | ({"features": recipe.features} if "features" in model.search else {})
    out_of_fold = np.concatenate(predicted)
    return Trained(
        model.learner, recipe, predictor, out_of_fold, params, recipe.features, resampled
    )


@dataclass(frozen=True)
class _Nested:
    """A model that repeats its search inside each resampling fold."""

    spec: TaskSpec
    model: Listed

    def fit(self, examples: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        folds = make_folds(examples, 3, seed)
        recipe = _searched(self.spec, self.model, examples, folds, deadline.share(0.6))
        return recipe.fit(examples, seed, deadline)


def _member(
    spec: TaskSpec,
    name: str,
    train: TrainingRows,
    folds: list[Fold],
    both: TrainingRows | None,
    deadline: Deadline,
) -> Trained:
    seed, whole = spec.study.seed, spec.study.split.by in ("time", "none")
    first = deadline.share(0.2 if both is not None else 0.6 if whole else 1)
    recipe, fits, out_of_fold = explore(name, train, folds, seed, first)
    predictor: Predictor = Average(fits)
    if whole:
        predictor = _on_all_rows(recipe, train, seed, deadline)
    resampled = None if both is None else _resample(spec, recipe, both, deadline)
    return Trained(
        MEMBERS[name].learner, recipe, predictor, out_of_fold, recipe.setting, None, resampled
    )


def _on_all_rows(recipe: Settled, train: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
    return side_by_side(lambda seed, limit: recipe.fit(train, seed, limit), [seed], deadline)[0]


def _resample(spec: TaskSpec, recipe: Recipe, both: TrainingRows, deadline: Deadline) -> np.ndarray:
    repeats = outer_folds(spec, both)
    every = [fold for folds in repeats for fold in folds]
    predicted = iter(_predict_folds(recipe, both, every, spec.study.seed, deadline))
    return np.array(
        [
            np.concatenate([next(predicted) for _ in folds])[np.argsort(held_rows(folds))]
            for folds in repeats
        ]
    )
