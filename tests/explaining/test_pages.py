"""The manual's pages on papers and on explaining, run as they are written."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from support.manual import blocks, follow
from support.programs import ROOT
from support.tables import panel

import lacre

pytestmark = pytest.mark.slow


def test_the_page_on_papers_gives_the_table_that_it_shows(home, real, tmp_path):
    shutil.copy(real / "textbook/mtcars.csv", tmp_path)
    shutil.copy(real / "domain/538_police_killings.csv", "police_killings.csv")
    follow("docs/guide/papers.md")
    table = Path("paper/effects.tex").read_text().replace("$-$", "-")
    shown = re.findall(
        r"^\| (\S+) \| (-?[\d.]+) \|$", (ROOT / "docs/guide/papers.md").read_text(), re.M
    )
    assert len(shown) == 3 and all(f"{term} & {value} &" in table for term, value in shown)


def test_the_keys_and_commands_of_the_page_on_explaining_work_together(home, write_study):
    rows = panel(200, 6).rename(columns={"unit": "name", "colour": "party"})
    rows["state"] = np.where(np.arange(len(rows)) < 600, "SP", "RJ")
    keys = {
        "id": ["name", "year"],
        "models": ["logistic"],
        "split": {"by": "time", "column": "year"},
        "ranking": {"top": 70, "per": ["state", "year"]},
    }
    for text in blocks("docs/guide/explaining.md", "yaml"):
        keys |= YAML(typ="safe").load(text)
    assert lacre.run(write_study(rows, "deputies", **keys)).verdict.outcome == "promoted"
    rows[rows.year == 2006].drop(columns="y").assign(year=2026).to_csv("candidates_2026.csv")
    follow("docs/guide/explaining.md")
    explained = pd.read_csv("reasons.csv")
    assert (explained["selected"].sum(), explained["reason_1"].mode()[0]) == (140, "a")
