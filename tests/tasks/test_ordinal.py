"""Ordered classes: where the order comes from, the score, and the regressions under effects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel
from support.fits import typed_task

import lacre
from lacre.explaining.likelihoods import cox, ordered_logit
from lacre.explaining.regression import stated_regression
from lacre.judging.metrics import METRICS
from lacre.judging.scored import Scored
from lacre.learners.deadline import Deadline
from lacre.learners.recipes import Recipe
from lacre.model.predictors import Stepwise
from lacre.tasks.ordinal import OrdinalTask

WORDS = ["never", "rarely", "often", "always"]


def survey(count=300):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.normal(40, 10, count), "town": rng.choice(list("pqr"), count)})
    hidden = (rows["a"] - 40) / 5 + (rows["town"] == "q") + rng.logistic(size=count)
    return rows.assign(y=1 + np.digitize(hidden, [-2, 0, 2]))


def dummies(rows):
    return pd.get_dummies(rows[["a", "town"]], drop_first=True, dtype=float)


def test_a_far_miss_costs_more_than_a_near_one():
    task, predicted = OrdinalTask.of("y", [1, 2, 3]), np.array([[0.5, 0.3, 0.2]])
    scores = [METRICS["rps"].value(Scored(task, np.array([k]), predicted)) for k in range(3)]
    assert scores == pytest.approx([(0.25 + 0.04) / 2, (0.25 + 0.04) / 2, (0.25 + 0.64) / 2])


def test_a_number_that_the_model_never_saw_takes_its_place_in_the_order():
    trained = OrdinalTask.of("y", [1, 3])
    task = trained.widened(pd.Series([3, 2]))
    assert task.classes == [1, 2, 3]
    assert task.adopt(np.array([[0.4, 0.6]]), trained)[0] == pytest.approx([0.4, 0, 0.6], abs=1e-5)


def test_words_need_their_order_stated(home):
    rows = survey().assign(y=lambda rows: np.array(WORDS)[rows["y"] - 1])
    assert lacre.check(lacre.Study(target="y", classes=WORDS), rows).classes == WORDS
    with pytest.raises(lacre.StudyError, match="nothing shows their order"):
        lacre.check(lacre.Study(target="y", task="ordinal"), rows)
    with pytest.raises(lacre.StudyError, match="'always', which has no place"):
        lacre.check(lacre.Study(target="y", classes=WORDS[:3]), rows)


def test_a_labelled_scale_has_the_order_of_its_codes(home):
    rows, labels = survey(), dict(enumerate(WORDS, 1)) | {8: "Don't know"}
    rows.loc[:4, "y"] = 8
    rows.to_stata("survey.dta", write_index=False, value_labels={"y": labels})
    keys = {"target": "y", "task": "ordinal"}
    with pytest.raises(lacre.StudyError, match=r"Don't know.*has no place"):
        lacre.check(lacre.Study(data={"source": "survey.dta"}, **keys))
    data = {"source": "survey.dta", "missing": {"y": [8]}}
    assert lacre.check(lacre.Study(data=data, **keys)).classes == WORDS


def test_effects_agree_with_statsmodels_ordered_model():
    rows = survey()
    found = stated_regression(*typed_task(rows, "ordinal", effects="y ~ a + town"))
    model = OrderedModel(rows["y"], x := dummies(rows), distr="logit")
    fit = model.fit(method="newton", disp=False)
    terms = pd.DataFrame(map(dict, found.terms))
    assert terms["term"].tolist() == ["a", "town = q", "town = r", "1 | 2", "2 | 3", "3 | 4"]
    cuts = model.transform_threshold_params(fit.params)[1:-1]
    np.testing.assert_allclose(terms["estimate"], [*fit.params[:3], *cuts], rtol=1e-4)
    np.testing.assert_allclose(terms["standard_error"][:4], fit.bse[:4], rtol=1e-3)
    in_q, in_p = (fit.predict(x.assign(town_q=q, town_r=0.0)).mean() for q in (1.0, 0.0))
    effects = [each.estimate for each in found.marginal if each.term == "town = q"]
    np.testing.assert_allclose(effects, in_q - in_p, atol=1e-5)


def test_a_logit_has_marginal_effects_against_the_chosen_level():
    rows = survey().assign(y=lambda rows: 1 * (rows["y"] > 2), unit=np.arange(300) // 3)
    rows["big"] = np.where(rows["town"] == "q", "large", "small")
    keys = {"effects": "y ~ a + big", "reference": {"big": "Small"}, "entity": "unit"}
    found = stated_regression(*typed_task(rows, "binary", **keys)).marginal
    model = smf.logit("y ~ a + large", rows.assign(large=1.0 * (rows["town"] == "q")))
    fit = model.fit(disp=False, cov_type="cluster", cov_kwds={"groups": rows["unit"]})
    expected = fit.get_margeff(dummy=True)
    assert [(e.term, e.reference) for e in found] == [("a", None), ("big = large", "small")]
    np.testing.assert_allclose([e.estimate for e in found], expected.margeff, rtol=1e-5)
    np.testing.assert_allclose([e.standard_error for e in found], expected.margeff_se, rtol=1e-4)


def test_a_reference_level_must_exist(home):
    study = lacre.Study(target="y", task="ordinal", effects="y ~ town", reference={"town": "z"})
    with pytest.raises(lacre.StudyError, match="no complete row has 'z' in 'town'"):
        lacre.check(study, survey())


def test_a_level_with_only_the_top_class_has_no_estimate():
    rows = survey()
    rows.loc[rows["town"] == "r", "y"] = 4
    found = stated_regression(*typed_task(rows, "ordinal", effects="y ~ a + town"))
    assert found.separated == ["town = r"]
    assert [term.term for term in found.terms if term.estimate is None] == ["town = r"]


def test_a_weight_of_two_is_a_repeated_answer():
    rows, times = survey(), 1 + np.arange(300) % 3
    x, codes = dummies(rows).to_numpy(), rows["y"].to_numpy() - 1
    repeated = ordered_logit(x.repeat(times, 0), codes.repeat(times), np.ones(times.sum()))
    np.testing.assert_allclose(ordered_logit(x, codes, 1.0 * times).params, repeated.params, 1e-5)


@pytest.mark.parametrize("tied", [True, False])
def test_the_cox_model_agrees_with_statsmodels(tied):
    rows, rng = survey(), np.random.default_rng(1)
    x, ended, groups = dummies(rows).to_numpy(), rng.random(300) < 0.7, np.arange(300) // 3
    duration = rows["y"] + (not tied) * rng.random(300)
    ours = cox(x - x.mean(axis=0), np.column_stack([duration, ended]), np.ones(300))
    model = PHReg(duration, x, ended, ties="efron")
    np.testing.assert_allclose(ours.params, model.fit().params, rtol=1e-5)
    np.testing.assert_allclose(ours.inverse, model.fit().cov_params(), rtol=1e-3)
    assert np.abs(ours.scores.sum(axis=0)).max() < 0.01
    if not tied:
        # A row's score is what its weight does to the estimate.
        weight = np.ones(300) + 1e-3 * (groups == 7)
        moved = cox(x - x.mean(axis=0), np.column_stack([duration, ended]), weight).params
        expected = ours.inverse @ ours.scores[groups == 7].sum(axis=0)
        np.testing.assert_allclose((moved - ours.params) / 1e-3, expected, rtol=0.02)


@pytest.mark.parametrize("learner", ["kernel", "ridge"])
def test_a_learner_serves_ordered_classes_in_steps_or_at_once(learner):
    spec, rows = typed_task(survey(), "ordinal")
    examples = spec.examples(rows)
    fit = Recipe(learner, tuned=True).fit_at(
        examples, np.arange(200), examples.take(slice(200, None)), 0, Deadline()
    )
    assert isinstance(fit.predictor, Stepwise) == (learner == "ridge")
    ours, even = (
        METRICS["rps"].value(Scored(spec.task, examples.truth[200:], predicted))
        for predicted in (fit.predicted, np.full((100, 4), 0.25))
    )
    assert ours < 0.7 * even
