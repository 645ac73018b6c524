"""What the audit says of real tables that are taken to be honest: any hold is a false alarm."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from simulated import Report
from simulated.auditing import audit, audited
from simulated.faults import WATCHED

DOMAIN = [
    {"file": "coups_next_year.csv", "target": "coup_attempt_next_year", "drop": []},
    {"file": "tse_sp_deputados_2014_2022.csv", "target": "eleito", "drop": []},
    {
        "file": "538_police_killings.csv",
        "target": "raceethnicity",
        "task": "multiclass",
        "drop": [],
    },
]


def tables(folder):
    for suite in ("bench", "small", "domain"):
        listed = folder / suite / "suite.json"
        for entry in DOMAIN if suite == "domain" else json.loads(listed.read_text()):
            rows = pd.read_csv(folder / suite / entry["file"], encoding_errors="replace")
            rows = rows.drop(columns=entry["drop"]).dropna(subset=entry["target"])
            rows = rows.astype(dict.fromkeys(entry.get("categorical", []), "str"))
            name = entry["file"].partition(".")[0]
            yield name, rows.reset_index(drop=True), entry["target"], entry.get("task", "binary")


def measure(_draws):
    report = Report(["Real table", "Findings", "Held"])
    if not (folder := os.environ.get("LACRE_TEST_DATA")):
        report.rows.append(["none: LACRE_TEST_DATA is not set", "", ""])
        return report
    quiet = 0
    for name, rows, target, task in tables(Path(folder)):
        seen = audited(rows, np.random.default_rng(0), target, task)
        found = [each for each in audit(seen) if each.code in WATCHED or each.holds]
        held = any(each.holds for each in found)
        if found:
            codes = ", ".join(f"`{code}`" for code in dict.fromkeys(f.code for f in found))
            report.rows.append([name, codes, "yes" if held else "no"])
        quiet += not found
        report.require(not held, f"{name}: held")
    report.rows.append([f"{quiet} others", "none", "no"])
    return report
