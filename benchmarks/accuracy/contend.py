"""Measure one system on some tables, for one split of each.

This file runs in the system's own environment, so it imports each system only when asked to.
"""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

CORES = len(os.sched_getaffinity(0))


@cache
def empty_store():
    """Only a project's first run creates MLflow's store, so that is not timed."""
    from lacre.records.mlflow_client import client

    folder = tempfile.TemporaryDirectory()
    os.environ["LACRE_HOME"] = folder.name
    client()
    return folder


def lacre(table, learn, seconds, seed, folder):
    """Through the command line, so that its time is all that a user waits, imports included."""
    import lacre
    from lacre.columns.text import cell_text

    (home := Path(folder) / "home").mkdir()
    shutil.copy(Path(empty_store().name) / "mlflow.db", home)
    os.environ["LACRE_HOME"] = str(home)
    learn.to_parquet(Path(folder) / "learn.parquet")
    keys = {
        "data": {"source": "learn.parquet"},
        "target": table["target"],
        "task": table["task"],
        "features": {"categorical": table.get("categorical", [])},
        # The benchmark's own held-out quarter is the final sample, for Lacre as for the peers.
        "split": {"sizes": {"train": 0.78, "test": 0.22, "validation": 0}},
        "budget": seconds,
        "seed": seed,
    }
    (study := Path(folder) / "study.yaml").write_text(json.dumps(keys))
    command = [Path(sys.executable).with_name("lacre"), "run", study, "--direct", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout, done.stderr

    def predict(rows, classes):
        scored = lacre.predict(study, rows, version=1)
        if classes is None:
            return scored["prediction"]
        return scored[[f"probability_{cell_text(label)}" for label in classes]]

    return predict


def autogluon(table, learn, seconds, seed, folder, **options):
    from autogluon.tabular import TabularPredictor

    metric = "root_mean_squared_error" if table["task"] == "regression" else "log_loss"
    predictor = TabularPredictor(
        table["target"], problem_type=table["task"], eval_metric=metric, path=folder, verbosity=0
    )
    predictor.fit(learn, time_limit=seconds, num_cpus=CORES, **options)

    def predict(rows, classes):
        if classes is None:
            return predictor.predict(rows)
        return predictor.predict_proba(rows).reindex(columns=classes, fill_value=0.0)

    return predict


def flaml(table, learn, seconds, seed, folder):
    from flaml import AutoML

    regression = table["task"] == "regression"
    automl = AutoML()
    automl.fit(
        learn.drop(columns=table["target"]),
        learn[table["target"]],
        task="regression" if regression else "classification",
        metric="rmse" if regression else "log_loss",
        time_budget=seconds,
        n_jobs=CORES,
        seed=seed,
        verbose=0,
    )
    return lambda rows, classes: (automl.predict if regression else automl.predict_proba)(rows)


SYSTEMS = {
    "lacre": lacre,
    "autogluon_medium": partial(autogluon, presets="medium"),
    "autogluon_best": partial(
        autogluon,
        presets="best",
        dynamic_stacking=False,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    ),
    "flaml": flaml,
}

# Imported before the clock starts, so that no peer pays for them out of its time.
LIBRARIES = {
    "lacre": ["lacre.api"],
    "autogluon": ["autogluon.tabular", "lightgbm", "catboost", "xgboost", "fastai.tabular.all"],
    "flaml": ["flaml", "lightgbm", "xgboost"],
}


def measure(system, table, seconds, seed):
    rows = pd.read_csv(table["file"]).drop(columns=table["drop"])
    rows = rows.astype(dict.fromkeys(table.get("categorical", []), "category"))
    target = rows[table["target"]]
    classes = None if table["task"] == "regression" else sorted(target.unique())
    learn, held = train_test_split(
        rows, test_size=0.25, random_state=seed, stratify=None if classes is None else target
    )
    truth = held.pop(table["target"])
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        predict = SYSTEMS[system](table, learn.reset_index(drop=True), seconds, seed, folder)
        wall = time.perf_counter() - start
        predicted = np.asarray(predict(held, classes), dtype=float)
    if classes is None:
        loss = root_mean_squared_error(truth, predicted)
    else:
        loss = log_loss(truth, predicted / predicted.sum(axis=1, keepdims=True), labels=classes)
    return {"loss": float(loss), "wall": round(wall, 1), "rows": len(rows), "cores": CORES}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("jobs", type=json.loads, help="a list of table, budget, seed and seconds")
    parser.add_argument("results", type=Path, help="JSON Lines, which get one more for each job")
    args = parser.parse_args()
    for library in LIBRARIES[args.system.split("_")[0]]:
        importlib.import_module(library)
    if args.system == "lacre":
        empty_store()
    for table, budget, seed, seconds in args.jobs:
        cell = {"system": args.system, "budget": budget, "seed": seed, "table": table["name"]}
        cell |= measure(args.system, table, seconds, seed)
        print(cell, flush=True)
        with args.results.open("a") as results:
            results.write(json.dumps(cell) + "\n")


if __name__ == "__main__":
    main()
