from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.fits import model_of, typed_task
from support.tables import awkward, table

from lacre.explaining.coefficients import coefficients
from lacre.explaining.effect_curves import effect_curves
from lacre.explaining.importance import importance
from lacre.explaining.learning_curve import learning_curve
from lacre.learners.recipes import Recipe


def coefficients_of(frame, task, learner, keys=None, **params):
    spec, rows = typed_task(frame, task, **keys or {})
    predictor = model_of(spec, rows, learner, **params).predictor
    return coefficients(spec, learner, predictor, spec.examples(rows))


def test_coefficients_are_in_the_users_units_with_a_reference_level():
    frame = table(300, "regression").assign(a=lambda r: 50 + 20 * r.a, y=lambda r: 1000 * r.y)
    found = coefficients_of(frame, "regression", "linear")
    expected = smf.ols("y ~ a + b + colour", frame).fit().params
    terms = ["(intercept)", "a", "b", "colour = green", "colour = red"]
    assert (found.terms, found.references) == (terms, ["colour = blue"])
    values = [*expected.iloc[[0, 3, 4]], *expected.iloc[1:3]]
    np.testing.assert_allclose(found.values["y"], values, rtol=1e-6)
    # This learner is taught a standardised target.
    machine = coefficients_of(frame, "regression", "svm", kernel="linear")
    assert machine.values["y"][1] == pytest.approx(expected["a"], rel=0.15)


def test_coefficients_say_their_scale():
    frame = table(300)
    found = coefficients_of(frame, "binary", "logistic", C=np.inf, tol=1e-9)
    expected = smf.logit("y ~ a + b + colour", frame).fit(disp=False).params
    assert found.scale == "log_odds"
    assert found.values["y = 1"][1] == pytest.approx(expected["a"], rel=1e-4)
    logs = coefficients_of(
        table(99, "regression"), "regression", "ridge", {"target_transform": "log"}
    )
    classes = coefficients_of(table(99, "multiclass"), "multiclass", "logistic")
    assert (logs.scale, list(classes.values)) == ("log", ["y = low", "y = mid", "y = top"])
    assert coefficients_of(frame, "binary", "decision_tree") is None


def test_the_terms_add_up_to_the_prediction_of_a_row_with_blanks():
    frame = awkward(300, "regression").drop(columns=["born", "job"])
    spec, rows = typed_task(frame, "regression")
    model = model_of(spec, rows, "ridge")
    found = coefficients(spec, "ridge", model.predictor, spec.examples(rows))
    terms = dict(zip(found.terms, found.values["y"], strict=True))
    row = rows[rows["renda [R$]"].isna() & rows["a:b"].isna()].head(1)
    total = terms["(intercept)"]
    for name, cell in row.drop(columns="y").iloc[0].items():
        number = isinstance(cell, float) and not pd.isna(cell)
        level = "(blank)" if pd.isna(cell) else cell
        total += (
            terms[name] * cell
            if number
            else {**terms, **dict.fromkeys(found.references, 0)}[f"{name} = {level}"]
        )
    assert total == pytest.approx(model.scores(row)[0]) and len(terms) > 100


def test_importance_and_effect_curves_recover_a_known_formula():
    frame = table(1500, "regression")
    known = SimpleNamespace(predict=lambda rows: (3 * rows.a + 2 * (rows.colour == 2)).to_numpy())
    frame["y"] = 3 * frame.a + 2 * (frame.colour == "red")
    spec, rows = typed_task(frame, "regression", metric="mse")
    found = importance(spec, known, None, rows, *[["a", "b", "colour"]] * 2)
    # Shuffling a term adds twice its variance to the squared error.
    for name, expected in {"a": 2 * 9, "colour": 2 * 4 * 2 / 9}.items():
        assert abs(found.loss[name] - expected) < 1.5 * found.margin[name] < 0.2 * expected
    assert list(found.loss) == ["a", "colour", "b"] and found.loss["b"] == 0
    line, levels, flat = effect_curves(spec, known, spec.examples(rows), found)
    assert frame.a.min() < line.values[0] < line.values[-1] < frame.a.max()
    np.testing.assert_allclose(np.diff(line.predictions["y"]), 3 * np.diff(line.values))
    assert np.ptp(flat.predictions["y"]) == 0
    means = dict(zip(levels.values, levels.predictions["y"], strict=True))
    assert means["red"] - means["blue"] == pytest.approx(2)


@pytest.mark.parametrize(("columns", "trend"), [(2, "flat"), (150, "rising")])
def test_the_learning_curve_says_whether_more_rows_would_help(columns, trend):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, columns))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x.sum(axis=1) / columns**0.5)
    spec, rows = typed_task(frame.assign(y=frame.y + rng.normal(0, 0.5, 1000)), "regression")
    candidate = SimpleNamespace(
        trained=SimpleNamespace(recipe=Recipe("ridge", {})), scored=SimpleNamespace(threshold=None)
    )
    train = spec.examples(rows[:400])
    curve, _seconds = learning_curve(spec, "ridge", candidate, train, rows[400:], None)
    assert (curve.rows, curve.trend) == ([25, 50, 100, 200, 400], trend)
