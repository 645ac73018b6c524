"""A model on its own: in a process that can import nothing of Lacre's but the bundle."""

import ast
import importlib
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.fits import model_of, predict, typed_task
from support.tables import awkward, table

from lacre.judging.drift import profile
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline
from lacre.learners.portfolio import PORTFOLIO
from lacre.learners.recipes import Recipe
from lacre.model.bundle import copy_code
from lacre.model.predictors import Average
from lacre.records.model_files import ModelWriter
from lacre.records.packaging import packaged
from lacre.samples.folds import stratified
from lacre.training.cross_validation import tune

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
CARRIED = ("columns", "model", "tasks", "study")
BOOSTERS = {
    "lightgbm": {"n_estimators": 5},
    "catboost": {"iterations": 5},
    "xgboost": {"n_estimators": 5},
}
ALONE = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import mlflow, pandas as pd
mlflow.pyfunc.load_model("model").predict(pd.read_parquet("rows.parquet")).to_parquet("out.parquet")
"""
CUSTOM = """
import lacre
from sklearn.ensemble import BaggingClassifier

class Timid(BaggingClassifier):
    def predict_proba(self, matrix):
        return (super().predict_proba(matrix) + 0.5) / 2

timid = lacre.Learner("timid", ("binary",), lambda task, params, seed: Timid(random_state=seed))
"""


def check_alone(model, frame, *without, extension=None, path=""):
    """Returns the versions that the model is tied to."""
    typed = model.typed(frame)[0]
    with packaged("run", {"model": model}, typed, {}, profile(typed), extension) as (folder, tied):
        shutil.copytree(folder, "model")
    frame.to_parquet("rows.parquet")
    command = [sys.executable, "-c", ALONE, "lacre", *without]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})
    expected = predict(model, frame)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[list(expected)], expected)
    return tied


@pytest.fixture(scope="module")
def every_kind_of_fit():
    frame = awkward(120)
    spec, typed = typed_task(frame, "binary")
    rows = spec.examples(typed)
    fits = [Recipe(name, params).fit(rows, 0, Deadline()) for name, params in BOOSTERS.items()]
    for model in PORTFOLIO:
        recipe = Recipe(model.learner, features=["a", "colour"], tuned=True)
        fits += tune(recipe, rows, stratified(rows, 3, 0)[:1], 0, Deadline())[1]
    model = model_of(spec, typed, Average(fits))
    return model, frame, predict(model, frame)


def test_the_portfolio_is_data_that_needs_neither_lacre_nor_scikit_learn(every_kind_of_fit):
    model, frame, _expected = every_kind_of_fit
    assert check_alone(model, frame, "sklearn", "skrub") == {}
    kinds = {file.suffix for file in Path("model/data").rglob("*.*")}
    assert kinds == {".json", ".bin", ".txt", ".cbm", ".ubj"}
    needed = Path("model/requirements.txt").read_text().split()
    assert {f"{name}=={version(name)}" for name in ("lightgbm", "catboost")} < set(needed)
    assert any(name.startswith("xgboost") for name in needed)


@pytest.mark.parametrize("installed", [True, False])
def test_a_custom_learner_whose_module_imports_lacre_predicts_without_it(
    installed, tmp_path, monkeypatch
):
    (code := tmp_path / "code").mkdir()
    (code / f"custom_{installed}.py").write_text(CUSTOM)
    monkeypatch.syspath_prepend(code)
    learner = importlib.import_module(f"custom_{installed}").timid
    monkeypatch.setitem(LEARNERS.built_in, "timid", learner)
    frame = table(60)
    model = model_of(*typed_task(frame, "binary"), "timid")
    where = {"extension": "mine==1", "path": str(code)} if installed else {}
    tied = check_alone(model, frame, **where)
    assert tied["scikit-learn"] == version("scikit-learn")
    assert ("python" in tied) != installed
    assert ("mine==1" in Path("model/requirements.txt").read_text()) == installed


def test_the_bundle_imports_only_itself(tmp_path):
    package = copy_code(tmp_path)
    assert {path.name for path in package.iterdir()} == {"__init__.py", *CARRIED}
    imported = {
        node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    own = {tuple(name.split(".")[:2]) for name in imported if name.startswith("lacre")}
    assert own == {(package.name, each) for each in CARRIED}
    # The schema is named in annotations only.
    study = {name.rpartition(".")[2] for name in imported if ".study" in name}
    assert study == {"language", "schema"}


def test_a_model_requires_no_library_that_it_does_not_hold():
    spec, typed = typed_task(table(50).rename(columns={"a": "catboost"}), "binary")
    (writer := ModelWriter()).write(model_of(spec, typed, "logistic"), typed, Path("model"))
    unused = ("catboost", "lacre", "duckdb", "scikit")
    assert not [name for name in writer.requirements if name.startswith(unused)]


def test_catboost_predicts_on_one_thread(every_kind_of_fit, monkeypatch):
    from catboost import CatBoost

    model, frame, expected = every_kind_of_fit
    threads, original = [], CatBoost._base_predict

    def watched(self, pool, kind, first, last, thread_count, *rest):
        threads.append(thread_count)
        return original(self, pool, kind, first, last, thread_count, *rest)

    monkeypatch.setattr(CatBoost, "_base_predict", watched)
    assert np.array_equal(predict(model, frame), expected)
    assert set(threads) == {1}
