"""Lacre against AutoGluon and FLAML, on the tables that its portfolio was not developed on.

    python benchmarks/accuracy/compare.py DATA [short] [long] [publish]

DATA holds the folders bench/ and small/, each with a suite.json. Measurements go to
WORK/results.jsonl, and those already there are kept, so an interrupted comparison goes on.
`publish` writes the tables and the plot into docs/. Linux only.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

HERE = Path(__file__).parent.resolve()
DOCS = HERE.parents[1] / "docs"
PEERS = {
    "autogluon_medium": "AutoGluon medium",
    "autogluon_best": "AutoGluon best",
    "flaml": "FLAML",
}
SHORT, LONG, LONG_TABLES = 30, 300, 6
# A loss this near zero makes ratios that would swamp the other tables'.
NEAR_ZERO = 0.03


def tables_of(data, half):
    """By name, every second table of small/ confirms. The others join bench/ for developing."""
    small, bench = (
        [t | {"file": str(folder / t["file"])} for t in sorted(listed, key=lambda t: t["name"])]
        for folder in (data / "small", data / "bench")
        for listed in [json.loads((folder / "suite.json").read_text())]
    )
    return small[1::2] if half == "confirming" else small[::2] + bench


def peers_python(work):
    python = work / "peers/bin/python"
    if not (work / "peers/ready").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
        (work / "peers/ready").touch()
    return python


def measured(work):
    (work / "results.jsonl").touch()
    cells = map(json.loads, (work / "results.jsonl").read_text().splitlines())
    return {(c["system"], c["table"], c["budget"], c["seed"]): c for c in cells}


def measure(work, cores, tables, budget, peers, seeds):
    """With the short budget, a peer gets the wall time that Lacre took on that table and split."""
    for seed in range(seeds):
        for system in ("lacre", *peers):
            done, jobs = measured(work), []
            for table in tables:
                cell = table["name"], budget, seed
                follows = system != "lacre" and budget == SHORT
                if (system, *cell) not in done:
                    seconds = done["lacre", *cell]["wall"] if follows else budget
                    jobs.append([table, budget, seed, seconds])
            if jobs:
                python = sys.executable if system == "lacre" else peers_python(work)
                arguments = [HERE / "contend.py", system, json.dumps(jobs), work / "results.jsonl"]
                on_cores = ["taskset", "--cpu-list", ",".join(map(str, cores))]
                subprocess.run([*on_cores, python, *arguments], check=True)


def in_lanes(work, lanes, tables, *how):
    """Each lane has its own cores and its own tables, so the systems meet on equal terms."""
    cores = np.array_split(sorted(os.sched_getaffinity(0)), lanes)
    peers_python(work)
    with ThreadPoolExecutor(lanes) as pool:
        list(pool.map(lambda n: measure(work, cores[n], tables[n::lanes], *how), range(lanes)))


def losses_of(results, budget):
    """Each table's mean loss, over the splits that every system has finished."""
    cells = results[results["budget"] == budget].pivot(index=["table", "seed"], columns="system")
    means = cells["loss"].dropna().groupby("table").mean()
    return means[["lacre", *(p for p in PEERS if p in means)]].rename(
        columns=PEERS | {"lacre": "Lacre"}
    )


def markdown(losses, walls=None):
    counted = losses[losses.min(axis=1) > NEAR_ZERO]
    lines = [["Table", *losses, "Lacre ÷ best of the others"], ["---"] * (len(losses.columns) + 2)]
    for table, row in losses.iterrows():
        cells = [f"{loss:,.0f}" if loss > 1000 else f"{loss:#.4g}" for loss in row]
        cells[row.argmin()] = f"**{cells[row.argmin()]}**"
        mark = "" if table in counted.index else " (not in the means)"
        lines.append([f"`{table}`{mark}", *cells, f"{row.iloc[0] / row.iloc[1:].min():.3f}"])
    ratios = counted.rdiv(counted.iloc[:, 0], axis=0).iloc[:, 1:]
    summaries = {
        "geometric mean": np.exp(np.log(ratios).mean()),
        "median": ratios.median(),
        "worst": ratios.max(),
    }
    for title, values in summaries.items():
        lines.append([f"**Lacre ÷ each, {title}**", "", *(f"{r:.3f}" for r in values), ""])
    if walls is not None:
        seconds = (f"{walls[name].median():.0f} ({walls[name].max():.0f})" for name in losses)
        lines.append(["Seconds taken, median (most)", *seconds, ""])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot(losses, path):
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, ratios = figure.subplots(), losses.div(losses["Lacre"], axis=0)
    for name, marker in zip(ratios.columns[1:], "o^s", strict=True):
        axes.plot(ratios[name].clip(upper=1.3), ratios.index, marker, label=name, alpha=0.8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("Loss as a multiple of Lacre's (capped at 1.3; right of the line is worse)")
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    figure.savefig(path, dpi=100)


def publish(work, tables):
    results = pd.DataFrame(measured(work).values())
    results = results[results["table"].isin([table["name"] for table in tables])]
    short = results[results["budget"] == SHORT]
    walls = short.pivot(index=["table", "seed"], columns="system", values="wall")
    losses = losses_of(results, SHORT)
    blocks = {"short": markdown(losses, walls.rename(columns=PEERS | {"lacre": "Lacre"}))}
    plot(losses, DOCS / "images/accuracy.png")
    if len(long := results[results["budget"] == LONG]):
        same = short[short["system"].eq("lacre") & short["seed"].isin(long["seed"])]
        both = losses_of(results, LONG).assign(
            **{"Lacre, 30 s": same.groupby("table")["loss"].mean()}
        )
        blocks["long"] = markdown(both)
    page = (DOCS / "reference/performance.md").read_text()
    for name, block in blocks.items():
        marks = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
        page = re.sub(f"{marks[0]}.*{marks[1]}", f"{block}\n".join(marks), page, flags=re.DOTALL)
        print(block, end="\n\n")
    (DOCS / "reference/performance.md").write_text(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("steps", nargs="*", default=["short", "long", "publish"])
    parser.add_argument("--half", choices=["confirming", "developing"], default="confirming")
    parser.add_argument("--work", type=Path, default=HERE.parent / ".work")
    parser.add_argument("--seeds", type=int, default=3, help="the splits of each table")
    parser.add_argument("--lanes", type=int, default=1, help="divide the cores among so many")
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    tables = tables_of(args.data.resolve(), args.half)
    if "short" in args.steps:
        in_lanes(args.work, args.lanes, tables, SHORT, PEERS, args.seeds)
    if "long" in args.steps:
        largest = sorted(tables, key=lambda table: -len(pd.read_csv(table["file"])))[:LONG_TABLES]
        in_lanes(args.work, args.lanes, largest, LONG, ["autogluon_best"], 1)
    if "publish" in args.steps and args.half == "confirming":
        publish(args.work, tables)


if __name__ == "__main__":
    main()
