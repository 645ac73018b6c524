"""Fitting one candidate on the train rows, with its predictions out of fold."""

import warnings
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lacre.learners.baseline import Baseline
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, OutOfTime, side_by_side
from lacre.learners.recipes import Recipe, Refittable
from lacre.model.predictors import Average, Predictor
from lacre.samples.folds import Fold, held_rows
from lacre.samples.splits import split_of
from lacre.samples.training_rows import TrainingRows
from lacre.study.sections.models import Listed
from lacre.training.cross_validation import for_folds, predict_fold, predict_folds, tune
from lacre.training.lineup import fitted_models, is_tuned
from lacre.training.planning import MANY_TEXTS, Plan
from lacre.training.search import search
from lacre.training.selection import ChosenColumns
from lacre.training.subprocess_fit import timed, within
from lacre.training.task_spec import TaskSpec


@dataclass(frozen=True)
class TrainedCandidate:
    learner: str
    recipe: Refittable
    predictor: Predictor
    out_of_fold: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)
    columns: list[str] | None = None
    """The features that it uses, if not all."""
    resampled: np.ndarray | None = None
    """With `resample`: for each repeat, a prediction for each row of train and test."""
    seconds: float = 0.0
    converged: bool = True


@dataclass(frozen=True)
class TrainingData:
    """What every candidate of a run learns from."""

    spec: TaskSpec
    train: TrainingRows
    folds: list[Fold]
    both: TrainingRows | None = None
    """Train and test together, in a study that resamples."""
    shared: list[str] | None = None
    """The features of a model that names none, if they are not all of them."""
    chosen: ChosenColumns | None = None
    """With `features.select`, the part of those that such a model gets."""


def folds_for(spec: TaskSpec, plan: Plan, train: TrainingRows) -> list[Fold]:
    return split_of(spec.study).folds(train, plan.parts, spec.study.seed, plan.folds)


def outer_folds(spec: TaskSpec, both: TrainingRows) -> list[list[Fold]]:
    resample, seed, split = spec.study.resample, spec.study.seed, split_of(spec.study)
    assert resample is not None
    return [split.folds(both, resample.folds, seed + 1 + r) for r in range(resample.repeats)]


def train_candidate(data: TrainingData, name: str, seconds: float | None) -> TrainedCandidate:
    if name == "baseline":
        trained, spent = timed(None, partial(_baseline, data))
    else:
        model = next(model for model in fitted_models(data.spec.study) if model.name == name)
        work = partial(fit_model, data, model)
        trained, spent = within([_first_recipe(data, model)], seconds, work)
    return replace(trained, seconds=spent)


def fit_model(data: TrainingData, model: Listed, deadline: Deadline) -> TrainedCandidate:
    recipe, resampling = _first_recipe(data, model), data.both is not None
    chosen = None if model.columns else data.chosen
    by_fold = chosen.folds if chosen else None
    if recipe.tuned:
        trained = _tuned(data, recipe, by_fold, deadline)
    else:
        limit = deadline.share(0.1 if resampling else 0.6)
        recipe = _searched(data.spec, model, recipe, data.train, data.folds, by_fold, limit)
        trained = _plain(data, recipe, by_fold, deadline.share(0.25 if resampling else 1))
        if "features" in model.search:
            trained = replace(trained, params=recipe.params | {"features": recipe.features})
    return replace(trained, resampled=_resampled(data, model, trained, chosen, deadline))


def _first_recipe(data: TrainingData, model: Listed) -> Recipe:
    features = model.features or (data.chosen.whole if data.chosen else data.shared)
    return Recipe(model.learner, model.params, features, model.scale, model.where, is_tuned(model))


def _baseline(data: TrainingData, deadline: Deadline) -> TrainedCandidate:
    # One constant throughout: one that varied by fold would rank the rows, and backwards.
    spec, train, both = data.spec, data.train, data.both
    recipe = Baseline(spec.metric.name, spec.scale)
    predictor, resampled = recipe.fit(train, 0, deadline), None
    if both is not None and spec.study.resample:
        constant = recipe.fit(both, 0, deadline).predict(both.features)
        resampled = np.array([constant] * spec.study.resample.repeats)
    out_of_fold = predictor.predict(train.features)[held_rows(data.folds)]
    return TrainedCandidate("baseline", recipe, predictor, out_of_fold, {}, [], resampled)


def _tuned(
    data: TrainingData, recipe: Recipe, by_fold: list[list[str]] | None, deadline: Deadline
) -> TrainedCandidate:
    split, seed = split_of(data.spec.study), data.spec.study.seed
    # The folds' fits will not do if they miss the latest rows, or each has columns of its own.
    again = split.forward or split.in_sample or by_fold is not None
    first = deadline.share(0.2 if data.both is not None else 0.6 if again else 1)
    least = first.left / 3
    recipe, fits, out_of_fold = tune(recipe, data.train, data.folds, seed, first, by_fold)
    predictor: Predictor = Average(fits)
    if again:
        last = deadline.share(0.15 if data.both is not None else 1).at_least(least)
        try:
            predictor = side_by_side(partial(recipe.fit, data.train), [seed], last)[0]
        except OutOfTime:
            if by_fold is not None or not split.forward:
                raise
            predictor = fits[-1]  # it misses the fewest rows, and is better than no model
    return TrainedCandidate(
        _family(recipe), recipe, predictor, out_of_fold, recipe.setting, recipe.features
    )


def _plain(
    data: TrainingData, recipe: Recipe, by_fold: list[list[str]] | None, deadline: Deadline
) -> TrainedCandidate:
    train, folds, seed = data.train, data.folds, data.spec.study.seed
    recipes, seconds = for_folds(recipe, train, folds, by_fold), 0.0
    # Very many texts get a single fold. Its fit will do until the winner's refit, as in the portfolio.
    many_texts = len(train) >= MANY_TEXTS and "text" in train.kinds.values() and len(folds) == 1
    once = many_texts and bool(data.spec.study.refit) and train.time is None and by_fold is None

    def one(place: int | None, deadline: Deadline) -> Any:
        nonlocal seconds
        if place is not None:
            return predict_fold(recipes[place], train, folds[place], seed, deadline)
        start = deadline.now()
        predictor = recipe.fit(train.take(folds[0].fit) if once else train, seed, deadline)
        seconds = deadline.now() - start if deadline.limited else 0.0
        return predictor

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        predictor, *predicted = side_by_side(one, [None, *range(len(folds) - once)], deadline)
    if once:
        predicted = [predictor.predict(train.features.iloc[folds[0].held])]
    return TrainedCandidate(
        _family(recipe),
        replace(recipe, seconds=seconds),
        predictor,
        np.concatenate(predicted),
        recipe.params,
        recipe.features,
        converged=not any(issubclass(each.category, ConvergenceWarning) for each in caught),
    )


def _family(recipe: Recipe) -> str:
    return LEARNERS[recipe.learner].variant_of or recipe.learner


def _searched(
    spec: TaskSpec,
    model: Listed,
    first: Recipe,
    rows: TrainingRows,
    folds: list[Fold],
    by_fold: list[list[str]] | None,
    deadline: Deadline,
) -> Recipe:
    seed = spec.study.seed

    def merit(recipe: Recipe, deadline: Deadline) -> float:
        recipes: list[Refittable] = [*for_folds(recipe, rows, folds, by_fold)]
        predicted = np.concatenate(predict_folds(recipes, rows, folds, seed, deadline))
        scored = spec.out_of_fold(rows.only([]).take(held_rows(folds)), predicted)
        return max(spec.metric.merit_of(scored), -1e300)

    return search(model, first, spec.task.learned_as, merit, seed, deadline)


@dataclass(frozen=True)
class _NestedSearch:
    """A model that repeats its search inside each resampling fold."""

    spec: TaskSpec
    model: Listed
    first: Recipe

    def fit(self, rows: TrainingRows, seed: int, deadline: Deadline) -> Predictor:
        folds, limit = split_of(self.spec.study).folds(rows, 3, seed), deadline.share(0.6)
        recipe = _searched(self.spec, self.model, self.first, rows, folds, None, limit)
        return recipe.fit(rows, seed, deadline)


def _resampled(
    data: TrainingData,
    model: Listed,
    trained: TrainedCandidate,
    chosen: ChosenColumns | None,
    deadline: Deadline,
) -> np.ndarray | None:
    if (both := data.both) is None:
        return None
    assert isinstance(trained.recipe, Recipe)
    repeats = outer_folds(data.spec, both)
    every = [fold for folds in repeats for fold in folds]
    recipes: list[Refittable] = [
        _NestedSearch(data.spec, model, recipe) if model.search else recipe
        for recipe in for_folds(trained.recipe, both, every, chosen.resampled if chosen else None)
    ]
    predicted = iter(predict_folds(recipes, both, every, data.spec.study.seed, deadline))
    return np.array(
        [
            np.concatenate([next(predicted) for _fold in folds])[np.argsort(held_rows(folds))]
            for folds in repeats
        ]
    )
