import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, mean_squared_error
from support.fits import typed_task
from support.tasks import BINARY, REGRESSION, with_classes

from lacre.learners.deadline import Deadline
from lacre.learners.portfolio import portfolio_shares
from lacre.learners.recipes import Recipe
from lacre.samples.folds import held_rows, stratified
from lacre.samples.training_rows import TrainingRows
from lacre.training.blending import fit_mixture, stacked
from lacre.training.cross_validation import tune


def test_predictions_that_are_too_flat_are_tilted_back_if_the_rows_are_many():
    rng = np.random.default_rng(0)
    signal = rng.normal(50, 1, 20_000)
    truth, flat = signal + rng.normal(size=20_000), 50 + 0.9 * (signal - 50)
    many, few = (fit_mixture(REGRESSION, {"m": flat[:n]}, truth[:n], None) for n in (20_000, 40))
    assert many.combine({"m": flat}) == pytest.approx(signal, abs=0.1)
    assert few.slope == pytest.approx(1, abs=0.03)


def test_a_member_takes_all_the_weight_only_if_many_rows_show_that_it_is_better():
    def weight_of_the_bolder(rows):
        truth = np.arange(rows) % 2
        right = np.eye(2)[truth]
        members = {"bolder": 0.98 * right + 0.01, "milder": 0.8 * right + 0.1}
        return fit_mixture(BINARY, members, truth, None).weights["bolder"]

    assert 0.5 < weight_of_the_bolder(20) < 0.8
    assert weight_of_the_bolder(2000) == 1


def test_one_member_that_overshoots_on_a_rare_row_does_not_take_the_blend_along():
    rng = np.random.default_rng(0)
    price = rng.lognormal(5, 0.5, 2000)
    members = {name: price + rng.normal(0, noise, 2000) for name, noise in [("a", 8), ("b", 16)]}
    mixture = fit_mixture(REGRESSION, members, price, None)
    assert mixture.weights["a"] > 0.7
    assert mixture.combine({"a": np.array([900.0]), "b": np.array([300.0])}) < 300 + 8 * 8


def test_a_member_that_is_rightly_far_above_the_others_is_believed():
    rng = np.random.default_rng(0)
    price = rng.lognormal(5, 0.5, 2000)
    members = {"line": price + rng.normal(0, 8, 2000), "trees": price.clip(max=400)}
    mixture = fit_mixture(REGRESSION, members, price, None)
    assert mixture.weights["trees"] > 0
    found = mixture.combine({"line": np.array([600.0]), "trees": np.array([400.0])})
    assert found == pytest.approx(400 + 200 * mixture.weights["line"], rel=0.01)


def test_the_blend_follows_a_straight_trend_beyond_the_rows_that_it_learned():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(0, 10, 400), "other": rng.normal(size=400)})
    spec, typed = typed_task(rows.assign(y=3 * rows["x"] + rng.normal(size=400)), "regression")
    train = spec.examples(typed)
    folds, beyond = stratified(train, 4, 0), pd.DataFrame({"x": [15.0, 99999.0], "other": 0.0})
    members = ("ridge", "gaussian_process", "lightgbm")
    fits = {name: tune(Recipe(name, tuned=True), train, folds, 0, Deadline()) for name in members}
    out_of_fold = {name: fit[2] for name, fit in fits.items()}
    mixture = fit_mixture(REGRESSION, out_of_fold, train.truth[held_rows(folds)], None)
    near, mistyped = mixture.combine({n: fit[1][0].predict(beyond) for n, fit in fits.items()})
    assert near == pytest.approx(45, abs=5)
    assert mistyped < 70


@pytest.mark.parametrize("classes", [0, 2])
def test_a_second_layer_is_added_only_where_the_members_have_something_left_to_tell(classes):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 8000))

    def told(index):
        return np.column_stack([expit(-index), expit(index)]) if classes else index

    def losses(index):
        truth = 1 * (rng.random(8000) < expit(index)) if classes else index + rng.normal(size=8000)
        first, later = (
            {"a": told(a[part]), "b": told(b[part])} for part in np.split(np.arange(8000), 2)
        )
        held = TrainingRows(
            pd.DataFrame(index=range(4000)), {}, truth[:4000], with_classes(classes)
        )
        plain = fit_mixture(with_classes(classes), first, held.truth, None)
        loss = log_loss if classes else mean_squared_error
        return [
            loss(truth[4000:], m.combine(later)) for m in (plain, stacked(plain, first, held, 0))
        ]

    plain, layered = losses(np.maximum(a, b))
    assert layered < 0.96 * plain
    plain, layered = losses((a + b) / 2)
    assert layered == plain


def test_a_long_budget_buys_further_members():
    short, long = (set(portfolio_shares(8000, 20, budget)) for budget in (30, 300))
    assert short < long
    assert set(portfolio_shares(8000, 20, None)) == short
