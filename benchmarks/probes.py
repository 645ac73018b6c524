"""The timed halves of speed.py. Each runs in a fresh process and prints what it measured."""

import json
import os
import resource
import sys
import time
from pathlib import Path


def make_table(rows, path):
    """30 columns: 20 of measurements, 4 of counts, 5 of categories and a target."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng, rows = np.random.default_rng(0), int(rows)
    columns = {f"x{n}": rng.normal(size=rows).round(6) for n in range(20)}
    columns |= {f"n{n}": rng.integers(0, 10 ** (n + 1), rows) for n in range(4)}
    columns |= {f"c{n}": rng.choice([f"level{k}" for k in range(3 * 3**n)], rows) for n in range(5)}
    latent = columns["x0"] + columns["x1"] * columns["x2"] + (columns["c0"] == "level1")
    table = pa.table(columns | {"y": (latent + rng.logistic(size=rows) > 1) * 1})
    csv.write_csv(table, path)
    return {"bytes": table.nbytes}


def make_numbers(rows, columns, task, path):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(int(rows), int(columns))).round(4)).add_prefix("x")
    latent = 2 * table["x0"] + table["x1"] * table["x2"] + rng.normal(size=len(table))
    classes = {"binary": 2, "multiclass": 5}.get(task)
    table.assign(y=pd.qcut(latent, classes, False) if classes else latent).to_csv(path, index=False)
    return {}


def make_store():
    from lacre.records.mlflow_client import client

    client()
    return {}


def arrow(path):
    from pyarrow import csv, parquet

    start = time.perf_counter()
    parquet.write_table(csv.read_csv(path), "arrow.parquet")
    return {"seconds": time.perf_counter() - start}


def _study(path, **keys):
    import lacre

    return lacre.Study(name=f"s{os.getpid()}", data={"source": path}, target="y", **keys)


def prepare(path):
    import lacre.stages.clean
    import lacre.stages.ingest
    import lacre.stages.split  # noqa: F401
    from lacre.records.tracking import Tracker
    from lacre.stages import RunRequest, perform

    study = _study(path)
    Tracker(study.name).experiment()
    idle, start = _peak(), time.perf_counter()
    perform("ingest", study.name, "run", request=RunRequest(study, None))
    perform("clean", study.name, "run")
    perform("split", study.name, "run")
    return {"seconds": time.perf_counter() - start, "idle": idle}


def budget(path, seconds):
    import lacre

    start = time.perf_counter()
    result = lacre.run(_study(path, budget=float(seconds)))
    return {"seconds": result.fit_seconds, "rest": time.perf_counter() - start - result.fit_seconds}


def report(path):
    """A default run, and the parts of it that go to the audit, and to the report with its importances."""
    import lacre
    from lacre.runs import preparing, results
    from lacre.stages import evaluate

    spent, auditing = [], []

    def timed(function, spent=spent):
        def call(*arguments):
            start = time.perf_counter()
            value = function(*arguments)
            spent.append(time.perf_counter() - start)
            return value

        return call

    results.publish, evaluate.explain = timed(results.publish), timed(evaluate.explain)
    preparing.findings_about = timed(preparing.findings_about, auditing)
    start = time.perf_counter()
    lacre.run(path, force=True)
    whole = time.perf_counter() - start
    return {"seconds": sum(spent), "audit": sum(auditing), "whole": whole}


def predict(study, path):
    from lacre.serving.batch import BatchPredictor
    from lacre.serving.predict import predict_file
    from lacre.study.loading import load_study

    predictor = BatchPredictor(load_study(Path(study)), 1, None)
    start = time.perf_counter()
    predict_file(predictor, path, "out.csv")
    return {"seconds": time.perf_counter() - start}


def bare_predict(training, path):
    import lightgbm
    import pandas as pd

    rows = pd.read_csv(training)
    kinds = {name: rows[name].astype("category").dtype for name in rows.select_dtypes("str")}
    model = lightgbm.LGBMClassifier(verbose=-1).fit(rows.drop(columns="y").astype(kinds), rows["y"])
    import pyarrow as pa
    from pyarrow import csv

    start = time.perf_counter()
    scores = model.predict_proba(csv.read_csv(path).to_pandas().drop(columns="y").astype(kinds))
    csv.write_csv(
        pa.table([scores.argmax(axis=1), *scores.T], ["prediction", "p0", "p1"]), "bare.csv"
    )
    return {"seconds": time.perf_counter() - start}


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:]) | {"peak": _peak()}))
