"""An estimator under `models` and a function as `metric`, as only a Python program can give."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from support.manual import blocks
from support.programs import lacre as command
from support.tables import stored, study, table

import lacre
from lacre.actions.studies import opened
from lacre.judging.metrics import METRICS

ALL, CLASSES = ("binary", "multiclass", "regression"), ("binary", "multiclass")


def cost(truth, predicted, weight):
    return weight @ (5 * (truth > predicted) + (truth < predicted)) * 1.0


def hits(truth, predicted):
    return np.mean(truth == predicted)


@pytest.mark.parametrize(
    ("function", "higher", "uses", "tasks"),
    [
        (metrics.roc_auc_score, True, "scores", ("binary",)),
        (metrics.brier_score_loss, False, "scores", CLASSES),
        (metrics.balanced_accuracy_score, True, "labels", CLASSES),
        (partial(metrics.fbeta_score, beta=2), True, "labels", ("binary",)),
        (metrics.mean_gamma_deviance, False, "scores", ("regression",)),
        (lambda y, p: np.mean((y - p) ** 2), False, "scores", ("binary", "regression")),
        (hits, True, "labels", CLASSES),
        (cost, False, "labels", ALL),
    ],
)
def test_a_function_shows_what_it_takes_and_which_way_is_better(function, higher, uses, tasks):
    with opened(study(metric=function)) as given:
        found = METRICS[given.metric]
    assert (found.higher_is_better, found.uses, found.tasks) == (higher, uses, tasks)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": [Ridge]}, r"Ridge\(\), and not its class"),
        ({"models": [SVC()]}, "SVC gives no probabilities"),
        ({"models": [StandardScaler()]}, "neither a classifier nor a regressor"),
        ({"models": Ridge(), "task": "binary"}, "'Ridge' does not fit"),
        ({"metric": metrics.log_loss}, "metric of its own named 'log_loss'"),
        ({"metric": lambda truth, predicted: 1}, "Give a lacre.Metric"),
        ({"metric": hits, "weight": "w"}, "needs a parameter `weight`"),
    ],
)
def test_code_that_cannot_serve_is_refused_before_the_run(keys, message):
    with pytest.raises(lacre.StudyError, match=message), opened(study(**keys)):
        pass


def test_a_name_means_the_code_only_in_the_study_that_holds_it():
    with opened(study(models=[Ridge(), Ridge(alpha=2), Ridge(alpha=3)])) as given:
        assert [model.name for model in given.models] == ["Ridge", "Ridge_2", "Ridge_3"]
    with pytest.raises(lacre.StudyError, match="not a learner"), opened(study(models=["Ridge"])):
        pass


def test_a_study_is_unchanged_only_if_its_code_surely_is():
    def digest(strength=1, metric=metrics.r2_score):
        return study(models=make_pipeline(Ridge(strength)), metric=metric).code.digest

    assert digest() == digest() != digest(2)
    assert digest(metric=hits) != digest(metric=hits)


@pytest.mark.slow
def test_a_study_with_code_runs_and_its_model_serves_programs_without_it(home, write_study):
    class Timid(BaggingClassifier):
        def predict_proba(self, matrix):
            return (super().predict_proba(matrix) + 0.5) / 2

    def with_code(strength):
        curved = make_pipeline(PolynomialFeatures(), LogisticRegression(C=strength))
        searched = {"name": "timid", "learner": Timid(), "search": {"n_estimators": [2, 3]}}
        return study(models=[curved, searched], metric=hits, id="id", score={"output": "out.csv"})

    rows = table(500, signal=4).assign(id=range(500))
    result = lacre.run(with_code(1.0), rows)
    assert {entry.name for entry in result.leaderboard} == {"Pipeline", "timid", "baseline"}
    final = stored(result, "validation_predictions")
    right = metrics.accuracy_score(final["y"], final["prediction"])
    assert result.final.metrics["hits"].value == pytest.approx(right)
    changed = lacre.explore(with_code(1e-9).model_copy(update={"budget": 200}), rows)
    assert changed.winner == "timid"
    assert not lacre.run(with_code(1e-9), rows).unchanged

    path = write_study(rows, id="id", models=["logistic"], score={"output": "out.csv"})
    for action in ("score", "monitor", "compare", "run --direct"):
        done = command(*action.split(), path)
        assert done.returncode in (0, 3), done.stderr
    done = command("predict", path, "study.csv", "--version", 2, "-o", "timid.csv")
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_example_of_the_manual(home):
    table(300).rename(columns={"y": "elected"}).to_csv("candidates.csv", index=False)
    exec(blocks("docs/reference/models.md", "python")[0], names := {})
    assert names["result"].metric == "cohen_kappa_score"
