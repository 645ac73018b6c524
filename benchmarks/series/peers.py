"""One peer's forecasts, in the peers' environment: peers.py PEER LEARN SEASON STEPS SECONDS OUT"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd


def local(name, learn, season, steps, seconds):
    from statsforecast import models

    model = getattr(models, name)(season_length=season)
    return [model.forecast(each.to_numpy(), steps)["mean"] for _, each in by_series(learn)]


def chronos(name, learn, season, steps, seconds):
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    histories = [each.to_numpy(np.float32) for _, each in by_series(learn)]
    return [each[0, :, 0] for each in pipeline.predict_quantiles(histories, steps, [0.5])[0]]


def autogluon(name, learn, season, steps, seconds):
    from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

    rows = TimeSeriesDataFrame(learn, id_column="series", timestamp_column="date")
    with tempfile.TemporaryDirectory() as folder:
        predictor = TimeSeriesPredictor(
            "value", prediction_length=steps, eval_metric="MASE", path=folder, verbosity=0
        )
        made = predictor.fit(rows, time_limit=seconds).predict(rows)
    return made["0.5"].sort_index().to_numpy().reshape(-1, steps)


def by_series(learn):
    return learn.groupby("series")["value"]


if __name__ == "__main__":
    name, learn, season, steps, seconds, out = sys.argv[1:]
    peer = {"AutoETS": local, "AutoTheta": local, "Chronos-2": chronos, "AutoGluon": autogluon}[
        name
    ]
    start = time.perf_counter()
    made = peer(name, pd.read_parquet(learn), int(season), int(steps), float(seconds))
    timing = {"wall": time.perf_counter() - start, "cpu": sum(os.times()[:4])}
    Path(out).write_text(json.dumps({"forecasts": np.array(made, float).tolist(), **timing}))
