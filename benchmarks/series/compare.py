"""Forecasts of the held-out steps of public series, by Lacre and by the specialist tools.

    python benchmarks/series/compare.py DATA accuracy [--sets m1_yearly ...] [--peers AutoETS ...]
    python benchmarks/series/compare.py DATA speed

Lacre was developed on M3 and retail; M1 is only for publishing. Measurements stay in WORK, so an
interrupted comparison goes on.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent.resolve()
PERIODS = {"monthly": (12, 18), "quarterly": (4, 8), "yearly": (1, 6)}
SETS = {f"{m}_{name}": each for m in ("m3", "m1") for name, each in PERIODS.items()}
SETS["retail"] = (12, 12)
PEERS = ["AutoETS", "AutoTheta", "Chronos-2", "AutoGluon"]


def load(data, name, most=None):
    """The rows to learn from, and each series' held-out values. With `most`, every k-th series."""
    rows, steps = pd.read_csv(data / f"series/{name}.csv.gz"), SETS[name][1]
    rows = rows.rename(columns={"month": "date", "turnover": "value"})[["series", "date", "value"]]
    rows = rows[rows.groupby("series")["date"].transform("max") == rows["date"].max()]
    names = rows["series"].unique()
    names = names[:: max(len(names) // most, 1)][:most] if most else names
    rows = rows[rows["series"].isin(names)].sort_values(["series", "date"])
    held = rows.groupby("series").cumcount(ascending=False) < steps
    learn = rows[~held].assign(date=lambda each: pd.to_datetime(each["date"]))
    return learn, rows["value"][held].to_numpy().reshape(-1, steps)


def mase(learn, truth, forecasts, season):
    scale = learn.groupby("series")["value"].apply(lambda each: each.diff(season).abs().mean())
    return float((np.abs(np.array(forecasts) - truth).mean(axis=1) / scale).mean())


def lacre(learn, steps, **keys):
    """Through the command line, so that its time is all that a user waits."""
    with tempfile.TemporaryDirectory() as folder:
        learn.to_parquet(Path(folder, "series.parquet"))
        study = {
            "data": {"source": "series.parquet"},
            "target": "value",
            "entity": "series",
            "split": {"by": "time", "column": "date"},
            "forecast": {"steps": steps},
            "score": {"output": "forecast.parquet"},
        }
        Path(folder, "study.yaml").write_text(json.dumps(study | keys))
        environment = os.environ | {"LACRE_HOME": f"{folder}/home"}

        def command(*words):
            line = [sys.executable, "-m", "lacre", *words]
            done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode in (0, 3), done.stderr
            return done.stdout

        start, before = time.perf_counter(), sum(os.times()[2:4])
        result = json.loads(command("run", "study.yaml", "--direct", "--json"))
        if result["verdict"]["outcome"] != "promoted":
            command("promote", "study.yaml", "1")
        command("score", "study.yaml")
        timing = {"wall": time.perf_counter() - start, "cpu": sum(os.times()[2:4]) - before}
        made = pd.read_parquet(Path(folder, "forecast.parquet")).sort_values(["series", "ahead"])
    columns = {"forecasts": "prediction", "low": "prediction_low", "high": "prediction_high"}
    found = {
        key: made[name].to_numpy().reshape(-1, steps).tolist() for key, name in columns.items()
    }
    return found | timing | {"verdict": result["verdict"]["outcome"], "winner": result["winner"]}


def peer(work, name, learn, season, steps, seconds):
    python = work / "peers/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        learn.to_parquet(rows := f"{folder}/learn.parquet", index=False)
        given = [name, rows, season, steps, seconds, out := Path(folder, "out.json")]
        subprocess.run([python, HERE / "peers.py", *map(str, given)], check=True)
        return json.loads(out.read_text())


def kept(file, measure, *given, **keys):
    if not file.exists():
        file.write_text(json.dumps(measure(*given, **keys)))
    return json.loads(file.read_text())


def accuracy(args):
    table = {}
    for name in args.sets:
        (learn, truth), (season, steps) = load(args.data, name, args.series), SETS[name]
        row = table[name] = {}
        for level in args.intervals:
            ours = kept(
                args.work / f"{name}-lacre-{level}.json", lacre, learn, steps, interval=level
            )
            inside = (np.array(ours["low"]) <= truth) & (truth <= np.array(ours["high"]))
            row |= {
                f"{level:.0%} first": inside[:, 0].mean(),
                f"{level:.0%} last": inside[:, -1].mean(),
            }
        row |= {"Lacre": mase(learn, truth, ours["forecasts"], season), "seconds": ours["wall"]}
        row["promoted"] = 1.0 * (ours["verdict"] == "promoted")
        for each in args.peers:
            given = args.work, each, learn, season, steps, ours["wall"]
            theirs = kept(args.work / f"{name}-{each}.json", peer, *given)
            row[each] = mase(learn, truth, theirs["forecasts"], season)
            row |= {"AutoGluon seconds": theirs["wall"]} if each == "AutoGluon" else {}
    scores = pd.DataFrame(table).T
    if {"AutoETS", "AutoTheta"} <= set(scores):
        scores["better of two"] = scores[["AutoETS", "AutoTheta"]].min(axis=1)
    print(scores.round(3).to_string())
    for each in (name for name in [*args.peers, "better of two"] if name in scores):
        ratios = scores["Lacre"] / scores[each]
        print(f"Lacre / {each}: {np.exp(np.log(ratios).mean()):.3f}, worst {ratios.max():.3f}")


def speed(args):
    (learn, truth), (season, steps) = load(args.data, "m3_monthly"), SETS["m3_monthly"]
    noise = np.random.default_rng(0).lognormal(0, 0.02, (10, len(learn)))
    copies = [
        learn.assign(series=learn["series"] + f"-{n}", value=learn["value"] * each)
        for n, each in enumerate(noise)
    ]
    ours = kept(args.work / "speed-lacre.json", lacre, learn, steps)
    theirs = kept(args.work / "speed-ets.json", peer, args.work, "AutoETS", learn, season, steps, 0)
    tenfold = kept(args.work / "speed-tenfold.json", lacre, pd.concat(copies), steps)
    for clock in ("wall", "cpu"):
        print(
            f"{clock}: Lacre {ours[clock]:.0f} s, AutoETS {theirs[clock]:.0f} s "
            f"({ours[clock] / theirs[clock]:.2f}); ten times the series {tenfold[clock]:.0f} s "
            f"({tenfold[clock] / ours[clock]:.1f})"
        )
    print(
        "MASE",
        *(round(mase(learn, truth, each["forecasts"], season), 3) for each in (ours, theirs)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["accuracy", "speed"])
    parser.add_argument("--sets", nargs="*", choices=SETS, default=list(SETS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--series", type=int, default=200, help="the most series of each set")
    parser.add_argument("--intervals", nargs="*", type=float, default=[0.8, 0.9])
    parser.add_argument("--work", type=Path, default=HERE.parent / ".work/series")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    {"accuracy": accuracy, "speed": speed}[arguments.part](arguments)
