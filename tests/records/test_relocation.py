"""A home that is moved, copied, replaced or made read-only."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.programs import BIN
from support.programs import lacre as command
from support.tables import study, table

import lacre
from lacre.records.registry import Registry
from lacre.study.errors import RunError

ROWS = table(600)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_copy_leaves_the_original_alone_and_a_move_loses_nothing(home, tmp_path, monkeypatch):
    first = lacre.run(study(), ROWS)
    expected, before = lacre.predict(study(), ROWS), contents(home)

    copy = shutil.copytree(home, tmp_path / "cópia 100%")
    monkeypatch.setenv("LACRE_HOME", str(copy))
    again = lacre.run(study(), ROWS)
    assert (again.unchanged, again.run_dir) == (True, first.run_dir.replace(str(home), str(copy)))
    assert lacre.run(study(), ROWS, force=True).validation.looks == 2
    assert contents(home) == before

    shutil.rmtree(home)
    moved = copy.rename(tmp_path / "moved")
    monkeypatch.setenv("LACRE_HOME", str(moved))
    assert lacre.predict(study(), ROWS).equals(expected)
    assert lacre.promote(study(), 2).version == 2
    assert str(copy) not in "".join(dump(moved / "mlflow.db"))


def dump(database):
    with closing(sqlite3.connect(database)) as link:
        return list(link.iterdump())


def test_a_store_that_two_projects_share_follows_a_move_but_not_a_copy(home, tmp_path, monkeypatch):
    shared = shutil.move(home / "mlflow.db", tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shared}")
    lacre.run(study(), ROWS)
    monkeypatch.setenv("LACRE_HOME", str(copy := shutil.copytree(home, tmp_path / "copy")))
    assert Path(Registry("study").find(1).source).is_relative_to(home)
    shutil.rmtree(home)
    assert Path(Registry("study").find(1).source).is_relative_to(copy)


def test_a_backup_restored_over_the_home_is_seen_by_the_same_process(home, tmp_path):
    backup = shutil.copytree(home, tmp_path / "backup")
    Registry("study").client.create_registered_model("study")
    shutil.rmtree(home)
    shutil.copytree(backup, home)
    assert Registry("study").created() is None


def test_a_home_that_cannot_be_made_gets_one_message(tmp_path, write_study, monkeypatch):
    path = write_study(ROWS, models="logistic")
    monkeypatch.setenv("LACRE_HOME", f"{path}/home")
    with pytest.raises(RunError, match="home"):
        lacre.run(path)
    done = command("run", path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Set LACRE_HOME" in done.stderr


@pytest.mark.slow
def test_a_read_only_copy_can_be_read_and_refuses_a_run(home, tmp_path, write_study, monkeypatch):
    path = write_study(ROWS, models="logistic")
    lacre.run(path)
    archive = home.rename(tmp_path / "archive")
    monkeypatch.setenv("LACRE_HOME", str(archive))
    for each in (archive, *archive.rglob("*")):
        each.chmod(0o555)
    # Root writes anywhere, unless it gives up that right.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def attempt(*arguments):
        return subprocess.run([*plain, BIN / "lacre", *arguments], capture_output=True, text=True)

    assert attempt("predict", path, "study.csv", "-o", "out.csv").returncode == 0
    assert len(pd.read_csv("out.csv")) == len(ROWS)
    refused = attempt("run", path)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "is read-only" in refused.stderr
