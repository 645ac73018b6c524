import itertools
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.fits import model_of, typed_task
from support.tables import awkward, table

from lacre.explaining.background import Background, background_of
from lacre.explaining.reasons import Reasoner
from lacre.judging.drift import profile
from lacre.records.migrations.backgrounds import background_from_profile


def reasoner_of(model, rows):
    stored = background_of(model, rows).model_dump_json()
    return Reasoner(model, Background.model_validate_json(stored))


def closed_form(frame, new):
    """Each coefficient of least squares, times the distance from the column's mean."""

    def matrix(rows):
        return np.column_stack([rows.a, rows.b, rows.colour == "green", rows.colour == "red"])

    x = matrix(frame)
    slopes = np.linalg.lstsq(x - x.mean(axis=0), frame.y - frame.y.mean())[0]
    terms = (matrix(new) - x.mean(axis=0)) * slopes
    return np.column_stack([terms[:, 0], terms[:, 1], terms[:, 2] + terms[:, 3]])


def test_a_linear_models_reasons_are_its_closed_form_even_beyond_the_data():
    frame = table(300, "regression")
    spec, rows = typed_task(frame, "regression")
    new = rows.head(40).assign(a=rows.a.head(40) * 5)
    reasoner = reasoner_of(model_of(spec, rows, "linear"), rows)
    expected = closed_form(frame, new)
    np.testing.assert_allclose(reasoner.effects(new), expected, atol=1e-6)
    reasons = reasoner.reasons(new, 2)
    assert list(reasons) == ["reason_1", "reason_1_effect", "reason_2", "reason_2_effect"]
    largest = np.abs(expected).argmax(axis=1)
    assert reasons["reason_1"].tolist() == [["a", "b", "colour"][place] for place in largest]
    np.testing.assert_allclose(reasons["reason_1_effect"], expected[range(40), largest], atol=1e-6)


def test_the_closed_form_holds_for_every_column_of_a_wide_table():
    rng = np.random.default_rng(0)
    x, slopes = rng.gamma(2, size=(200, 40)), rng.normal(size=40)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes)
    spec, rows = typed_task(frame, "regression")
    effects = reasoner_of(model_of(spec, rows, "linear"), rows).effects(rows)
    np.testing.assert_allclose(effects, (x - x.mean(axis=0)) * slopes, atol=1e-6)


def shapley(predict, row, background):
    """By the definition, over every set of columns."""
    names, values = list(background), {}
    for name in names:
        others, values[name] = [other for other in names if other != name], 0
        for size in range(len(names)):
            for known in itertools.combinations(others, size):
                without = background.assign(**row[list(known)])
                gain = predict(without.assign(**row[[name]])).mean() - predict(without).mean()
                values[name] += gain / len(names) / math.comb(len(others), size)
    return list(values.values())


@pytest.mark.parametrize(
    ("task", "formula", "tolerance"),
    [
        ("regression", lambda rows: rows.a * rows.b + rows.c, 0.15),
        ("binary", lambda rows: 1 / (1 + np.exp(1 - rows.a + 0.5 * rows.b)), 0.02),
    ],
)
def test_reasons_are_near_exact_shapley_values(task, formula, tolerance):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=list("abc")).assign(y=[0, 1] * 1000)
    spec, rows = typed_task(frame, task)

    def predict(features):
        value = formula(features.fillna(0)).to_numpy()
        return np.column_stack([1 - value, value]) if task == "binary" else value

    model = model_of(spec, rows, SimpleNamespace(predict=predict))
    expected = [shapley(formula, rows.iloc[place], rows[list("abc")]) for place in range(8)]
    errors = np.abs(reasoner_of(model, rows).effects(rows.head(8)).to_numpy() - expected)
    assert errors.mean() < tolerance / 2 and errors.max() < 2 * tolerance


@pytest.mark.parametrize(
    ("task", "learner", "keys"),
    [
        ("binary", "logistic", {}),
        ("multiclass", "decision_tree", {}),
        ("regression", "lightgbm", {"target_transform": "log"}),
    ],
)
def test_effects_sum_to_the_prediction_minus_the_average_alone_or_in_a_batch(task, learner, keys):
    spec, rows = typed_task(awkward(300, task), task, **keys)
    model = model_of(spec, rows, learner)
    average, reasoner = model.scores(rows).mean(axis=0), reasoner_of(model, rows)
    raw = awkward(30, task, seed=5).assign(colour="purple", born=None)
    new = pd.concat([model.typed(raw)[0], rows.head(30)], ignore_index=True)
    done, scores = [], model.scores(new)
    effects, expected = reasoner.effects(new, done.append), scores - average
    if task != "regression":
        expected = expected[range(60), 1 if task == "binary" else scores.argmax(axis=1)]
    np.testing.assert_allclose(effects.sum(axis=1), expected, atol=1e-9)
    np.testing.assert_allclose(reasoner.effects(new.tail(1)), effects.tail(1), atol=1e-9)
    assert sum(done) == 60 and reasoner.reasons(new.head(0), 3).shape == (0, 9)


def test_a_version_without_a_background_gets_one_from_its_histograms():
    frame = table(1000, "regression")
    spec, rows = typed_task(frame, "regression")
    model = model_of(spec, rows, "linear")
    background = background_from_profile(model, profile(model.typed(rows)[0]))
    effects = Reasoner(model, background).effects(rows)
    np.testing.assert_allclose(effects, closed_form(frame, frame), atol=0.1)
