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
from support.manual import blocks
from support.programs import ROOT

pytestmark = pytest.mark.slow
PROGRAM = """
import lacre, pandas as pd

rows = pd.read_csv("rows.csv")
study = lacre.Study(target="y", task="share", models=["ridge"])
print(lacre.run(study, rows).model_dump_json())
lacre.predict(study, rows).to_parquet("predicted.parquet")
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


def test_one_file_adds_shares_to_a_whole_study(home):
    source = shutil.copytree(ROOT / "src/lacre", Path("src/lacre"))
    (example,) = (each for each in blocks("docs/development.md", "python") if "ShareTask" in each)
    (source / "tasks/share.py").write_text(example)
    schema = source / "study/sections/base.py"
    schema.write_text(schema.read_text().replace("Name = Literal[", 'Name = Literal["share", '))
    rows = pd.DataFrame({"a": np.random.default_rng(0).normal(size=300)})
    rows["y"] = (0.5 + rows["a"] / 3 + np.sin(np.arange(300)) / 5).clip(0, 1)
    rows.to_csv("rows.csv", index=False)

    result = json.loads(python(PROGRAM, PYTHONPATH="src"))
    assert (result["task"], result["metric"]) == ("share", "mae")
    assert result["verdict"]["outcome"] == "promoted"

    python(WITHOUT_LACRE, MLFLOW_TRACKING_URI=f"sqlite:///{home / 'mlflow.db'}")
    served, predicted = pd.read_parquet("served.parquet"), pd.read_parquet("predicted.parquet")
    pd.testing.assert_series_equal(served["prediction"], predicted["prediction"])
    assert (served["prediction"].min(), served["prediction"].max()) == (0, 1)
