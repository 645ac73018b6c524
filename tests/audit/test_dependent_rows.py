import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score
from support.tables import codes, finding, panel, stored, study, table

import lacre

FOREST = [{"learner": "random_forest", "params": {"n_estimators": 30, "min_samples_leaf": 1}}]


def visits(people=150, each=5):
    """The label is drawn by lot for each person, so no model can know a stranger's."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    traits = {"height": rng.normal(170, 9, people).round(3), "age": rng.integers(18, 80, people)}
    rows = pd.DataFrame({**traits, "y": rng.integers(0, 2, people)}).iloc[person]
    return rows.assign(person=[f"p{n}" for n in person], pulse=rng.normal(70, 5, len(person)))


def copies(noise=0.0):
    rows = pd.concat([table(300, signal=0.7).assign(c=table(300, seed=5)["a"])] * 3)
    jitter = noise * np.random.default_rng(1).normal(size=(900, 3))
    return rows.assign(**(rows[["a", "b", "c"]] + jitter))


def test_the_columns_that_identify_a_person_are_named():
    found = finding(lacre.check(study(), visits().drop(columns="person")), "entity_across_samples")
    assert found.columns == ["height", "age"]


def test_an_id_that_is_no_feature_is_offered_for_the_split():
    checked = lacre.check(study(features={"exclude": "person"}), visits())
    assert "split: {by: group, column: person}" in finding(checked, "entity_across_samples").remedy


def test_a_split_by_person_leaves_nothing_to_find():
    checked = lacre.check(study(split={"by": "group", "column": "person"}), visits())
    assert not {"entity_across_samples", "twins_across_samples", "target_leak"} & set(
        codes(checked)
    )


def test_a_category_with_a_strong_effect_is_no_entity():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 30, 900)
    rows = table(900, "regression").assign(town=[f"t{n}" for n in town])
    rows["y"] += 3 * rng.normal(size=30)[town]
    assert "entity_across_samples" not in codes(lacre.check(study(models=None), rows))


@pytest.mark.parametrize("noise", [0, 0.02])
def test_copies_and_near_copies_are_twins(noise):
    assert "twins_across_samples" in codes(lacre.check(study(), copies(noise)))


@pytest.mark.parametrize(
    ("rows", "keys", "code"),
    [
        (visits(), {"entity": "person"}, "entity_across_samples"),
        (copies(0.01), {}, "twins_across_samples"),
    ],
    ids=["people", "copies"],
)
def test_a_model_that_lives_on_memory_is_held(home, rows, keys, code):
    result = lacre.run(study(models=FOREST, metric="roc_auc", **keys), rows)
    assert result.validation.metrics["roc_auc"].value > 0.8
    assert result.verdict.outcome == "held"
    assert codes(result).count(code) == 1
    assert finding(result, code).message.count("ROC AUC") == 2
    assert finding(result, code).message in " ".join(result.verdict.reasons)


def test_a_score_that_stands_without_the_twins_is_promoted(home):
    rows = table(900, signal=2).assign(c=table(900, seed=5)["a"])
    result = lacre.run(study(), pd.concat([rows, rows.head(400)]))
    assert not finding(result, "twins_across_samples").holds
    assert result.verdict.outcome == "promoted"


def test_a_declared_entity_that_tells_nothing_holds_nothing(home):
    result = lacre.run(study(entity="unit"), panel(80))
    assert "entity_across_samples" in codes(result)
    assert result.verdict.outcome == "promoted"


def test_weights_that_balance_the_classes_get_unweighted_scores_too(home):
    rows = table(1500, signal=0.8)
    rows["w"] = 1 / rows["y"].map(rows["y"].value_counts(normalize=True))
    result = lacre.run(study(weight="w"), rows)
    final = stored(result, "validation_predictions")
    expected = precision_score(final["y"], final["prediction"])
    assert result.validation.unweighted["precision"].value == pytest.approx(expected)
    assert result.validation.metrics["precision"].value > expected + 0.1
    assert "without them" in finding(result, "weights_follow_target").message


def test_survey_weights_raise_nothing():
    rows = table(800).assign(w=np.random.default_rng(1).lognormal(0, 0.5, 800))
    assert "weights_follow_target" not in codes(lacre.check(study(weight="w"), rows))
