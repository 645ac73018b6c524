"""The studies, commands and Python that a released manual showed still work."""

import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer
from support.programs import ROOT

from lacre.actions.studies import opened
from lacre.cli.main import app

MANUAL = Path(__file__).parent / "manual"
STUDIES = (MANUAL / "studies.yaml").read_text("utf-8").split("---\n")


@pytest.mark.parametrize("text", STUDIES, ids=range(len(STUDIES)))
def test_a_study_is_still_accepted(text):
    Path("study.yaml").write_text(text, "utf-8")
    with opened("study.yaml") as study:
        assert study.target in text


@pytest.mark.parametrize("line", (MANUAL / "commands.txt").read_text("utf-8").splitlines())
def test_a_command_line_is_still_understood(line):
    _program, name, *arguments = shlex.split(line)
    command = typer.main.get_command(app).commands[name]
    assert command.make_context(name, arguments).args == []


@pytest.mark.slow
def test_the_python_program_still_runs(home):
    frame = pd.read_csv(ROOT / "src/lacre/examples/data/anes96.csv")
    found = runpy.run_path(str(MANUAL / "program.py"), {"frame": frame})
    assert found["checked"].rows == 944
    assert found["auc"] > 0.9
    assert {"age", "prediction", "reason_3"} < set(found["predictions"])
    assert sorted(each.kind for each in found["compared"]) == ["exploration", "run", "run"]
    assert {path.suffix for path in found["paths"]} == {".csv", ".tex", ".pdf"}
