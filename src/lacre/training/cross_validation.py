"""Fitting a recipe on each fold, for predictions of rows that the fit did not see."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.learners.deadline import Deadline, Unsuitable, side_by_side
from lacre.learners.fitting import Fit
from lacre.learners.outputs import log_offset_for
from lacre.learners.recipes import Recipe, Refittable
from lacre.model.predictors import Predictor
from lacre.samples.folds import Fold
from lacre.samples.training_rows import TrainingRows

_FEWEST_ROWS = 5


def for_folds(
    recipe: Recipe, rows: TrainingRows, folds: list[Fold], columns: list[list[str]] | None = None
) -> list[Recipe]:
    """The recipe as each fold fits it, with the columns that were chosen without its held rows.

    An early fold in time may have almost no row that meets `where`. All its rows then stand in.
    """
    return [
        replace(
            recipe,
            features=columns[place] if columns else recipe.features,
            where=recipe.where if len(recipe.eligible(rows, fold.fit)) >= _FEWEST_ROWS else None,
        )
        for place, fold in enumerate(folds)
    ]


def predict_fold(
    recipe: Refittable, rows: TrainingRows, fold: Fold, seed: int, deadline: Deadline
) -> np.ndarray:
    return recipe.fit(rows.take(fold.fit), seed, deadline).predict(rows.features.iloc[fold.held])


def predict_folds(
    recipes: list[Refittable], rows: TrainingRows, folds: list[Fold], seed: int, deadline: Deadline
) -> list[np.ndarray]:
    def one(place: int, deadline: Deadline) -> np.ndarray:
        return predict_fold(recipes[place], rows, folds[place], seed, deadline)

    return side_by_side(one, range(len(folds)), deadline)


def tune(
    recipe: Recipe,
    train: TrainingRows,
    folds: list[Fold],
    seed: int,
    deadline: Deadline,
    columns: list[list[str]] | None = None,
) -> tuple[Recipe, list[Predictor], np.ndarray]:
    """The recipe with the setting that its folds found, their fits, and their predictions."""
    recipe = replace(recipe, log_offset=log_offset_for(train) if recipe.tuning.logs else None)
    recipes = for_folds(recipe, train, folds, columns)

    least = deadline.left / len(folds) / 2

    def one(place: int, deadline: Deadline) -> Fit:
        fold, deadline = folds[place], deadline.at_least(least)
        return recipes[place].fit_at(train, fold.fit, train.take(fold.held), seed + place, deadline)

    fits = side_by_side(one, range(len(folds)), deadline)
    learned = [fit for fit in fits if fit.setting]
    if not learned:
        raise Unsuitable("no fold holds two different targets to learn from")
    settled = replace(
        recipe,
        setting=pd.DataFrame([fit.setting for fit in learned], dtype=float).median().to_dict(),
        rows=float(np.mean([fit.rows for fit in learned])),
        seconds=float(np.mean([fit.seconds for fit in learned])) if deadline.limited else 0.0,
    )
    predicted = np.concatenate([fit.predicted for fit in fits if fit.predicted is not None])
    return settled, [fit.predictor for fit in fits], predicted
