"""Automatic features against hand-written ones, plain summaries and Featuretools.

    python benchmarks/events/compare.py DATA [QUESTION ...] [--work WORK]

DATA holds the folders events/ and domain/. All four get the same rows, split and models, and are
scored on the test rows, which the search for features never sees. Results that WORK has are kept.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from questions import FOR_PUBLISHING_ONLY, QUESTIONS, windows

import lacre
from lacre.actions.check import check_study
from lacre.orchestration.connections import resolve

HERE = Path(__file__).parent.resolve()
MODELS = [{"learner": name, "tune": True} for name in ("ridge", "lightgbm")] + ["blend"]
RIVALS = {"by_hand": "by hand", "plain": "plain summaries", "featuretools": "Featuretools"}
PLAIN_WINDOWS = {
    "orders": ("30 days", "90 days", None),
    "lines": ("7 days", "28 days", "84 days"),
    "seasons": ("1 year", "3 years", None),
    "attempts": ("1 year", "10 years", None),
    "gone": ("1 hour", "6 hours", "1 day"),
    "sky": ("1 hour", "6 hours", "1 day"),
}


def plain_summaries(keys):
    """Counts, recency, last values, and the means and sums of every number over three windows."""
    history = {}
    for name, table in keys["events"].items():
        overs, numbers = (
            PLAIN_WINDOWS[name],
            pd.read_parquet(table["source"]).select_dtypes("number"),
        )
        history |= {f"{name}_since": {"since": name}} | windows(name, {"count": name}, *overs)
        for column in numbers:
            if column != keys.get("entity") and not column.endswith("_id"):
                history[f"last_{column}"] = {"last": f"{name}.{column}"}
                for how in ("mean", "sum"):
                    history |= windows(f"{how}_{column}", {how: f"{name}.{column}"}, *overs)
    return history


def peers_python(work):
    python = work / "peers/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
    return python


def synthesised(keys, folder, python):
    """Featuretools' features, as tables to join to the study's rows."""
    study = lacre.Study(**keys)
    check_study(study, None, resolve, str(folder / "rows.parquet"))
    rows, joins = pd.read_parquet(folder / "rows.parquet"), []
    for name, table in keys["events"].items():
        key, time = table.get("by") or keys["entity"], study.time_column
        theirs = pd.read_parquet(table["source"], columns=[key])[key]
        cut_offs, output = (folder / f"{name}_{end}.parquet" for end in ("asked", "synthesised"))
        rows[[key, time]].drop_duplicates().astype({key: theirs.dtype}).to_parquet(cut_offs)
        if not output.exists():
            arguments = [table["source"], table["time"], key, cut_offs, output]
            script = HERE / "deep_synthesis.py"
            subprocess.run([python, "-W", "ignore", script, *arguments], check=True)
        joins.append({"source": str(output), "by": [key, time]})
    return {"data": keys.get("data", {}) | {"join": joins}, "features": {"auto": False}}


def measure(question, system, data, work):
    (folder := work / question).mkdir(exist_ok=True)
    if not (file := folder / f"{system}.json").exists():
        keys, history, derive = QUESTIONS[question](data, folder)
        keys |= {"name": f"{question}-{system}", "models": MODELS}
        if system == "by_hand":
            keys |= {"features": {"auto": False, "history": history}, "derive": derive}
        elif system == "plain":
            keys |= {"features": {"auto": False, "history": plain_summaries(keys)}}
        elif system == "featuretools":
            keys |= synthesised(keys, folder, peers_python(work))
        found = lacre.explore(lacre.Study(**keys))
        cell = {
            "loss": found.entry("blend").metrics[found.metric].value,
            "metric": found.metric,
            "rows": [found.samples[name].rows for name in ("train", "test")],
            "features": found.features,
        }
        file.write_text(json.dumps(cell))
    return json.loads(file.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("questions", nargs="*", default=[*QUESTIONS])
    parser.add_argument("--work", type=Path, default=Path("build/events"))
    given = parser.parse_args()
    (work := given.work.resolve()).mkdir(parents=True, exist_ok=True)
    os.environ["LACRE_HOME"] = str(work / "home")
    print("| Question | Train and test rows | Loss |", *(f"÷ {each} |" for each in RIVALS.values()))
    print("|---" * (3 + len(RIVALS)) + "|")
    ratios = []
    for question in given.questions:
        ours, *others = (
            measure(question, system, given.data.resolve(), work) for system in ("auto", *RIVALS)
        )
        assert all(other["rows"] == ours["rows"] for other in others)
        ratios.append([ours["loss"] / other["loss"] for other in others])
        cells = [question + " (publishing only)" * (question in FOR_PUBLISHING_ONLY)]
        cells += ["{:,} and {:,}".format(*ours["rows"]), f"{ours['metric']} {ours['loss']:.4g}"]
        print("|", " | ".join([*cells, *(f"{each:.3f}" for each in ratios[-1])]), "|", flush=True)
    print("| Geometric mean | | |", *(f"{each:.3f} |" for each in np.exp(np.log(ratios).mean(0))))


if __name__ == "__main__":
    main()
