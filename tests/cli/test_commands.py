import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import lacre
from support.tables import panel, table


def test_help_imports_nothing_heavy():
    code = "import sys, lacre.cli.main; print({'pandas', 'numpy', 'airflow', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_init_points_out_id_time_group_and_leaks_and_check_writes_nothing(tmp_path):
    rows = panel().eval("after = y * 2").rename(columns={"b": "b: #1"})
    rows.to_csv("coups.csv", index=False)
    assert lacre("init", "coups.csv", "--target", "y", fresh=True).returncode == 0
    text = Path("coups.yaml").read_text()
    for line in (
        "id: [unit, year]",
        "by: time, column: year",
        "by: group, column: unit",
        "# - after  # left out as a leak",
    ):
        assert line in text
    checked = json.loads(lacre("check", "coups.yaml", "--json").stdout)
    assert (checked["rows"], checked["features"]) == (480, ["a", "b: #1", "colour"])
    assert checked["columns"]["colour"] == "category"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["coups.csv", "coups.yaml"]
    again = lacre("init", "coups.csv", "--target", "y")
    assert (again.returncode, Path("coups.yaml").read_text()) == (2, text)


@pytest.mark.parametrize("name", ["penguins", "penguin_mass"])
@pytest.mark.slow
def test_the_examples_run(home, name):
    lacre("init", "--example", name)
    done = lacre("run", f"{name}.yaml", "--direct")
    assert done.returncode == 0
    for words in (
        "Leaderboard on test (selection)",
        "on validation (final)",
        "Verdict: promoted",
        "report.html",
    ):
        assert words in done.stdout


@pytest.mark.slow
def test_a_rejected_model_exits_3_and_so_does_the_unchanged_run_after_it(home, write_study):
    path = write_study(table(2000), models=["logistic"], gate={"at_least": {"roc_auc": 0.999}})
    runs = [lacre("run", path, "--direct", "--json", fresh=fresh) for fresh in (True, False)]
    assert [(run.returncode, json.loads(run.stdout)["unchanged"]) for run in runs] == [
        (3, False),
        (3, True),
    ]


def test_a_fault_exits_2_with_one_line():
    done = lacre("run", "absent.yaml", fresh=True)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


@pytest.mark.slow
def test_another_package_adds_a_learner_and_a_metric(home, write_study, tmp_path, monkeypatch):
    package = shutil.copytree(Path(__file__).parent / "extension", tmp_path / "package")
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable]
    subprocess.run([*install, "--target", tmp_path / "site", package], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    path = write_study(table(1000), models=["bagging"], metric="f2")
    result = json.loads(lacre("run", path, "--direct", "--json", fresh=True).stdout)
    cells, f2 = result["validation"]["confusion"], result["validation"]["metrics"]["f2"]
    assert result["winner"] == "bagging"
    assert f2["value"] == pytest.approx(
        5 * cells["tp"] / (5 * cells["tp"] + 4 * cells["fn"] + cells["fp"])
    )
    assert f2["low"] < f2["value"] < f2["high"]
    assert result["threshold"] < 0.5
