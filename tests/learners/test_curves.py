import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression
from support.fits import typed_task

from lacre.learners.deadline import Deadline
from lacre.learners.recipes import Recipe
from lacre.learners.relevance import log_likelihood_slope


def fitted(learner, frame, task):
    spec, typed = typed_task(frame, task)
    predictor = Recipe(learner, tuned=True).fit(spec.examples(typed), 0, Deadline())
    return predictor.predict


def test_the_slope_of_the_likelihood_is_that_of_scipys_density():
    rng = np.random.default_rng(0)
    matrix, target, state = rng.normal(size=(25, 3)), rng.normal(size=25), rng.normal(0, 0.5, 5)

    def density(at):
        likeness = Matern(np.sqrt(3) / np.exp(at[:3]), nu=1.5)(matrix)
        covariance = np.exp(at[3]) * likeness + (np.exp(at[4]) + 1e-4) * np.eye(25)
        return multivariate_normal(cov=covariance).logpdf(target)

    steps = [(density(state + step) - density(state - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
    assert log_likelihood_slope(state, matrix, target[:, None]) == pytest.approx(steps, abs=1e-4)


def test_only_the_gaussian_process_learns_what_two_columns_do_together():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(-2, 2, (800, 8))).add_prefix("x")
    truth = np.sin(2 * rows["x0"]) + rows["x1"] * rows["x2"]
    train = rows[:400].assign(y=truth[:400] + rng.normal(0, 0.2, 400))
    errors = {
        learner: np.std(fitted(learner, train, "regression")(rows[400:]) - truth[400:])
        for learner in ("additive", "gaussian_process")
    }
    assert errors["gaussian_process"] < 0.25
    assert errors["additive"] == pytest.approx(4 / 3, abs=0.15)  # the spread of x1 * x2


@pytest.mark.parametrize("learner", ["additive", "gaussian_process"])
def test_a_bent_effect_gets_far_truer_probabilities_than_a_straight_line_gives(learner):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(1500, 5))).add_prefix("x")
    chance = 1 / (1 + np.exp(1 - rows["x0"] ** 2 - rows["x1"]))
    events = 1 * (rng.random(1500) < chance)
    predict = fitted(learner, rows.assign(y=events), "binary")
    straight = LogisticRegression().fit(rows, events).predict_proba(rows)[:, 1]
    assert np.abs(predict(rows)[:, 1] - chance).mean() < np.abs(straight - chance).mean() / 3
