import re
import sys

import pytest
from support.fits import model_of, predict, typed_task
from support.manual import blocks
from support.programs import ROOT
from support.tables import study, table

import lacre
from lacre import StudyError
from lacre.learners.catalogue import LEARNERS
from lacre.training.planning import make_plan
from lacre.training.study_checks import vet_names

PORTFOLIO = ["linear", "extra_trees", "kernel", "gaussian_process", "lightgbm_shallow"]
PORTFOLIO += ["lightgbm", "lightgbm_extra", "mlp", "catboost"]


def planned(models, rows=500):
    return make_plan(typed_task(table(20), "binary", models=models)[0], rows)


def test_a_blend_alone_is_the_default():
    assert planned(["blend"]) == planned(None)
    assert list(planned(None).candidates) == ["baseline", *PORTFOLIO]


def test_the_portfolio_joins_a_blend_of_one_model_and_gives_way_to_its_name():
    names = list(planned(["mlp", "blend"]).candidates)
    assert names == ["baseline", "mlp", *(n.replace("mlp", "mlp_tuned") for n in PORTFOLIO)]
    assert list(planned(["mlp", "knn", "blend"]).candidates) == ["baseline", "mlp", "knn"]


def test_a_model_that_is_merely_named_blend_is_an_ordinary_one():
    assert list(planned([{"name": "blend", "learner": "knn"}]).candidates) == ["baseline", "blend"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"learner": "svm", "tune": True}, "'svm' cannot tune itself"),
        ({"learner": "kernel", "tune": False}, "always tunes itself"),
        ({"learner": "kernel", "params": {"ridge": 1}}, "always tunes itself"),
        ({"learner": "kernel", "search": {"features": [["a"]]}}, "always tunes itself"),
        ({"learner": "mlp", "tune": True, "params": {"alpha": 1}}, "remove params and search"),
        ({"learner": "blend", "members": ["logistc"]}, "Did you mean 'logistic'"),
        ({"learner": "blend", "where": "a > 1"}, "a blend takes no 'where'"),
        ({"learner": "knn", "members": ["logistic"]}, "only for a model whose learner is blend"),
    ],
)
def test_a_model_that_cannot_be_is_refused_by_name(model, message):
    with pytest.raises(StudyError, match=message):
        vet_names(study(models=["logistic", model]))


def test_a_missing_library_is_named_before_any_fit(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(StudyError, match="pip install xgboost"):
        vet_names(study(models=["xgboost"]))


def test_the_manual_lists_every_learner():
    rows = [
        line
        for line in (ROOT / "docs/reference/models.md").read_text().splitlines()
        if re.search(r"\| (all|classes|numbers) \|", line)
    ]
    assert {n for row in rows for n in re.findall(r"`(\w+)`", row.split("|")[1])} == set(
        LEARNERS.built_in
    )


def test_every_study_in_the_manual_passes_the_check(home, tmp_path):
    rows = table(200).rename(columns={"a": "age", "b": "spending", "y": "elected"})
    rows.assign(year=[2014, 2018] * 100).to_csv("candidates.csv", index=False)
    first, *others = blocks("docs/reference/models.md", "yaml")
    assert len(others) >= 5
    for keys in others:
        (tmp_path / "seats.yaml").write_text(first + keys)
        assert "age" in lacre.check(tmp_path / "seats.yaml").features


def test_the_learner_in_the_manual_learns(monkeypatch):
    package = {}
    exec(blocks("docs/reference/models.md", "python")[1], package)
    monkeypatch.setitem(LEARNERS._added, "bagging", package["bagging"])
    spec, rows = typed_task(table(200), "binary")
    assert (predict(model_of(spec, rows, "bagging"), rows)["prediction"] == rows["y"]).mean() > 0.9
