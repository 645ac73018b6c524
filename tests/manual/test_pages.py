"""The examples of the manual's general pages do what the pages say, and its links lead somewhere."""

import re
import runpy
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from support.manual import blocks, follow
from support.programs import ROOT
from support.tables import codes, panel, study, table
from typer.main import get_command

import lacre
from lacre.audit import catalogue as findings
from lacre.cli.main import app
from lacre.judging.metrics import METRICS
from lacre.learners import catalogue as learners
from lacre.samples import splits
from lacre.study.sections import split

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_leads_to_a_page_and_a_heading_that_exist():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text())
        for goal in [page.parent / path if path else page]
        if not goal.exists() or (anchor and anchor not in anchors(goal))
    ]
    assert broken == []
    index = ROOT / "docs/README.md"
    listed = {index.parent / path for path in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(PAGES[1:]) - listed == {index}


def test_every_key_of_a_study_is_on_its_page():
    page = (ROOT / "docs/reference/study.md").read_text()
    assert [key for key in lacre.Study.model_fields if f"`{key}" not in page] == []


def test_every_command_metric_and_field_of_the_result_is_on_its_page():
    commands, metrics = (
        (ROOT / f"docs/reference/{n}.md").read_text() for n in ("commands", "metrics")
    )
    assert [name for name in get_command(app).commands if f"`lacre {name}" not in commands] == []
    assert [key for key in lacre.Result.model_fields if f"`{key}`" not in commands] == []
    assert [name for name in METRICS.built_in if f"`{name}`" not in metrics] == []


def test_every_finding_is_on_its_page_and_no_other_is():
    page = (ROOT / "docs/reference/findings.md").read_text()
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)))
    assert sorted(listed) == sorted({check.code for check in findings.checks()})


@pytest.mark.slow
def test_the_readme_goes_from_raw_events_to_a_ranked_list(home):
    follow("README.md", skip=["make ", "pip "], fresh=True)
    (shown,), yaml = blocks("README.md", "yaml"), YAML(typ="safe")
    assert yaml.load(shown) == yaml.load(Path("shop.yaml"))
    ranked = pd.read_csv("ranked.csv")
    assert sorted(ranked["rank"]) == list(range(1, 1001))
    last = pd.read_csv("data/simulated_purchases.csv").groupby("customer")["date"].max()
    assert (last[ranked["customer"][ranked["selected"]]] > "2024-10").sum() == 100


@pytest.mark.slow
def test_the_start_in_portuguese(home):
    follow("docs/guide/comecar.md")
    assert len(pd.read_excel("previsao.xlsx")) == 944


@pytest.mark.slow
@pytest.mark.parametrize("page", ["reference/study", "guide/targets"])
def test_the_studies_on_real_files(home, real, page):
    for file in (real / "domain").iterdir():
        Path(file.name).symlink_to(file)
    follow(f"docs/{page}.md")
    (path,) = Path().glob("*.yaml")
    assert lacre.check(path).rows > 10_000


def test_the_page_on_development_lists_the_layers_that_the_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    table = (ROOT / "docs/development.md").read_text().partition("| Its job |")[2].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines()[2:]]
    assert [" | ".join(names) for names in rows] == contracts["contracts"][0]["layers"]


def test_the_python_example(home):
    Path("example.py").write_text(blocks("docs/reference/commands.md", "python")[0])
    frame = pd.read_csv(ROOT / "src/lacre/examples/data/anes96.csv")
    found = runpy.run_path("example.py", {"frame": frame})
    assert found["auc"] > 0.9
    assert len(found["predictions"]) == 5


def test_the_learner_the_finding_and_the_split_that_the_page_on_development_adds(home, monkeypatch):
    from lacre.audit.subjects import Audited
    from lacre.study.language import N_, _

    learner, finding, kind = (
        next(each for each in blocks("docs/development.md", "python") if word in each)
        for word in ("adaboost", "mostly_blank", "OrderSplit")
    )
    monkeypatch.setitem(learners.LEARNERS.built_in, "adaboost", eval(learner, vars(learners)))
    monkeypatch.setattr(findings, "_CHECKS", findings.checks())
    exec(
        finding,
        {
            **vars(findings),
            "Audited": Audited,
            "Iterator": list,
            "N_": N_,
            "_": _,
            "__name__": "added",
        },
    )
    exec(kind, added := dict(vars(splits)))
    monkeypatch.setattr(splits, "_KINDS", [*splits._KINDS, added["OrderSplit"]])
    monkeypatch.setitem(split._COLUMN_ROLES, "order", None)

    rows = table().assign(rare=np.where(np.arange(400) % 40, np.nan, np.arange(400)))
    assert "mostly_blank" in codes(lacre.explore(study(models=["adaboost"]), rows))
    ordered = study(name="ordered").model_copy(
        update={"split": split.Split.model_construct(by="order")}
    )
    sizes = lacre.check(ordered, rows).samples
    assert [size.events for size in sizes.values()] == [
        part.sum() for part in np.split(rows["y"].to_numpy(), [280, 360])
    ]


def test_the_step_that_the_page_on_development_adds(home, monkeypatch):
    from lacre.table import steps

    monkeypatch.setattr(steps, "KINDS", steps.step_kinds())
    exec(next(each for each in blocks("docs/development.md", "python") if "Elapsed" in each), {})
    rows = panel(task="regression").assign(y=lambda rows: rows["year"] - 2001.0)
    plan = study(split={"by": "time", "column": "year"}, features={"include": "a"}, models="linear")
    assert lacre.run(plan, rows).features == ["a", "elapsed"]
    new = pd.DataFrame({"year": [2020], "a": [0]})
    assert lacre.predict(plan, new, version=1)["prediction"][0] == pytest.approx(19)
