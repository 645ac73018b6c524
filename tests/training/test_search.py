import numpy as np
import pytest

from lacre.learners.deadline import Deadline
from lacre.learners.recipes import Recipe
from lacre.study.sections.models import Listed
from lacre.training.search import search, takes_whole_numbers


def best(merit, task="regression", **keys):
    model = Listed(**keys)
    return search(model, Recipe(model.learner), task, lambda r, _: merit(r), 0, Deadline())


def test_a_small_grid_is_tried_whole():
    found = best(
        lambda r: len(r.features) - abs(r.params["n_neighbors"] - 5),
        learner="knn",
        search={"n_neighbors": [1, 5, 9], "features": [["a"], ["a", "b"]]},
    )
    assert (found.params, found.features) == ({"n_neighbors": 5}, ["a", "b"])


def test_a_range_is_closed_in_on():
    wide = {"alpha": {"low": 0.001, "high": 1000.0, "log": True}}
    found = best(lambda r: -abs(np.log10(r.params["alpha"]) - 1), learner="ridge", search=wide)
    assert 3 < found.params["alpha"] < 30


def test_whole_bounds_on_a_real_parameter_do_not_confine_it_to_whole_values():
    shares = {"l1_ratio": {"low": 0, "high": 1}}
    found = best(lambda r: -abs(r.params["l1_ratio"] - 0.4), learner="elastic_net", search=shares)
    assert found.params["l1_ratio"] == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize(
    ("learner", "name", "whole"),
    [
        ("logistic", "C", False),
        ("svm", "C", False),
        ("knn", "n_neighbors", True),
        ("random_forest", "max_features", True),
        ("random_forest", "min_samples_leaf", True),
        ("lightgbm", "reg_lambda", False),
        ("lightgbm", "num_leaves", True),
        ("lightgbm", "n_estimators", True),
        ("catboost", "l2_leaf_reg", False),
        ("catboost", "depth", True),
        ("catboost", "iterations", True),
        ("xgboost", "min_child_weight", False),
        ("xgboost", "max_depth", True),
        ("xgboost", "n_estimators", True),
    ],
)
def test_the_estimator_says_which_ranges_count_things(learner, name, whole, capfd):
    model = Listed(learner=learner, search={name: {"low": 2, "high": 8}})
    assert takes_whole_numbers(model, name, "binary") == whole
    assert capfd.readouterr().err == ""
