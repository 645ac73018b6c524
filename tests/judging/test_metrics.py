import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from support.tasks import BINARY, REGRESSION, with_classes

from lacre.judging.metrics import METRICS, metrics_for
from lacre.judging.scorecards import estimates, scorecard
from lacre.judging.scored import Scored


def draw(seed, task, weighted, rows=80):
    rng = np.random.default_rng(seed)
    weight = rng.uniform(0.2, 3, rows) if weighted else None
    if task == "regression":
        truth = rng.gamma(2, 3, rows)
        return Scored(REGRESSION, truth, np.abs(truth + rng.normal(size=rows)), None, weight)
    size = 2 if task == "binary" else 4
    truth = np.arange(rows) % size
    raw = rng.integers(1, 5, (rows, size)) + np.eye(size)[truth]  # with many ties
    return Scored(
        with_classes(size),
        truth,
        raw / raw.sum(axis=1, keepdims=True),
        0.45 if size == 2 else None,
        weight,
    )


def by_scikit_learn(s):
    y, p, w = s.truth, s.predicted, {"sample_weight": s.weight}
    if s.task.name == "regression":
        return {
            "mse": sk.mean_squared_error(y, p, **w),
            "rmse": sk.root_mean_squared_error(y, p, **w),
            "mae": sk.mean_absolute_error(y, p, **w),
            "mean_error": np.average(p - y, weights=s.weight),
            "r2": sk.r2_score(y, p, **w),
            "rmsle": sk.root_mean_squared_log_error(y, p, **w),
        }
    binary = s.task.name == "binary"
    label = (p[:, 1] >= 0.45).astype(int) if binary else p.argmax(axis=1)
    how = {"average": "binary" if binary else "macro", **w}
    shared = {
        "accuracy": sk.accuracy_score(y, label, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, label, **w),
        "precision": sk.precision_score(y, label, **how),
        "recall": sk.recall_score(y, label, **how),
        "f1": sk.f1_score(y, label, **how),
        "mcc": sk.matthews_corrcoef(y, label, **w),
        "log_loss": sk.log_loss(y, p, **w),
        "roc_auc": sk.roc_auc_score(y, p[:, 1] if binary else p, multi_class="ovr", **w),
    }
    if not binary:
        return shared
    return shared | {
        "specificity": sk.recall_score(y, label, pos_label=0, **w),
        "average_precision": sk.average_precision_score(y, p[:, 1], **w),
        "brier": sk.brier_score_loss(y, p[:, 1], **w),
    }


@settings(max_examples=40)
@given(
    st.integers(0, 10**6), st.sampled_from(["binary", "multiclass", "regression"]), st.booleans()
)
def test_every_metric_agrees_with_scikit_learn_and_lies_in_its_interval(seed, task, weighted):
    scored = draw(seed, task, weighted)
    found = estimates(scored, metrics_for(scored.task))
    assert {name: each.value for name, each in found.items()} == pytest.approx(
        by_scikit_learn(scored)
    )
    assert all(each.low < each.value < each.high for each in found.values())


def test_a_proportion_gets_wilsons_interval():
    truth = np.ones(18, dtype=int)
    score = (np.arange(18) < 12) * 1.0
    recall = estimates(
        Scored(BINARY, truth, np.column_stack([1 - score, score]), 0.5), [METRICS["recall"]]
    )["recall"]
    expected = stats.binomtest(12, 18).proportion_ci(method="wilson")
    assert (recall.low, recall.high) == pytest.approx((expected.low, expected.high))


def test_an_undefined_metric_is_null_with_its_reason():
    scored = Scored(BINARY, np.zeros(30, dtype=int), np.tile([0.9, 0.1], (30, 1)), 0.5)
    found = estimates(scored, metrics_for(BINARY))
    undefined = {name for name, each in found.items() if each.value is None}
    assert undefined == {
        "balanced_accuracy",
        "precision",
        "recall",
        "f1",
        "mcc",
        "roc_auc",
        "average_precision",
    }
    assert all(found[name].reason for name in undefined)


def test_copies_of_a_row_under_one_entity_add_no_confidence():
    once = draw(1, "binary", False, 200)
    copies = np.repeat(np.arange(200), 10)
    naive = once.take(copies)
    grouped = Scored(BINARY, naive.truth, naive.predicted, 0.45, entity=copies)
    for name in ("roc_auc", "accuracy", "log_loss"):
        a, b, c = (estimates(s, [METRICS[name]])[name] for s in (once, grouped, naive))
        assert b.high - b.low == pytest.approx(a.high - a.low, rel=0.1)
        assert c.high - c.low < (a.high - a.low) / 2


def test_a_perfect_score_on_few_events_is_not_reported_as_certain():
    truth = (np.arange(100) < 5).astype(int)
    auc = estimates(Scored(BINARY, truth, np.eye(2)[truth], 0.5), [METRICS["roc_auc"]])["roc_auc"]
    assert (auc.value, auc.approximate) == (1, True)
    assert auc.low < 0.9


def test_the_confusion_matrix_and_the_classes_agree_with_scikit_learn():
    scored = draw(3, "multiclass", False)
    card, label = scorecard(scored, []), scored.predicted.argmax(axis=1)
    assert card.confusion["matrix"] == sk.confusion_matrix(scored.truth, label).tolist()
    recalls = [each.metrics["recall"].value for each in card.per_class]
    assert recalls == pytest.approx(sk.recall_score(scored.truth, label, average=None))
