"""The plugin's pages in a real browser, inside the frame that Airflow's UI gives them."""

import io
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect
from support.programs import free_port, until
from support.tables import table
from support.up import add_study

pytestmark = pytest.mark.services


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()


@pytest.fixture(scope="module")
def chat():
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.alerts, server.url = [], f"json://127.0.0.1:{server.server_port}/a-secret-token"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def votes(up, chat):
    """The keys of a study, which has rows waiting for their target."""
    keys = {"id": "n", "notify": {"url": chat.url}, "score": {"output": "votes/{version}.csv"}}
    rows = pd.concat([table(1000), table(200, seed=2).assign(y=None)])
    add_study(up.folder, "votes", rows.assign(n=range(1200)), **keys)
    add_study(up.folder, "flat", table().assign(y=1))
    add_study(up.folder, "typo", table(), notify={"url": chat.url})
    add_study(up.folder, "deleted", table())
    add_study(up.folder, "never", metric="<b>acuracy</b>")
    up.wait_for_dag("deleted")
    (up.folder / "deleted.yaml").unlink()
    return keys


@pytest.fixture(scope="module")
def page(up, sign_in, votes):
    return sign_in(up.airflow_url, "admin", up.password)


def framed(page):
    return page.frame_locator("iframe")


def report_tab(up, page, run):
    page.goto(up.page_of(run))
    page.get_by_role("link", name="Report").click()
    return framed(page)


def studies_row(up, page, name):
    page.goto(up.airflow_url)
    page.get_by_role("link", name="Studies").click()
    return framed(page).get_by_role("row", name=re.compile(f"^{name}"))


def trigger_by_form(up, page, dag, fill=lambda form: None):
    up.wait_for_dag(dag)
    before = len(up.runs(dag))
    page.goto(f"{up.airflow_url}/dags/{dag}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    expect(form).to_contain_text("Budget")
    fill(form)
    form.get_by_role("button", name="Trigger").click()
    return until(lambda: up.runs(dag)[before:])[0]


@contextmanager
def no_task_starting(up):
    """On a busy machine, a whole run could end before the browser has opened its page."""

    def allow(slots):
        up.airflow.call("PATCH", "/pools/default_pool", {"slots": slots}, update_mask="slots")

    allow(0)
    try:
        yield
    finally:
        allow(128)


def alerts_about(chat, study):
    return [alert for alert in chat.alerts if alert["title"].startswith(f"{study}:")]


def test_signed_out_a_link_leads_to_the_login_and_then_to_its_page(up, sign_in):
    address = f"{up.airflow_url}/lacre/latest/earlier"
    page = sign_in(address, "admin", up.password)
    expect(page.locator("#verdict")).to_contain_text("promoted")
    assert page.url == address
    page.context.close()


def test_every_part_of_airflow_is_healthy(up):
    health = up.airflow.call("GET", "/monitor/health")
    assert health["triggerer"]["status"] == "healthy"
    assert {part["status"] for part in health.values()} == {"healthy"}


def test_the_report_appears_by_itself_when_the_run_ends_and_a_task_links_to_mlflow(up, page, chat):
    with no_task_starting(up):
        run = trigger_by_form(up, page, "votes")
        tab = report_tab(up, page, run)
        expect(tab.get_by_role("heading")).to_have_text("This run is under way")
    expect(tab.locator("#verdict")).to_contain_text("promoted")
    expect(tab.locator("#banner")).to_have_count(0)

    page.goto(f"{up.page_of(run)}/tasks/train/mapped")
    page.get_by_text("logistic").first.wait_for()
    page.goto(f"{up.page_of(run)}/tasks/register/details")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="MLflow run").click()
    assert opened.value.url.startswith(up.mlflow_url)
    expect(opened.value.get_by_text("validation_log_loss").first).to_be_visible()
    opened.value.close()

    (alert,) = [each for each in alerts_about(chat, "votes") if "promoted" in each["title"]]
    page.goto(alert["message"].split()[-1])
    expect(framed(page).locator("#verdict")).to_contain_text("promoted")
    assert "a-secret-token" not in json.dumps(up.airflow.call("GET", "/dags/votes/details"))


def test_a_score_runs_tab_gives_its_report_and_the_path_of_its_output(up, page):
    (run,) = until(lambda: up.runs("votes_score"))
    tab = report_tab(up, page, run)
    expect(tab.locator("body")).to_contain_text(str(up.folder / "votes/1.csv"))
    assert len(pd.read_csv(up.folder / "votes/1.csv")) == 200


def test_an_unchanged_run_says_so_and_once_cleared_shows_its_own_verdict(up, page, votes, chat):
    run = up.trigger("votes")
    tab = report_tab(up, page, run)
    expect(tab.locator("#banner")).to_contain_text("This run is unchanged")
    expect(tab.locator("#verdict")).to_contain_text("promoted")

    add_study(up.folder, "votes", **votes, models=["lda"], gate={"at_least": {"roc_auc": 0.999}})
    up.call("POST", run, "/clear", {"dry_run": False})
    expect(tab.locator("#verdict")).to_contain_text("rejected")
    expect(tab.locator("#banner")).to_have_count(0)
    assert up.end_of(run) == "failed"
    kinds = [re.search("promoted|rejected|failed", a["title"]) for a in alerts_about(chat, "votes")]
    assert [kind[0] for kind in kinds if kind] == ["promoted", "rejected"]


def test_the_studies_page_gives_the_champions_own_scores_beside_a_rejected_run(up, page):
    rows = pd.read_csv(up.folder / "votes.csv")
    rows.loc[1000:, "y"] = table(200, seed=2)["y"].to_numpy()
    rows.astype({"y": int}).to_csv(up.folder / "votes.csv", index=False)
    assert up.end_of(up.trigger("votes_score")) == "success"
    history = json.loads(up.command("history", "votes.yaml", "--json").stdout)
    champion, rejected = (f"{version['score']:.3f}" for version in history["versions"])

    row = studies_row(up, page, "votes")
    expect(row.locator(".champion")).to_contain_text(re.compile(r"version 1.*made \d+ \w+ ago"))
    expect(row.locator(".final")).to_contain_text(champion)
    expect(row.locator(".live")).to_contain_text("on 200 rows")
    expect(row.locator(".last b")).to_have_text("rejected")
    expect(row.locator(".last .detail")).to_have_text(f"version 2, log_loss {rejected}")
    expect(row.locator(".last .reason")).to_contain_text("0.999")
    expect(row.locator(".scoring b")).to_have_text("scored")

    row.locator(".last").get_by_role("link").click()
    expect(page).to_have_url(re.compile("/dags/votes/runs/.*/plugin/report"))
    expect(framed(page).locator("#verdict")).to_contain_text("rejected")
    studies_row(up, page, "votes").get_by_role("link", name="version 1").click()
    expect(framed(page).locator("#verdict")).to_contain_text("promoted")
    page.get_by_role("link", name="Studies").click()
    framed(page).get_by_role("link", name="votes").click()
    expect(page.get_by_role("button", name="Trigger").first).to_be_visible()
    assert page.url == f"{up.airflow_url}/dags/votes"


def test_an_open_studies_page_follows_scorings_that_are_made_outside_airflow(up, page, votes):
    """The alerts go to a port on which nothing listens."""
    nowhere = {"url": f"json://127.0.0.1:{free_port()}"}
    add_study(up.folder, "votes", **votes | {"notify": nowhere, "score": {"source": "new.csv"}})
    up.airflow.call("PATCH", "/dags/votes_score", {"is_paused": True}, update_mask="is_paused")
    row = studies_row(up, page, "votes")
    expect(row.locator(".scoring")).to_contain_text("Scoring is paused")

    assert up.command("score", "votes.yaml").returncode == 2
    expect(row.locator(".scoring")).to_contain_text(re.compile(r"failed.*new\.csv", re.DOTALL))
    expect(row.get_by_role("rowheader")).to_contain_text("“failed” was not delivered")

    new = table(200, seed=3).drop(columns="y").assign(n=range(2000, 2200))
    new.assign(b=new["b"] + 3).to_csv(up.folder / "new.csv", index=False)
    assert up.command("score", "votes.yaml").returncode == 0
    expect(row.locator(".scoring .reason")).to_have_text("Drift in b.")
    expect(row.locator(".scoring")).not_to_contain_text("failed")

    # As when a sudden fall is hidden in the whole by earlier periods.
    file = up.folder / ".lacre/studies/votes/monitoring.json"
    stored = json.loads(file.read_text())
    stored["versions"][-1]["decayed"], stored["periods"][-1]["decayed"] = False, True
    file.write_text(json.dumps(stored))
    expect(row.locator(".live")).to_contain_text(re.compile("decayed.*latest rows"))
    row.locator(".scoring > a").click()
    expect(framed(page).locator("#scoring")).to_contain_text("Scored 200 rows with version 1")


def test_a_version_in_mlflow_says_that_it_was_promoted_by_hand_and_leads_to_its_report(up, page):
    page.goto(f"{up.mlflow_url}/#/models/moved/versions/1")
    expect(page.get_by_text("The champion since")).to_be_visible()
    link = page.get_by_role("link", name="report.html")
    page.goto(link.evaluate("link => link.href"))
    expect(framed(page).locator("#verdict")).to_contain_text("held")


def test_a_run_that_was_stopped_says_so_and_not_that_a_report_was_pruned(up, page):
    add_study(up.folder, "stopped", table(1000))
    run = up.trigger("stopped")
    until(lambda: up.call("GET", run, "/taskInstances/ingest")["state"] == "success")
    up.call("PATCH", run, body={"state": "failed"})
    tab = report_tab(up, page, run)
    expect(tab.locator("body")).to_contain_text("stopped from outside")
    up.call("PATCH", run, body={"state": "success"})
    expect(tab.get_by_role("heading")).to_have_text("This run has no report")


def test_explore_in_the_form_opens_no_validation_row_and_registers_nothing(up, page):
    def explore(form):
        form.locator("label:has(input[name=element_explore])").click()
        form.locator("[name=element_label]").fill("a first try")

    store = up.folder / ".lacre/studies/votes"
    before = [sorted((store / name).rglob("*")) for name in ("looks", "finished", "moves")]
    run = trigger_by_form(up, page, "votes", explore)
    expect(report_tab(up, page, run).locator("body")).to_contain_text("a first try")
    assert up.end_of(run) == "success"
    states = [up.call("GET", run, f"/taskInstances/{t}")["state"] for t in ("validate", "register")]
    assert states == ["skipped", "skipped"]
    assert [sorted((store / name).rglob("*")) for name in ("looks", "finished", "moves")] == before
    expect(studies_row(up, page, "votes").locator(".last")).to_contain_text("exploration")

    forgotten = up.trigger("votes", label="meant to explore")
    expect(report_tab(up, page, forgotten).locator(".cause")).to_contain_text("Switch Explore on")


def test_a_fault_comes_before_the_traceback_and_says_to_trigger_a_new_run(up, page):
    run = up.trigger("flat")
    tab = report_tab(up, page, run)
    expect(tab.locator(".cause")).to_contain_text("target 'y' has only one value")
    expect(tab.locator("body")).to_contain_text("trigger a new run")
    tab.get_by_role("link", name="Open the log").click()
    expect(page.get_by_text("flat.yaml: target 'y' has only one value").first).to_be_visible()
    task = page.url.rpartition("/")[2]
    log = json.dumps(up.call("GET", run, f"/taskInstances/{task}/logs/1"))
    places = [log.index(words) for words in ("only one value", "trigger a new run", "exc_type")]
    assert places == sorted(places)
    expect(studies_row(up, page, "flat").locator(".last")).to_contain_text("only one value")


def test_a_typo_ends_the_run_with_its_message_and_an_alert(up, page, chat):
    add_study(up.folder, "typo", notify={"url": chat.url}, metrc="roc_auc")
    until(lambda: "metrc" in up.airflow.call("GET", "/dags/typo")["description"])
    run = up.trigger("typo")
    expect(report_tab(up, page, run).locator(".cause")).to_contain_text("Did you mean 'metric'?")
    assert up.end_of(run) == "failed"
    (alert,) = until(lambda: alerts_about(chat, "typo"))
    assert "unknown key 'metrc'" in alert["message"]
    (error,) = up.airflow.call("GET", "/importErrors")["import_errors"]
    assert error["stack_trace"].startswith("These studies cannot be read:\nnever.yaml: ")


def test_the_studies_page_shows_what_is_broken_or_deleted(up, page):
    until(lambda: up.airflow.call("GET", "/dags/deleted")["is_stale"])
    expect(studies_row(up, page, "deleted")).to_contain_text("No longer served")
    expect(framed(page).get_by_role("rowheader", name="typo")).to_contain_text("cannot be read")
    expect(framed(page).locator(".cause")).to_have_text(re.compile("^never.yaml.*<b>acuracy</b>"))


def test_the_studies_page_and_a_report_follow_airflows_choice_of_light_or_dark(up, page):
    def brightness():
        colour = framed(page).locator("body").evaluate("b => getComputedStyle(b).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    expect(studies_row(up, page, "votes")).to_be_visible()
    assert brightness() == 255
    page.evaluate("localStorage.setItem('theme', 'dark')")
    expect(studies_row(up, page, "votes")).to_be_visible()
    assert brightness() < 60
    studies_row(up, page, "votes").get_by_role("link", name="version 1").click()
    expect(framed(page).locator("#verdict")).to_be_visible()
    shown = Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("L")
    assert ImageStat.Stat(shown).median[0] < 60
