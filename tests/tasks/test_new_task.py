"""The task that the page on development adds, in a copy of Lacre that has no other change."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel
from support.manual import blocks
from support.programs import ROOT

pytestmark = pytest.mark.slow
PROGRAM = """
import lacre, pandas as pd

rows = pd.read_csv("rows.csv")
models = ["logistic", {"learner": "lightgbm", "tune": True}, {"learner": "blend"}]
study = lacre.Study(target="y", task="ordinal", models=models, slices=["town"])
print(lacre.run(study, rows).model_dump_json())
lacre.predict(study, rows, reasons=1).to_parquet("predicted.parquet")
"""
WITHOUT_LACRE = """
import sys
sys.modules["lacre"] = None
import mlflow, pandas as pd

model = mlflow.pyfunc.load_model("models:/study@champion")
model.predict(pd.read_csv("rows.csv")).to_parquet("served.parquet")
"""


def python(program, **environment):
    command, environment = [sys.executable, "-c", program], os.environ | environment
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_file_adds_ordered_classes_to_a_whole_study(home):
    source = shutil.copytree(ROOT / "src/lacre", Path("src/lacre"))
    (example,) = (each for each in blocks("docs/development.md", "python") if "Ordinal" in each)
    (source / "tasks/ordinal.py").write_text(example)
    schema = source / "study/sections/base.py"
    schema.write_text(schema.read_text().replace("Name = Literal[", 'Name = Literal["ordinal", '))
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.normal(size=900), "town": rng.choice(list("pq"), 900)})
    rows["y"] = 1 + np.digitize(2 * rows["a"] + rng.logistic(size=900), [-2, 0, 0.5, 3])
    rows.to_csv("rows.csv", index=False)

    result = json.loads(python(PROGRAM, PYTHONPATH="src"))
    assert (result["task"], result["classes"]) == ("ordinal", [1, 2, 3, 4, 5])
    assert result["verdict"]["outcome"] == "promoted"

    # A logistic regression on the steps is an ordered logit.
    chances = [f"probability_{label}" for label in result["classes"]]
    train = pd.read_parquet(Path(result["run_dir"], "train.parquet"))
    test = pd.read_parquet(Path(result["run_dir"], "test_predictions.parquet"))
    assert set(test["candidate"]) == {"baseline", "logistic", "lightgbm", "blend"}
    test = test[test["candidate"] == "logistic"]
    logit = OrderedModel(train["y"], train[["a"]], distr="logit").fit(method="bfgs", disp=False)
    gaps = test[chances].to_numpy() - logit.predict(test[["a"]]).to_numpy()
    assert np.abs(gaps).mean() < 0.01

    python(WITHOUT_LACRE, MLFLOW_TRACKING_URI=f"sqlite:///{home / 'mlflow.db'}")
    served, predicted = pd.read_parquet("served.parquet"), pd.read_parquet("predicted.parquet")
    pd.testing.assert_frame_equal(served[chances], predicted[chances])
