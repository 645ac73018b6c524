from dataclasses import replace

import numpy as np
import pytest
from support.fits import typed_task
from support.tables import table

from lacre.learners.catalogue import LEARNERS, no_parameters
from lacre.learners.deadline import Deadline
from lacre.learners.portfolio import PORTFOLIO
from lacre.learners.recipes import Recipe
from lacre.samples.folds import Fold
from lacre.training.cross_validation import tune

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
QUICK = {
    "catboost": {"iterations": 30},
    "random_forest": {"n_estimators": 20},
    "extra_trees": {"n_estimators": 20},
    "hist_gradient_boosting": {"max_iter": 20},
    "mlp": {"max_iter": 30},
}
PLAIN = [
    Recipe(name, QUICK.get(name, {}))
    for name, learner in LEARNERS.built_in.items()
    if "regression" in learner.tasks and learner.build is not no_parameters
    if name not in ("chronos", "pooled")
]
every_recipe = pytest.mark.parametrize(
    "recipe",
    [*PLAIN, *(Recipe(model.learner, tuned=True) for model in PORTFOLIO)],
    ids=lambda recipe: recipe.learner + "_tuned" * recipe.tuned,
)
FOLD = Fold(np.arange(200), np.arange(200, 400))


def errors(recipe, rows):
    if recipe.tuned:
        predicted = tune(recipe, rows, [FOLD], 0, Deadline())[2]
    else:
        predicted = recipe.fit(rows.take(FOLD.fit), 0, Deadline()).predict(rows.features[200:])
    return predicted - rows.truth[FOLD.held]


@every_recipe
def test_shifting_or_scaling_the_target_leaves_the_skill_as_it_was(recipe):
    spec, typed = typed_task(table(400, "regression"), "regression")
    rows = spec.examples(typed)
    usual = errors(recipe, rows).std()
    for shift, factor in [(1e8, 1), (0, 1e-9), (0, 1e40)]:
        moved = errors(recipe, replace(rows, truth=rows.truth * factor + shift))
        assert np.sqrt(np.mean(moved**2)) / factor == pytest.approx(usual, rel=0.04)


@every_recipe
def test_a_feature_at_the_largest_number_breaks_no_fit_and_no_prediction(recipe):
    frame = table(400, "regression")
    frame.loc[[3, 4], "b"], frame.loc[250, "a"] = [1.7e308, -1.7e308], 1.7e308
    spec, typed = typed_task(frame, "regression")
    found = errors(recipe, spec.examples(typed))
    assert np.isfinite(found).all()
    assert np.median(np.abs(found)) < np.median(np.abs(frame["y"] - frame["y"].mean())) * 1.1


def test_a_stated_penalty_or_loss_still_speaks_of_the_targets_own_units():
    spec, typed = typed_task(table(200, "regression"), "regression")
    rows = spec.examples(typed)
    tiny, far = replace(rows, truth=rows.truth * 1e-6), replace(rows, truth=rows.truth + 1e6)
    assert not Recipe("elastic_net", {"alpha": 0.01}).fit(tiny, 0, Deadline()).estimator.coef_.any()
    counts = Recipe("lightgbm", {"objective": "poisson", "n_estimators": 3}).fit(far, 0, Deadline())
    assert counts.predict(far.features).mean() == pytest.approx(1e6, rel=1e-3)
