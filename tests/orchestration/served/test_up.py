import json
import re
import signal
import socket
from datetime import UTC, datetime
from urllib.parse import quote, unquote

import httpx
import pandas as pd
import psutil
import pytest
from support.manual import blocks
from support.programs import lacre, until
from support.tables import table
from support.up import add_study

pytestmark = pytest.mark.services


def test_every_port_is_on_loopback(up):
    family = psutil.Process(up.process.pid).children(recursive=True)
    pids = {process.pid for process in family}
    open_ports = [
        c.laddr for c in psutil.net_connections() if c.status == "LISTEN" and c.pid in pids
    ]
    assert {f"http://{ip}:{port}" for ip, port in open_ports} == {up.airflow_url, up.mlflow_url}


def test_a_run_made_before_it_started_is_there_and_needs_a_login(up):
    (run,) = up.runs("earlier")
    report = f"/lacre/report/earlier/{quote(run['dag_run_id'])}"
    assert 'id="verdict"' in up.airflow.web.get(report).text
    for route in (report, "/lacre/latest/earlier", "/lacre/champion/earlier", "/lacre/studies"):
        assert httpx.get(up.airflow_url + route).status_code == 401
    for route in ("/lacre/report/earlier/..%2F..%2Fmlflow.db", "/lacre/latest/unknown"):
        assert up.airflow.web.get(route).status_code == 404
    found = httpx.get(
        f"{up.mlflow_url}/api/2.0/mlflow/experiments/get-by-name?experiment_name=earlier"
    )
    assert found.status_code == 200


def test_its_links_follow_the_ports_and_its_schedules_wait_for_their_next_slot(up):
    (run,) = up.runs("earlier")
    link = up.call("GET", run, "/taskInstances/register/links")["extra_links"]["MLflow run"]
    assert link.startswith(f"{up.mlflow_url}/#/")
    query = {"run_id": re.search(r"runs/(\w+)", link)[1]}
    found = httpx.get(f"{up.mlflow_url}/api/2.0/mlflow/runs/get", params=query).json()
    tags = {tag["key"]: tag["value"] for tag in found["run"]["data"]["tags"]}
    assert unquote(tags["airflow_run"]) == unquote(up.page_of(run))
    assert tags["airflow_run"] in tags["mlflow.note.content"]

    new_year = f"{datetime.now(UTC).year + 1}-01-01"
    for dag in ("earlier", "earlier_score"):
        up.wait_for_dag(dag)
        due = until(lambda dag=dag: up.airflow.call("GET", f"/dags/{dag}")["next_dagrun_run_after"])
        assert due.startswith(new_year)
    assert up.runs("earlier_score") == []


def test_a_champion_that_moved_while_it_was_stopped_is_scored_once(up):
    until(lambda: up.runs("moved_score", state="success"))
    assert len(pd.read_csv(up.folder / "moved/1.csv")) == 5
    assert len(up.runs("moved_score")) == 1


def test_a_copy_with_the_same_name_is_not_run_in_the_originals_place(up, tmp_path):
    for copy in (up.folder / "a_copy.yaml", tmp_path / "elsewhere.yaml"):
        copy.write_text("{name: earlier, data: {source: other.csv}, target: a}")
        done = up.command("run", copy)
        copy.unlink()
        assert (done.returncode, "earlier.yaml" in done.stderr) == (2, True), done.stderr
    assert len(up.runs("earlier")) == 1


def test_lacre_run_goes_through_the_scheduler_also_from_another_folder(up, tmp_path):
    add_study(tmp_path, "outsider", table(1000))
    done = up.command("run", tmp_path / "outsider.yaml", "--json")
    assert json.loads(done.stdout)["verdict"]["outcome"] == "promoted"
    assert [run["triggered_by"] for run in up.runs("outsider")] == ["rest_api"]
    # The fixture's Airflow gives five tasks a page.
    steps = [line.partition("s  ")[2] for line in done.stderr.splitlines()]
    assert {"ingest", "train baseline", "train logistic", "validate", "register"} <= set(steps)
    add_study(tmp_path, "outsider", table().assign(y=1))
    assert up.command("run", tmp_path / "outsider.yaml").returncode == 2


def test_a_new_study_fires_by_itself_skips_unchanged_data_and_learns_appended_rows(up):
    waiting = table(5, seed=2).assign(y=None)
    keys = {"schedule": "* * * * *", "score": {"output": "scores/{version}.csv"}}
    add_study(up.folder, "weekly", pd.concat([table(1000), waiting]), **keys)

    def rows_learned():
        results = (up.folder / ".lacre/studies/weekly/runs").glob("*/result.json")
        samples = (json.loads(path.read_text())["samples"].values() for path in results)
        return sorted(sum(each["rows"] for each in sizes) for sizes in samples)

    until(lambda: len(up.runs("weekly", state="success")) >= 2, 240)
    assert rows_learned() == [1000]
    table(100, seed=1).to_csv(up.folder / "weekly.csv", mode="a", header=False, index=False)
    until(lambda: rows_learned() == [1000, 1100])
    assert {run["run_type"] for run in up.runs("weekly")} == {"scheduled"}
    until((up.folder / "scores/2.csv").exists)
    (up.folder / "scores/1.csv").unlink()
    assert up.command("rollback", "weekly.yaml").returncode == 0
    until((up.folder / "scores/1.csv").exists)


def test_the_home_that_it_was_copied_from_is_untouched(up, original):
    assert up.end_of(up.trigger("earlier", force=True)) == "success"
    assert (
        up.command(
            *["predict", "earlier.yaml", "earlier.csv", "--version", "1", "-o", "out.csv"]
        ).returncode
        == 0
    )
    assert list((up.folder / ".lacre/airflow/logs").glob("dag_id=earlier/*/task_id=register"))
    assert original.files() == original.before


def test_lacres_commands_on_the_page_on_operations(up):
    commands = re.findall(r"\blacre (.*)", "".join(blocks("docs/guide/operations.md", "sh")))
    assert [command.split()[0] for command in commands] == ["history", "prune"]
    for command in commands:
        done = up.command(*re.sub(r"\S*coups", "earlier", command).split())
        assert done.returncode == 0, done.stderr


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = lacre("up", tmp_path, "--airflow-port", port)
    assert done.returncode == 2
    assert f"port {port} is taken" in done.stderr


def test_sigterm_leaves_no_process_behind(up):
    family = psutil.Process(up.process.pid).children(recursive=True)
    up.process.send_signal(signal.SIGTERM)
    assert up.process.wait(60) == 0
    assert len(family) >= 4
    assert [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
