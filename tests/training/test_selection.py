from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.fits import typed_task
from support.tables import awkward

from lacre.learners.deadline import Deadline
from lacre.samples.folds import held_rows, stratified
from lacre.training.candidates import TrainingData, fit_model
from lacre.training.selection import ColumnChooser

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("x")


def choose(frame, task, most=None, additive=False):
    spec, typed = typed_task(frame, task, models=["linear"])
    rows = spec.examples(typed)
    folds = stratified(rows, 3, 0)
    chosen = ColumnChooser(most, additive, 0).choose(rows, folds, None, [])
    return TrainingData(spec, rows, folds, chosen=chosen)


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_five_true_columns_are_found_among_two_hundred_of_noise(task):
    frame, true = noise(700, 205), ["x3", "x50", "x99", "x150", "x204"]
    latent = frame[true].sum(axis=1) + np.random.default_rng(1).logistic(size=700)
    frame = frame.assign(y=latent if task == "regression" else latent > 0)
    assert choose(frame, task, additive=True).chosen.whole == true


def test_columns_that_matter_only_along_a_curve_are_found():
    frame = noise(600, 20)
    y = frame["x4"] ** 2 + 2 * np.cos(2 * frame["x9"]) + noise(600, 1, seed=1)["x0"] / 2
    assert choose(frame.assign(y=y), "regression").chosen.whole == ["x4", "x9"]


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_the_most_is_obeyed_among_columns_of_every_kind(task):
    chosen = choose(awkward(500, task), task, most=2).chosen
    assert chosen.whole == ["a", "colour"]
    assert {len(names) for names in chosen.folds} == {2}


def test_on_pure_noise_the_predictions_out_of_fold_stay_at_chance():
    data = choose(noise(150, 600).assign(y=np.arange(150) % 2), "binary", additive=True)
    truth = data.train.truth[held_rows(data.folds)]

    def auc(chosen):
        fitted = fit_model(replace(data, chosen=chosen), data.spec.study.models[0], Deadline())
        return roc_auc_score(truth, fitted.out_of_fold[:, 1])

    chosen_once = replace(data.chosen, folds=[data.chosen.whole] * 3)
    assert auc(data.chosen) < 0.6 < auc(chosen_once)
