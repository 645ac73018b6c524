"""Results from James et al., An Introduction to Statistical Learning, and from R."""

import pytest

import lacre

SMARKET = """
target: Direction
positive: Up
split: {by: time, column: Year, test_from: 2005}
models:
  - {learner: logistic, features: [Lag1, Lag2, Lag3, Lag4, Lag5, Volume], params: {C: .inf, tol: 1e-10}}
  - {learner: lda, features: [Lag1, Lag2]}
"""


def run(tmp_path, source, text):
    (tmp_path / "book.yaml").write_text(f"data: {{source: '{source}'}}\n{text}")
    return lacre.run(tmp_path / "book.yaml")


def matrix(entry):
    return [entry.confusion[cell] for cell in ("tn", "fp", "fn", "tp")]


def test_the_stock_market_lab(real, home, tmp_path):
    result = run(tmp_path, real / "textbook/Smarket.csv", SMARKET)
    assert matrix(result.entry("logistic")) == [77, 34, 97, 44]
    assert matrix(result.entry("lda")) == [35, 76, 35, 106]
    assert result.validation is None


def test_lda_on_the_default_data(real, home, tmp_path):
    text = "formula: default ~ balance + student\nsplit: {by: none}\nmodels: [lda]"
    result = run(tmp_path, real / "textbook/Default.csv", text)
    assert matrix(result.entry("lda")) == [9644, 23, 252, 81]
    assert result.entry("lda").metrics["roc_auc"].value == pytest.approx(0.9496, abs=5e-5)
    assert (result.selection, result.verdict.outcome) == ("in_sample", "held")


def test_least_squares_on_mtcars(real, home, tmp_path):
    text = "formula: mpg ~ . - model\nsplit: {by: none}\nmodels: [linear]"
    scores = run(tmp_path, real / "textbook/mtcars.csv", text).entry("linear").metrics
    assert (scores["r2"].value, scores["rmse"].value) == pytest.approx(
        (0.869016, 2.146905), abs=1e-6
    )
