"""Measure one system on every table of the suite, for one seed.

This file runs in the system's own environment, so it imports each system only when asked to.
"""

import argparse
import importlib
import json
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

CORES = 2


def lacre(table, learn, seconds, seed, folder):
    import os

    import lacre

    os.environ["LACRE_HOME"] = str(Path(folder) / "home")
    study = lacre.Study(
        name=table["name"],
        target=table["target"],
        task=table["task"],
        features={"categorical": table.get("categorical", [])},
        # The benchmark's own held-out quarter is the final sample, for Lacre as for the peers.
        split={"sizes": {"train": 0.78, "test": 0.22, "validation": 0}},
        budget=seconds,
        seed=seed,
    )
    result = lacre.run(study, data=learn)

    def predict(rows, classes):
        scored = lacre.predict(study, rows, version=result.model_version)
        if classes is None:
            return scored["prediction"]
        return scored[[f"probability_{label}" for label in classes]]

    return predict, result.fit_seconds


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

    return predict, None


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
    return lambda rows, classes: (automl.predict if regression else automl.predict_proba)(
        rows
    ), None


def forest(table, learn, seconds, seed, folder):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    regression = table["task"] == "regression"
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    model = make_pipeline(
        make_column_transformer(
            (codes, make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        (RandomForestRegressor if regression else RandomForestClassifier)(
            n_jobs=CORES, random_state=seed
        ),
    ).fit(learn.drop(columns=table["target"]), learn[table["target"]])
    return lambda rows, classes: (model.predict if regression else model.predict_proba)(rows), None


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
    "forest": forest,
}

# Imported before the clock starts, so that no system pays for them out of its first budget.
LIBRARIES = {
    "lacre": ["lightgbm", "catboost", "mlflow"],
    "autogluon": ["autogluon.tabular", "lightgbm", "catboost", "xgboost", "fastai.tabular.all"],
    "flaml": ["flaml", "lightgbm", "xgboost"],
    "forest": ["sklearn.ensemble"],
}


def measure(system, table, data, seconds, seed):
    rows = pd.read_csv(data / table["file"]).drop(columns=table["drop"])
    rows = rows.astype(dict.fromkeys(table.get("categorical", []), "category"))
    target = rows[table["target"]]
    classes = None if table["task"] == "regression" else sorted(target.unique())
    learn, held = train_test_split(
        rows, test_size=0.25, random_state=seed, stratify=None if classes is None else target
    )
    truth = held.pop(table["target"])
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        predict, fitting = SYSTEMS[system](
            table, learn.reset_index(drop=True), seconds, seed, folder
        )
        wall = time.perf_counter() - start
        predicted = np.asarray(predict(held, classes), dtype=float)
    if classes is None:
        loss = root_mean_squared_error(truth, predicted)
    else:
        loss = log_loss(truth, predicted / predicted.sum(axis=1, keepdims=True), labels=classes)
    return {"loss": float(loss), "wall": round(wall, 1), "fitting": round(fitting or wall, 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("seconds", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "results", type=Path, help="JSON Lines; what it holds is not measured again"
    )
    args = parser.parse_args()
    for library in LIBRARIES[args.system.split("_")[0]]:
        importlib.import_module(library)
    args.results.touch()
    done = [json.loads(line) for line in args.results.read_text().splitlines()]
    for table in json.loads((args.data / "suite.json").read_text()):
        cell = {"system": args.system, "budget": args.seconds, "seed": args.seed}
        cell["table"] = table["name"]
        if not any(cell.items() <= row.items() for row in done):
            cell |= measure(args.system, table, args.data, args.seconds, args.seed)
            print(cell, flush=True)
            with args.results.open("a") as results:
                results.write(json.dumps(cell) + "\n")


if __name__ == "__main__":
    main()
