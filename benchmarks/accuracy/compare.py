"""Lacre against AutoGluon, FLAML and a default random forest: about two hours on two cores.

    python benchmarks/accuracy/compare.py DATA

DATA is a folder of tables with a suite.json. Measurements go to WORK/results.jsonl, and those
already there are kept, so an interrupted comparison goes on. The table and the plot go to docs/.
"""

import argparse
import subprocess
import sys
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
    "forest": "Default forest",
}
# A loss this near zero makes ratios that would swamp the other tables'.
NEAR_ZERO = 0.03
START, END = "<!-- results -->", "<!-- end of results -->"


def peers_python(work):
    python = work / "peers/bin/python"
    if not (work / "peers/ready").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peers"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
        (work / "peers/ready").touch()
    return python


def measure(data, work, seeds):
    peers = peers_python(work)
    for seed in range(seeds):
        for system, seconds in [("lacre", 30), ("lacre", 10), *((peer, 30) for peer in PEERS)]:
            python = sys.executable if system == "lacre" else peers
            arguments = [system, str(seconds), str(seed), data, work / "results.jsonl"]
            subprocess.run([python, HERE / "contend.py", *arguments], check=True)


def summarise(results):
    names = results["system"].map(PEERS).fillna("Lacre, " + results["budget"].astype(str) + " s")
    by_table = results.assign(name=names).pivot_table("loss", "table", "name", sort=False)
    losses = by_table[["Lacre, 30 s", "Lacre, 10 s", *PEERS.values()]]
    counted = losses[losses.min(axis=1) > NEAR_ZERO]
    lines = [["Table", *losses, "Lacre, 30 s ÷ best peer"], ["---"] * (len(losses.columns) + 2)]
    for table, row in losses.iterrows():
        cells = [f"{loss:,.0f}" if loss > 1000 else f"{loss:#.4g}" for loss in row]
        cells[row.argmin()] = f"**{cells[row.argmin()]}**"
        mark = "" if table in counted.index else " (not in the means)"
        lines.append([f"{table}{mark}", *cells, f"{row.iloc[0] / row.iloc[2:].min():.3f}"])
    for ours in losses.columns[:2]:
        ratios = np.exp(np.log(counted.rdiv(counted[ours], axis=0)).mean())
        lines.append(
            [f"**{ours} ÷ each, geometric mean**", "", "", *(f"{r:.3f}" for r in ratios[2:]), ""]
        )
    for title, column in (("Seconds of fitting", "fitting"), ("Seconds in all", "wall")):
        times = results.groupby(names)[column].agg(["median", "max"]).loc[losses.columns]
        lines.append(
            [f"{title}, median (most)", *(f"{a:.0f} ({b:.0f})" for a, b in times.to_numpy()), ""]
        )
    return losses, "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot(losses, path):
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, ratios = figure.subplots(), losses.div(losses["Lacre, 30 s"], axis=0)
    for name, marker in zip(ratios.columns[1:], "|o^sx", strict=True):
        axes.plot(ratios[name].clip(upper=1.3), ratios.index, marker, label=name, alpha=0.8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel(
        "Loss as a multiple of Lacre's at 30 s (capped at 1.3; right of the line is worse)"
    )
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize=8)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=HERE.parent / ".work")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    measure(args.data, args.work, args.seeds)
    losses, table = summarise(pd.read_json(args.work / "results.jsonl", lines=True))
    plot(losses, DOCS / "images/accuracy.png")
    page = (DOCS / "performance.md").read_text()
    before, after = page.partition(START)[0], page.partition(END)[2]
    (DOCS / "performance.md").write_text(f"{before}{START}\n{table}\n{END}{after}")
    print(table)


if __name__ == "__main__":
    main()
