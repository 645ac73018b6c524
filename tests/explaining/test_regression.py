import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.fits import typed_task
from support.tables import table

from lacre import Study, StudyError
from lacre.audit.catalogue import findings_about
from lacre.explaining.regression import stated_regression


def fitted(frame, task, effects, **keys):
    regression = stated_regression(*typed_task(frame, task, effects=effects, **keys))
    terms = pd.DataFrame(map(dict, regression.terms), [term.term for term in regression.terms])
    return terms, {each.code: each for each in findings_about(regression)}


def test_mtcars_gives_what_r_gives(real):
    cars = pd.read_csv(real / "textbook/mtcars.csv")
    terms, findings = fitted(cars, "regression", "mpg ~ wt + hp", target="mpg")
    assert list(terms.index) == ["(intercept)", "wt", "hp"] and not findings
    assert terms.estimate.tolist() == pytest.approx([37.227, -3.878, -0.03177], rel=2e-4)
    expected = smf.ols("mpg ~ wt + hp", cars).fit(cov_type="HC3", use_t=True)
    np.testing.assert_allclose(terms.standard_error, expected.bse)
    np.testing.assert_allclose(terms[["low", "high"]], expected.conf_int())
    np.testing.assert_allclose(terms.p, expected.pvalues)


def test_a_logit_has_hc3_errors_and_names_its_reference():
    frame = table(150)
    terms, _findings = fitted(frame, "binary", "y ~ colour + a")
    assert list(terms.index) == ["(intercept)", "colour = green", "colour = red", "a"]
    assert terms.reference["colour = red"] == "blue"
    plain = smf.logit("y ~ colour + a", frame).fit(disp=False)
    np.testing.assert_allclose(terms.estimate, plain.params, rtol=1e-6)
    x, p, bread = plain.model.exog, plain.predict(), plain.cov_params().to_numpy()
    leverage = p * (1 - p) * ((x @ bread) * x).sum(axis=1)
    scores = x * ((frame.y.to_numpy() - p) / (1 - leverage))[:, None]
    expected = np.sqrt(np.diag(bread @ scores.T @ scores @ bread))
    np.testing.assert_allclose(terms.standard_error, expected, rtol=1e-5)


@pytest.mark.parametrize(("task", "kind"), [("regression", smf.ols), ("binary", smf.logit)])
def test_errors_are_clustered_by_entity(task, kind):
    frame = table(300, task).assign(unit=np.arange(300) // 6)
    terms, _findings = fitted(frame, task, "y ~ a + b", entity="unit")
    expected = kind("y ~ a + b", frame).fit(cov_type="cluster", cov_kwds={"groups": frame.unit})
    np.testing.assert_allclose(terms.standard_error, expected.bse, rtol=1e-5)


def test_a_weight_of_two_counts_as_a_repeated_row_and_blanks_are_left_out():
    frame = table(100, "regression").assign(w=[1, 2] * 50)
    frame.loc[:9, "a"] = np.nan
    terms, _findings = fitted(frame, "regression", "y ~ . - colour", weight="w")
    expected = smf.ols("y ~ a + b", frame.loc[frame.index.repeat(frame.w)].reset_index()).fit()
    np.testing.assert_allclose(terms.estimate, expected.params)


def test_a_collinear_term_is_named_and_a_huge_one_is_not():
    frame = table(100, "regression").assign(b=lambda rows: rows.b * 1e12, flat=3)
    frame["twice"] = 2 * frame.a + 1
    terms, findings = fitted(frame, "regression", "y ~ a + twice + b + flat")
    assert "'twice', 'flat'" in findings["effects_collinear"].message
    expected = smf.ols("y ~ a + I(b / 1e12)", frame).fit().params * [1, 1, 1e-12]
    np.testing.assert_allclose(terms.estimate.dropna(), expected)


def test_a_level_without_events_spoils_only_its_own_term():
    frame = table(300)
    frame.loc[frame.index[frame.y == 0][:12], "colour"] = "amber"
    terms, findings = fitted(frame, "binary", "y ~ colour + a")
    assert list(findings) == ["effects_separation"]
    assert "for 'colour = amber', because" in findings["effects_separation"].message
    expected = smf.logit("y ~ colour + a", frame[frame.colour != "amber"]).fit(disp=False)
    np.testing.assert_allclose(terms.estimate.dropna(), expected.params, rtol=1e-5)
    assert terms.standard_error.notna().sum() == 4


def test_complete_separation_gives_no_number():
    frame = table(200).assign(y=lambda rows: (rows.a > 0.3) * 1)
    terms, findings = fitted(frame, "binary", "y ~ a + b")
    assert list(findings) == ["effects_separation"] and terms.estimate.isna().all()


def test_a_level_of_one_row_has_an_estimate_but_no_error():
    frame = table(60, "regression")
    frame.loc[0, "colour"] = "amber"
    terms, findings = fitted(frame, "regression", "y ~ colour + a")
    assert list(findings) == ["effects_single_row"] and terms.estimate.notna().all()
    assert terms.index[terms.standard_error.isna()].tolist() == ["colour = amber"]


def test_more_terms_than_rows_is_said_plainly():
    _terms, findings = fitted(table(3, "regression"), "regression", "y ~ a + b")
    assert "3 terms, and only 3 rows" in findings["effects_skipped"].message


@pytest.mark.parametrize(
    ("effects", "words"),
    [("a ~ b", "the target is 'y'"), ("y ~ a * b", "interaction"), ("y ~ y", "uses the target")],
)
def test_a_faulty_formula_is_refused(effects, words):
    with pytest.raises(StudyError, match=words):
        Study(target="y", effects=effects)
