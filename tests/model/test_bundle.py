"""A model on its own: in a process that can import nothing of Lacre's but the bundle."""

import ast
import io
import pickle
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.fits import model_of, typed_task
from support.tables import awkward, table

from lacre.learners.deadline import Deadline
from lacre.learners.portfolio import PORTFOLIO
from lacre.learners.recipes import Recipe
from lacre.model.bundle import copy_code, requirements
from lacre.model.loader import Unpickler
from lacre.model.predictors import Average
from lacre.samples.folds import stratified
from lacre.training.cross_validation import tune

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
CARRIED = ("columns", "model", "tasks", "study")
BOOSTERS = {
    "lightgbm": {"n_estimators": 5},
    "catboost": {"iterations": 5},
    "xgboost": {"n_estimators": 5},
    "hist_gradient_boosting": {"max_iter": 5},
}
ALONE = """
import importlib, sys
import pandas as pd
sys.modules["lacre"] = None
loader = importlib.import_module(sys.argv[1] + ".model.loader")
with open("model.pkl", "rb") as file:
    model = loader.PyfuncModel(loader.unpickle(file))
model.predict(pd.read_parquet("rows.parquet")).to_parquet("predicted.parquet")
"""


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
    return model, frame, model.predict(frame)


def test_the_bundle_alone_predicts_with_every_kind_of_fit(every_kind_of_fit, tmp_path):
    model, frame, expected = every_kind_of_fit
    Path("model.pkl").write_bytes(pickle.dumps(model))
    frame.to_parquet("rows.parquet")
    subprocess.run([sys.executable, "-c", ALONE, copy_code(tmp_path).name], check=True)
    pd.testing.assert_frame_equal(pd.read_parquet("predicted.parquet"), expected)


def test_a_model_that_has_predicted_holds_no_object_of_pandas(every_kind_of_fit):
    reader = Unpickler(io.BytesIO(pickle.dumps(every_kind_of_fit[0])))
    reader.load()
    assert "sklearn" in reader.libraries
    assert not {"pandas", "pyarrow"} & reader.libraries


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
    assert {name for name in imported if ".study" in name} == {f"{package.name}.study.language"}


def test_a_model_requires_the_libraries_that_it_holds_and_no_other(every_kind_of_fit):
    needed = requirements(pickle.dumps(every_kind_of_fit[0]), None)
    assert {f"{name}=={version(name)}" for name in ("lightgbm", "catboost", "skrub")} < set(needed)
    assert any(name.startswith("xgboost") for name in needed)
    spec, typed = typed_task(table(50).rename(columns={"a": "catboost"}), "binary")
    plain = requirements(pickle.dumps(model_of(spec, typed, "logistic")), "mine==1")
    assert "mine==1" in plain
    assert not [name for name in plain if name.startswith(("catboost", "lacre", "duckdb"))]


def test_catboost_predicts_on_one_thread(every_kind_of_fit, monkeypatch):
    from catboost import CatBoost

    model, frame, expected = every_kind_of_fit
    threads, predict = [], CatBoost._base_predict

    def watched(self, pool, kind, first, last, thread_count, *rest):
        threads.append(thread_count)
        return predict(self, pool, kind, first, last, thread_count, *rest)

    monkeypatch.setattr(CatBoost, "_base_predict", watched)
    assert np.array_equal(model.predict(frame), expected)
    assert set(threads) == {1}
