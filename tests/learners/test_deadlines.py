"""Budgets, on a clock that moves only when it is read: no result depends on the machine."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.fits import typed_task
from support.tables import study, table

from lacre.learners.deadline import Deadline, OutOfTime, side_by_side
from lacre.learners.portfolio import PORTFOLIO
from lacre.learners.recipes import Recipe
from lacre.samples.folds import forward, held_rows, stratified
from lacre.training.candidates import TrainingData, fit_model
from lacre.training.cross_validation import tune
from lacre.training.planning import allowance, waiting_time

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
ENDLESS = {
    "lightgbm": {"n_estimators": 10**6},
    "catboost": {"iterations": 10**5, "learning_rate": 0.1},
    "xgboost": {"n_estimators": 10**6, "max_depth": 2},
    "hist_gradient_boosting": {"max_iter": 10**6},
}


class Ticks:
    def __init__(self):
        self.time = 0.0

    def __call__(self):
        self.time += 1
        return self.time


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setenv("LACRE_CORES", "1")
    spec, typed = typed_task(table(600), "binary")
    return spec.examples(typed)


@pytest.mark.parametrize("learner", ENDLESS)
def test_a_listed_booster_stops_by_its_deadline_with_a_model_that_has_learned(learner, rows):
    clock, seconds = Ticks(), 10 if learner.startswith("hist") else 40
    fitted = Recipe(learner, ENDLESS[learner]).fit(rows, 0, Deadline.after(seconds, clock))
    assert seconds / 2 < clock.time <= seconds + 2
    assert 0 < fitted.progress < 0.01
    assert roc_auc_score(rows.truth, fitted.predict(rows.features)[:, 1]) > 0.8


@pytest.mark.parametrize("learner", ENDLESS)
def test_a_booster_with_time_to_spare_gives_the_model_that_it_gives_without_a_budget(learner, rows):
    recipe = Recipe(learner, {next(iter(ENDLESS[learner])): 20})
    free, timed = (recipe.fit(rows, 0, Deadline.after(s, Ticks())) for s in (None, 10**4))
    assert timed.progress == 1
    assert timed.predict(rows.features) == pytest.approx(free.predict(rows.features), abs=1e-12)


@pytest.mark.parametrize("learner", [model.learner for model in PORTFOLIO])
def test_a_tuned_learner_finishes_its_folds_by_the_deadline(learner, rows):
    folds, clock = stratified(rows, 4, 0)[:2], Ticks()
    needs = {"catboost": 240, "mlp": 50, "ridge": 24, "extra": 30, "kernel": 20}
    seconds = needs.get(learner.split("_")[0], 80)
    predicted = tune(Recipe(learner, tuned=True), rows, folds, 0, Deadline.after(seconds, clock))[2]
    # Each fold reads the clock a few times more, to note how long it took.
    assert clock.time <= seconds + 8
    assert roc_auc_score(rows.truth[held_rows(folds)], predicted[:, 1]) > 0.7


def test_a_member_whose_folds_used_up_its_time_still_gets_its_last_fit(monkeypatch):
    years = table(600).assign(year=np.repeat(np.arange(2001, 2007), 100))
    spec, typed = typed_task(years, "binary", split={"by": "time", "column": "year"})
    rows = spec.examples(typed)
    data, clock = TrainingData(spec, rows, forward(rows, 2, 1)), Ticks()

    def overrun(*arguments):
        tuned = tune(*arguments)
        clock.time += 100
        return tuned

    monkeypatch.setattr("lacre.training.candidates.tune", overrun)
    trained = fit_model(data, PORTFOLIO[0], Deadline.after(100, clock))
    assert roc_auc_score(rows.truth, trained.predictor.predict(rows.features)[:, 1]) > 0.8


def test_a_member_with_no_time_for_its_last_fit_keeps_that_of_its_latest_fold(monkeypatch):
    years = table(600).assign(year=np.repeat(np.arange(2001, 2007), 100))
    spec, typed = typed_task(years, "binary", split={"by": "time", "column": "year"})
    rows = spec.examples(typed)
    folds = forward(rows, 4, 2)

    def too_late(*arguments):
        raise OutOfTime

    monkeypatch.setattr(Recipe, "fit", too_late)
    trained = fit_model(TrainingData(spec, rows, folds), PORTFOLIO[0], Deadline.after(100, Ticks()))
    latest = rows.features.iloc[folds[-1].held]
    assert trained.predictor.predict(latest) == pytest.approx(trained.out_of_fold[-len(latest) :])


def test_a_search_for_features_that_ran_over_leaves_time_for_the_fits():
    plan = study(budget=10)
    assert allowance(plan, "train", waiting_time(plan, overhead=5, features=60)) > 1


def test_time_that_one_piece_leaves_goes_to_the_next(monkeypatch):
    monkeypatch.setenv("LACRE_CORES", "1")
    time = np.zeros(1)

    def work(seconds, deadline):
        given = deadline.left
        time[0] += seconds
        return given

    assert side_by_side(work, [2, 14, 1], Deadline.after(30, lambda: time[0])) == [10, 14, 14]
