import json
import os
import re
import signal
import socket
from urllib.parse import quote

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from support.programs import lacre, program, until
from support.tables import table
from support.up import lacre_up

pytestmark = pytest.mark.services
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def add_study(folder, name, rows, **keys):
    rows.to_csv(folder / f"{name}.csv", index=False)
    keys = {"data": {"source": f"{name}.csv"}, "target": "y", "models": ["logistic"], **keys}
    (folder / f"{name}.yaml").write_text(json.dumps(keys))


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    environment = {"LACRE_HOME": str(folder / ".lacre"), "LACRE_RETRY_SECONDS": "1"}
    add_study(folder, "earlier", table(1000))
    assert lacre("run", "earlier.yaml", cwd=folder, env=os.environ | environment).returncode == 0
    add_study(folder, "votes", table(1000), models=["logistic", "lightgbm"])
    with lacre_up(folder, environment) as started:
        yield started


def command(up, *arguments):
    return lacre(*arguments, cwd=up.folder, env=up.environment)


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
    assert "Verdict: promoted" in up.airflow.web.get(report).text
    for route in (report, "/lacre/latest/earlier", "/lacre/studies"):
        assert httpx.get(up.airflow_url + route).status_code == 401
    for route in ("/lacre/report/earlier/..%2F..%2Fmlflow.db", "/lacre/latest/unknown"):
        assert up.airflow.web.get(route).status_code == 404
    found = httpx.get(
        f"{up.mlflow_url}/api/2.0/mlflow/experiments/get-by-name?experiment_name=earlier"
    )
    assert found.status_code == 200


def test_in_a_browser_from_login_to_the_report_and_on_to_mlflow(up):
    up.wait_for_dag("votes")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        page = browser.new_context(
            viewport={"width": 1400, "height": 900}, locale="en-US"
        ).new_page()
        page.set_default_timeout(120_000)
        page.goto(up.airflow_url)
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(up.password)
        page.locator("button[type=submit]").click()
        page.get_by_role("link", name="Studies").click()
        expect(
            page.frame_locator("iframe").get_by_role("row", name=re.compile("earlier"))
        ).to_contain_text("version 1")

        page.goto(f"{up.airflow_url}/dags/votes")
        page.get_by_role("button", name="Trigger").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("Budget")
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
        (run,) = until(lambda: up.runs("votes", state="success"))
        address = f"{up.airflow_url}/dags/votes/runs/{quote(run['dag_run_id'])}"
        page.goto(address)
        expect(page.get_by_text("Success").first).to_be_visible()
        page.get_by_role("link", name="Report").click()
        expect(page.frame_locator("iframe").locator("#verdict")).to_contain_text("promoted")

        page.goto(f"{address}/tasks/train/mapped")
        page.get_by_role("link", name="lightgbm").or_(
            page.get_by_role("cell", name="lightgbm")
        ).first.wait_for()
        page.goto(f"{address}/tasks/register/details")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="MLflow run").click()
        assert opened.value.url.startswith(up.mlflow_url)
        expect(opened.value.get_by_text("validation_log_loss").first).to_be_visible()


def test_lacre_run_goes_through_the_scheduler_also_from_another_folder(up, tmp_path):
    add_study(tmp_path, "outsider", table(1000))
    done = command(up, "run", tmp_path / "outsider.yaml", "--json")
    assert json.loads(done.stdout)["verdict"]["outcome"] == "promoted"
    assert [run["triggered_by"] for run in up.runs("outsider")] == ["rest_api"]
    add_study(tmp_path, "outsider", table().assign(y=1))
    assert command(up, "run", tmp_path / "outsider.yaml").returncode == 2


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
    assert command(up, "rollback", "weekly.yaml").returncode == 0
    until((up.folder / "scores/1.csv").exists)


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
