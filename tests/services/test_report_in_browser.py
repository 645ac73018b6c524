"""The report at the width of a phone and on paper, for each kind of task and in Portuguese."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support.programs import program
from support.tables import panel, study, table

import lacre

pytestmark = pytest.mark.services
LONG = "share_of_households_with_piped_water_in_the_census_of_"
PARTIES = [
    "自由民主党",
    "立憲民主党",
    "公明党",
    *(f"Partido número {n} da federação" for n in range(7)),
]


def rare_event():
    rows = panel(entities=150, years=16).assign(
        y=lambda rows: (rows["a"] + rows["b"] / 2 > 1.9) * 1
    )
    rows = rows.assign(a=rows["a"] + np.random.default_rng(0).permutation(rows["b"]) / 2)
    rows = rows.rename(columns={"a": f"{LONG}2000", "b": f"{LONG}2010"})
    split = {"by": "time", "column": "year"}
    keys = {"threshold": {"min_recall": 0.7}, "backtest": {"from": 2010}, "slices": ["colour"]}
    return study(split=split, id=["unit", "year"], entity="unit", **keys), rows


def several_classes():
    rows = table(1500)
    return study(), rows.assign(
        y=pd.qcut(rows["a"] + rows["b"] / 2, 10, labels=PARTIES).astype(str)
    )


def regression(language="en"):
    rows = table(600, "regression")
    days = pd.Timestamp("2020-01-13") + pd.to_timedelta(np.arange(600) // 20 * 7, "D")
    rows = rows.assign(
        y=(rows["y"] * 12_345_678.9).round(2), day=days, size=np.resize([2.5, 10, 100], 600)
    )
    keys = {"split": {"by": "time", "column": "day"}, "slices": ["size"], "language": language}
    return study(models=["linear", "decision_tree"], **keys), rows


@pytest.mark.parametrize(
    "case",
    [rare_event, several_classes, regression, lambda: regression("pt")],
    ids=["rare", "classes", "regression", "pt"],
)
def test_nothing_is_out_of_sight_on_a_phone_or_on_paper(home, tmp_path, case):
    result = lacre.run(*case())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        page.goto(Path(result.run_dir, "report.html").as_uri())
        for name, width in (("phone", 375), ("desktop", 1200)):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
            hidden = page.locator("html, .scroll").evaluate_all(
                "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText.slice(0, 80))"
            )
            assert hidden == []
        last_cells = page.locator("tbody tr:first-child td:last-child").all_inner_texts()
        page.pdf(
            path=tmp_path / "report.pdf",
            format="A4",
            margin=dict.fromkeys(["left", "right"], "2cm"),
        )
    printed = subprocess.run(
        [program("pdftotext"), "-raw", tmp_path / "report.pdf", "-"], capture_output=True, text=True
    ).stdout
    numbers = [found[0] for cell in last_cells if (found := re.search(r"\d[\d.,]*\d", cell))]
    assert len(numbers) >= 3
    assert [number for number in numbers if number not in "".join(printed.split())] == []
