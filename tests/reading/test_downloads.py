import base64
import gzip
import http.server
import io
import threading
import time

import pandas as pd
import pytest
from support.reading import read
from support.tables import table

import lacre
from lacre.study.errors import RunError

CSV = b"a,b\n1,2\n3,4\n"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        status, headers, blocks = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in {"Content-Length": sum(map(len, blocks)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for block in blocks:
            self.wfile.write(block)
            time.sleep(self.server.pause)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    servers = []

    def start(*replies, pause=0):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.replies, server.requests, server.pause = list(replies), [], pause
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def workbook():
    content = io.BytesIO()
    pd.read_csv(io.BytesIO(CSV)).to_excel(content, index=False)
    return content.getvalue()


@pytest.mark.parametrize(
    ("path", "headers", "body", "options"),
    [
        ("api/datafile/4711", {}, CSV, {}),
        (
            "api/datafile/4711",
            {"Content-Disposition": "attachment; filename*=UTF-8''elei%C3%A7%C3%B5es.xlsx"},
            None,
            {},
        ),
        ("export?format=xlsx", {}, None, {}),
        ("get.php", {}, None, {"format": "xlsx"}),
        ("eleições 2022.csv", {"Content-Encoding": "gzip"}, gzip.compress(CSV), {}),
        ("t.csv.gz", {"Content-Encoding": "gzip"}, gzip.compress(CSV), {}),
        ("t.csv.gz", {"Content-Encoding": "gzip"}, gzip.compress(gzip.compress(CSV)), {}),
        ("rows", {"Content-Type": "application/json"}, b'[{"a": 1}, {"a": 3}]', {}),
    ],
    ids=range(8),
)
def test_the_format_comes_from_the_study_the_server_or_the_address(
    serve, path, headers, body, options
):
    server = serve((200, headers, [body or workbook()]))
    assert read(f"http://{server.host}/{path}", **options).rows["a"].tolist() == [1, 3]


def test_a_signed_link_is_sent_as_it_is_also_after_a_redirect_and_without_the_login(serve):
    signed = "/t.csv?X-Credential=AK%2F2026%2fs3&sig=a%2Bb%3D%7E&name=a+b:c~,[1]"
    storage = serve((200, {}, [CSV]))
    portal = serve((302, {"Location": f"http://{storage.host}{signed}"}, []))
    assert len(read(f"http://ana:it's a/p@ss@{portal.host}{signed}").rows) == 2
    (first,), (second,) = portal.requests, storage.requests
    assert (first.path, second.path) == (signed, signed)
    assert base64.b64decode(first.headers["Authorization"].split()[1]) == b"ana:it's a/p@ss"
    assert "Authorization" not in second.headers


def test_proxy_settings_are_followed(serve, monkeypatch):
    origin, proxy = serve((200, {}, [CSV])), serve((200, {}, [CSV]))
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    read(url := f"http://{origin.host}/t.csv")
    assert ([each.path for each in proxy.requests], origin.requests) == ([url], [])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    read(url)
    assert len(origin.requests) == 1


def test_a_download_may_outlast_the_timeout_while_it_moves_and_shows_progress(
    serve, monkeypatch, capsys
):
    monkeypatch.setattr("lacre.reading.downloads.SILENT_SECONDS", 1.5)
    monkeypatch.setattr("lacre.reading.downloads.PROGRESS_SECONDS", 0.5)
    server = serve((200, {}, [b"a,b\n", *[b"1,2\n"] * 20]), pause=0.1)
    assert len(read(f"http://{server.host}/t.csv").rows) == 20
    assert "Downloading t.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "error", "expected"),
    [
        ((404, {}, []), lacre.StudyError, "no file is at"),
        ((403, {}, []), lacre.StudyError, "answered 403"),
        ((503, {}, []), RunError, "answered 503"),
        ((200, {"Content-Length": 999}, [CSV]), RunError, "received 12 bytes, expected 999"),
        ((200, {}, [b"\n<!DOCTYPE html><title>Sign in</title>"]), lacre.StudyError, "a web page"),
    ],
)
def test_a_failed_download_says_why_and_only_what_may_pass_is_retried(
    serve, reply, error, expected
):
    with pytest.raises(error, match=expected) as caught:
        read(f"http://t0ken5ecret@{serve(reply).host}/t.csv?key=an0ther5ecret")
    assert "5ecret" not in str(caught.value)


def test_credentials_in_a_url_reach_nothing_that_is_stored_or_said(home, write_study, serve):
    rows = [table().to_csv(index=False).encode()]
    server = serve((200, {}, rows), (401, {}, []))
    url = f"http://ana:hunter2pw it's/5ecret@{server.host}/t.csv?token=tok3n'5ecret"
    assert lacre.run(write_study(source=url, models=["logistic"])).samples["train"].rows == 280
    with pytest.raises(lacre.StudyError) as caught:
        lacre.run(write_study(source=f"http://bare5ecret@{server.host}/t.csv"))
    everything = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    everything += str(caught.value).encode()
    assert server.host.encode() in everything
    assert b"hunter2pw" not in everything
    assert b"5ecret" not in everything


def test_a_signed_link_reaches_no_log(serve, caplog):
    caplog.set_level("DEBUG")
    storage = serve((200, {}, [CSV]))
    portal = serve((302, {"Location": f"http://{storage.host}/t.csv?sig=5ecret"}, []))
    assert len(read(f"http://{portal.host}/t.csv?key=5ecret").rows) == 2
    assert "5ecret" not in caplog.text
