import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ruamel.yaml import YAML
from sqlalchemy import URL
from support.tables import study, table

import lacre
from lacre.actions.alerts import addresses_of, alert_failure
from lacre.records import settings
from lacre.records.study_store import LostAlert, StudyStore, load_if_any
from lacre.study.sections.score import hide_address

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def chat():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.messages.append({**message, "path": self.path})
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.messages, server.status = [], 200
    server.url = f"json://127.0.0.1:{server.server_port}/{TOKEN}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def lost_alert(plan):
    found = load_if_any(StudyStore(plan.name).lost_alert, LostAlert)
    return found and found.why


def test_each_event_is_told_once_and_the_address_is_stored_nowhere(home, write_study, chat):
    def titles():
        return [chat.messages.pop(0)["title"] for _ in list(chat.messages)]

    rows = table(1400).assign(who=range(1400))
    keys = {"id": "who", "models": ["logistic"], "score": {"source": "new.csv"}}
    keys["notify"] = {"url": chat.url}
    path = write_study(rows[:1000], **keys)
    result = lacre.run(path)
    assert result.mlflow_run_id in chat.messages[0]["message"]
    lacre.run(path)
    assert titles() == ["study: a new champion was promoted"]

    with pytest.raises(lacre.StudyError):
        lacre.score(path)
    assert "new.csv" in chat.messages[0]["message"]
    assert titles() == ["study: a run failed"]

    new, drift = rows[1000:].drop(columns="y"), ["study: the scored rows show drift"]
    for shift, expected in ((3, drift), (3, []), (0, []), (3, drift)):
        new.assign(b=new["b"] + shift).to_csv("new.csv", index=False)
        lacre.score(path)
        assert titles() == expected

    write_study(rows.assign(y=rows["y"].where(rows.index < 1000, 1 - rows["y"])), **keys)
    lacre.score(path)
    lacre.monitor(path)
    assert titles() == ["study: the live score has decayed"]

    lacre.run(write_study(rows[:1000], gate={"at_least": {"roc_auc": 0.999}}, **keys))
    assert titles() == ["study: the new model was rejected"]
    stored = [file for file in home.rglob("*") if file.is_file()]
    assert "study.yaml" in {file.name for file in stored}
    assert [file for file in stored if TOKEN.encode() in file.read_bytes()] == []


def test_a_refused_alert_raises_nothing_shows_no_address_and_is_sent_by_a_retry(home, chat, caplog):
    plan = study(notify={"url": chat.url}, language="pt")
    lost = []
    for chat.status in (500, 200, 200):
        alert_failure(plan, "run", ValueError("no disk"), None)
        lost.append(lost_alert(plan))
    assert lost == ["the service could not be reached, or refused it.", None, None]
    assert [each["title"] for each in chat.messages] == ["study: uma execução falhou"]
    assert "was not sent" in caplog.text
    assert TOKEN not in caplog.text + repr(plan) + plan.text


def test_only_the_listed_events_are_told_through_any_form_of_connection(home, chat):
    forms = [
        URL.create("json", host="127.0.0.1", port=chat.server_port, database=TOKEN),
        URL.create("generic", password=chat.url),
        URL.create("generic", host=chat.url),
        URL.create("apprise", query={"config": str({"path": chat.url})}),
    ]
    for when in ("drift", "failed"):
        plan = study(notify={"connection": "chat", "when": when})
        for number, form in enumerate(forms):
            alert_failure(plan, f"{when} {number}", when, lambda _, form=form: form)
    told = [(each["path"], each["message"].split()[0]) for each in chat.messages]
    assert told == [(f"/{TOKEN}", "failed")] * len(forms)


@pytest.mark.parametrize("prefix", ["", "generic://"])
@pytest.mark.parametrize("url", ["ntfy://MyTeamTopic", "tgram://123456789:AbC_dEf/-100"])
def test_a_connection_that_is_itself_the_url_reaches_apprise_as_written(monkeypatch, prefix, url):
    monkeypatch.setenv("AIRFLOW_CONN_CHAT", prefix + url)
    assert addresses_of(study(notify={"connection": "chat"}).notify, None) == [url]


def test_a_stored_connection_whose_topic_may_have_lost_its_capitals_is_refused():
    notify = study(notify={"connection": "chat"}).notify
    assert addresses_of(notify, lambda _: URL.create("ntfy", host="MyTopic")) == ["ntfy://MyTopic"]
    with pytest.raises(lacre.StudyError, match="whole URL as its password"):
        addresses_of(notify, lambda _: URL.create("ntfy", host="mytopic"))


def test_an_alert_links_to_the_port_on_which_lacre_up_serves_mlflow(home, chat):
    settings.save_ports(airflow=8123, mlflow=5123)
    alert_failure(study(notify={"url": chat.url}), "run", "no disk", None)
    assert chat.messages[0]["message"].split()[-1].startswith("http://127.0.0.1:5123/#/experiments")


@pytest.mark.parametrize(
    "notify",
    [
        "notify: {url: 'tgram://SECRET/1'}",
        "notify:\n  # url: tgram://SECRET/0\n  url: tgram://SECRET/1 # ours\n  when: failed",
        "notify:\r\n  url: >-\r\n    tgram://SECRET/1\r\n    slack://SECRET/2",
        'effects: &chat "tgram:\\/\\/SECRET/1"\n"notify": {<<: {url: *chat}}',
    ],
)
def test_the_address_leaves_a_studys_text_however_it_is_written(notify):
    hidden = hide_address(f"target: eleição\n{notify}\ndata: {{source: 'https://a.example/b'}}\n")
    keys = YAML(typ="safe", pure=True).load(hidden)
    assert "SECRET" not in hidden
    assert (keys["notify"]["url"], keys["data"]["source"]) == ("***", "https://a.example/b")
