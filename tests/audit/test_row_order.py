import numpy as np
import pytest
from support.tables import finding, panel, study, table

import lacre


@pytest.mark.parametrize(("blur", "holds"), [(0.5, True), (100, False)], ids=["sorted", "shuffled"])
def test_a_row_number_holds_the_model_only_if_it_follows_the_target(blur, holds):
    rows = table(600)
    order = (rows["y"] + blur * np.random.default_rng(1).normal(size=600)).argsort()
    rows = rows.iloc[order].assign(row=range(600))
    assert finding(lacre.check(study(), rows), "identifier_feature").holds == holds
    trusting = study(features={"trusted": "row"})
    assert not finding(lacre.check(trusting, rows), "identifier_feature").holds


@pytest.mark.slow
def test_a_score_that_rests_on_learning_from_the_same_years_is_held(home):
    rows = panel(60, 20, task="regression").drop(columns="unit")
    shocked = rows.assign(
        y=rows["y"] + np.random.default_rng(0).normal(0, 5, 20)[rows["year"] - 2001]
    )
    keys = {"models": [{"learner": "random_forest", "params": {"n_estimators": 30}}]}
    held = lacre.run(study(name="shocked", **keys), shocked)
    assert held.verdict.outcome == "held"
    assert finding(held, "time_ordered").message in held.verdict.reasons[0]
    trusting = study(name="shocked", features={"trusted": "year"}, **keys)
    assert lacre.run(trusting, shocked).verdict.outcome == "promoted"
    assert not finding(lacre.run(study(name="calm", **keys), rows), "time_ordered").holds


@pytest.mark.parametrize(
    ("keys", "holds"),
    [
        ({}, False),
        ({"metric": "precision_at_top"}, True),
        ({"gate": {"at_least": {"recall_at_top": 0.5}}}, True),
    ],
)
def test_no_verdict_rests_on_the_lists_of_groups_that_the_split_cut(keys, holds):
    checked = lacre.check(study(ranking={"top": 5, "per": "year"}, **keys), panel(20))
    assert finding(checked, "ranking_groups_cut").holds == holds
