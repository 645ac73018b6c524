from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score
from support.tables import awkward, panel, study, table

from lacre.columns.target import Target, classes_in
from lacre.columns.types import PLAIN, Schema, decide_type
from lacre.learners.catalogue import LEARNERS, no_parameters
from lacre.learners.deadline import Deadline, OutOfTime
from lacre.learners.portfolio import PORTFOLIO
from lacre.learners.recipes import Recipe
from lacre.samples.folds import held_rows, stratified
from lacre.samples.splits import split_of
from lacre.training.cross_validation import tune
from lacre.training.task_spec import TaskSpec

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
QUICK = {
    "catboost": {"iterations": 40},
    "random_forest": {"n_estimators": 30},
    "mlp": {"max_iter": 60},
}
EVERY = [
    (n, t)
    for n, each in LEARNERS.built_in.items()
    for t in each.tasks
    if each.build is not no_parameters and n not in ("chronos", "pooled")
]


def examples(rows, task, *others, **keys):
    features = rows.drop(columns=["y", "w", "unit", "year"], errors="ignore")
    schema = Schema({name: decide_type(features[name]) for name in features})
    target = Target("y", task, [] if task == "regression" else list(classes_in(rows["y"])))
    spec = TaskSpec(study(**keys), target, schema)
    return [spec.examples(r.assign(**schema.apply(r, PLAIN)[0])) for r in (rows, *others)]


def skill(held, predicted):
    if not held.classes:
        return 0.5 + np.corrcoef(held.truth, predicted)[0, 1] / 2
    return roc_auc_score(
        held.truth, predicted[:, 1] if held.classes == 2 else predicted, multi_class="ovr"
    )


@pytest.mark.parametrize(("learner", "task"), EVERY)
def test_every_learner_learns_from_raw_columns_with_weights_and_meets_unseen_values(learner, task):
    new = awkward(300, task, seed=9).assign(w=1.0)
    new.loc[:9, ["colour", "town", "born", "job"]] = ["violet", "nowhere", None, None]
    new.loc[:9, "age"] = np.nan
    rows = awkward(400, task).assign(w=np.random.default_rng(0).uniform(0.5, 2, 400))
    train, held = examples(rows, task, new, weight="w")
    predicted = (
        Recipe(learner, QUICK.get(learner, {})).fit(train, 0, Deadline()).predict(held.features)
    )
    assert np.isfinite(predicted).all()
    assert len(np.unique(predicted)) > 1
    train, held = (each.only(["a", "b", "colour"]) for each in (train, held))
    plain = Recipe(learner, QUICK.get(learner, {})).fit(train, 0, Deadline())
    assert skill(held, plain.predict(held.features)) > 0.6


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("name", [model.learner for model in PORTFOLIO])
def test_every_member_of_the_portfolio_learns_out_of_fold_and_again_on_all_rows(name, task):
    train, held = examples(table(500, task), task, table(500, task, seed=4))
    folds = stratified(train, 4, 0)[:2]
    recipe, _, out_of_fold = tune(Recipe(name, tuned=True), train, folds, 0, Deadline())
    assert skill(train.take(held_rows(folds)), out_of_fold) > 0.64
    assert skill(held, recipe.fit(train, 0, Deadline()).predict(held.features)) > 0.64
    with pytest.raises(OutOfTime):
        tune(Recipe(name, tuned=True), train, folds, 0, Deadline.after(0))


@pytest.mark.parametrize("learner", ["logistic", "elastic_net"])
def test_c_means_the_same_under_every_version_of_scikit_learn(learner):
    (train,) = examples(table(60).assign(w=1.0), "binary", weight="w")
    usual, stated, weaker, heavier = (
        Recipe(learner, {"tol": 1e-8, **params}).fit(rows, 0, Deadline()).predict(train.features)
        for rows, params in [
            (train, {}),
            (train, {"C": 1}),
            (train, {"C": 3}),
            (replace(train, weight=3 * train.weight), {}),
        ]
    )
    assert stated == pytest.approx(usual)
    assert weaker == pytest.approx(heavier, abs=1e-4)
    assert weaker != pytest.approx(usual, abs=1e-3)


@pytest.mark.parametrize("name", ["lightgbm", "catboost", "mlp"])
def test_for_the_absolute_error_a_tuned_learner_predicts_the_median(name):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"keen": rng.integers(0, 2, 3000).astype(float)})
    # The idle spend 100 three times in ten, and the keen seven times: the means are 30 and 70.
    rows["y"] = 100.0 * (rng.random(3000) < 0.3 + 0.4 * rows["keen"])
    for metric, expected in (("mae", [0, 100]), ("rmse", [30, 70])):
        (train,) = examples(rows, "regression", metric=metric)
        fits = tune(Recipe(name, tuned=True), train, stratified(train, 4, 0)[:1], 0, Deadline())[1]
        found = pd.Series(fits[0].predict(train.features)).groupby(rows["keen"]).mean()
        assert found.tolist() == pytest.approx(expected, abs=6)


@pytest.mark.parametrize(
    ("learner", "task"), [("logistic", "binary"), ("lda", "binary"), ("ridge", "regression")]
)
def test_a_weight_of_two_equals_a_repeated_row(learner, task):
    rows = table(200, task).assign(w=np.arange(200) % 3 + 1.0)
    (weighted,), (repeated,) = (
        examples(rows, task, weight="w"),
        examples(rows.loc[rows.index.repeat(rows["w"])], task),
    )
    params = {"tol": 1e-10} if learner == "logistic" else {}
    first, second = (Recipe(learner, params).fit(e, 0, Deadline()) for e in (weighted, repeated))
    assert first.predict(weighted.features) == pytest.approx(
        second.predict(weighted.features), abs=1e-5
    )


@pytest.mark.parametrize("column", ["when", "note", "code"])
def test_dates_text_and_many_levels_carry_their_signal(column):
    rng = np.random.default_rng(0)
    level = rng.integers(0, 300, 3000)
    good = rng.random(300)[level] < 0.5
    rows = pd.DataFrame(
        {
            "when": pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * level + 5 * good, "D"),
            "note": [f"{'excellent' if g else 'terrible'} visit {n}" for n, g in enumerate(good)],
            "code": [f"c{n}" for n in level],
            "y": good + rng.normal(0, 0.1, 3000),
        }
    )[[column, "y"]]
    train, held = examples(rows[:2500], "regression", rows[2500:])
    fitted = Recipe("hist_gradient_boosting", {"max_iter": 40}).fit(train, 0, Deadline())
    assert r2_score(held.truth, fitted.predict(held.features)) > 0.8


def test_no_group_crosses_a_fold():
    split = {"by": "group", "column": "unit"}
    (train,) = examples(panel(100, 2), "binary", split=split)
    folds = split_of(study(split=split)).folds(train, 5, 0)
    assert sorted(held_rows(folds)) == list(range(200))
    assert not any(set(train.group[fold.fit]) & set(train.group[fold.held]) for fold in folds)


def test_folds_in_a_time_split_run_forward():
    split = {"by": "time", "column": "year"}
    (train,) = examples(panel(), "binary", split=split)
    folds = split_of(study(split=split)).folds(train, 5, 0)
    assert len(folds) > 1
    assert all(train.time[fold.fit].max() < train.time[fold.held].min() for fold in folds)
