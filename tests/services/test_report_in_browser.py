"""The report at the width of a phone and on paper, for each kind of task and in Portuguese."""

import base64
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support.layout import MEDIA, broken_numbers, out_of_sight, show_on, stray_text
from support.programs import program
from support.tables import panel, study, table
from support.texts import comments

import lacre

pytestmark = pytest.mark.services
LONG = "share_of_households_with_piped_water_in_the_census_of_"
PARTIES = [
    "中国国民党革命委员会北京市朝阳区基层工作委员会第二支部",
    "中国国民党革命委员会北京市朝阳区基层工作委员会第三支部",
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
    rows["y"] = pd.qcut(rows["a"] + rows["b"] / 2, 10, labels=PARTIES).astype(str)
    rows["colour"] = rows["colour"].map(dict(zip(["red", "green", "blue"], PARTIES, strict=False)))
    return study(), rows.rename(
        columns={"a": "住户中拥有自来水的比例按第七次全国人口普查数据计算并经季节调整"}
    )


def texts_of_many_classes():
    rows = comments(400, "regression")
    topics = [f"balance_not_updated_after_cheque_or_cash_deposit_{n}" for n in range(14)]
    return study(), rows.assign(
        comment=rows["comment"] * 5, y=pd.qcut(rows["y"], 14, topics).astype(str)
    )


def regression(language="en"):
    rows = table(600, "regression")
    days = pd.Timestamp("2020-01-13") + pd.to_timedelta(np.arange(600) // 20 * 7, "D")
    rows = rows.assign(
        y=(rows["y"] * 12_345_678.9).round(2), day=days, size=np.resize([2.5, 10, 100], 600)
    )
    keys = {"split": {"by": "time", "column": "day"}, "slices": ["size"], "language": language}
    keys |= {"target_transform": "log"} if language == "pt" else {"effects": "y ~ a + size"}
    return study(models=["linear", "decision_tree"], **keys), rows


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )


@pytest.mark.parametrize(
    "case",
    [rare_event, several_classes, texts_of_many_classes, regression, lambda: regression("pt")],
    ids=["rare", "classes", "texts", "regression", "pt"],
)
def test_nothing_is_cut_broken_or_out_of_sight(home, tmp_path, browser, case):
    page = browser.new_page()
    page.goto(Path(lacre.run(*case()).run_dir, "report.html").as_uri())
    for medium in MEDIA:
        show_on(page, medium)
        assert (out_of_sight(page), broken_numbers(page)) == ([], []), medium
        corners = page.locator(".diagonal").evaluate_all(
            "all => all.map(cell => cell.getBoundingClientRect()).map(box => [box.left, box.top])"
        )
        assert (np.diff(np.reshape(corners, (-1, 2)), axis=0) > 0).all(), medium

    last_cells = page.locator("tbody tr:first-child td:last-child").all_inner_texts()
    margin = dict.fromkeys(["left", "right"], "2cm")
    page.pdf(path=tmp_path / "report.pdf", format="A4", margin=margin)
    printed = subprocess.run(
        [program("pdftotext"), "-raw", tmp_path / "report.pdf", "-"], capture_output=True, text=True
    ).stdout
    numbers = [found[0] for cell in last_cells if (found := re.search(r"\d[\d.,]*\d", cell))]
    assert len(numbers) >= 3
    assert [number for number in numbers if number not in printed] == []
    assert stray_text(page) == []


def test_the_checks_see_the_faults_that_they_look_for(browser):
    page, wide = browser.new_page(), "<text x='30' y='20'>a label that is far too long</text>"
    picture = f"<svg width='100' height='50'>{wide}<text x='32' y='22'>over</text></svg>"
    page.set_content(
        "<p style='width: 3ch; overflow-wrap: anywhere'>in 2005</p>"
        "<div class='scroll' style='width: 1ch; overflow: auto'>hidden</div>"
        f"<img alt='plot' src='data:,{base64.b64encode(picture.encode()).decode()}'>"
    )
    assert (broken_numbers(page), out_of_sight(page)) == (["2005"], ["hidden"])
    assert stray_text(page) == [
        "plot: a label that is far too long leaves the figure",
        "plot: over is printed over a label that is far too long",
    ]
