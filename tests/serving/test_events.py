"""A study of raw events, from its run to its scorings, its live score and its endpoint."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import httpx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import lacre

pytestmark = pytest.mark.slow

STUDY = {
    "entity": "customer",
    "data": {"source": "customers.csv"},
    "events": {"purchases": {"source": "shop.duckdb", "time": "day"}},
    "snapshots": {"every": "month"},
    "target": "again",
    "outcome": {"any": "purchases", "within": "30 days"},
    "features": {"auto": False, "history": {"recent": {"count": "purchases", "over": "90 days"}}},
    "models": "logistic",
    "score": {"output": "scores.csv"},
}


def all_purchases():
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(150), rng.geometric(1 / 20, 150))
    day = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 730, len(customer)), "D")
    return pd.DataFrame({"customer": customer, "day": day})


def publish(events, until):
    with duckdb.connect("shop.duckdb") as shop:
        shop.register("known", events[events["day"] <= until])
        shop.execute("create or replace table purchases as select * from known")


def served(path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", "lacre", "serve", str(path), "--port", str(port)]
    )
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
    while server.poll() is None:
        try:
            client.get("/")
            break
        except httpx.ConnectError:
            time.sleep(0.3)
    return server, client


def test_raw_events_are_scored_as_of_now_served_by_id_and_judged_when_the_windows_close(home):
    events, path = all_purchases(), Path("shop.yaml")
    pd.DataFrame({"customer": range(150), "region": list("NS") * 75}).to_csv(
        "customers.csv", index=False
    )
    path.write_text(json.dumps(STUDY))
    publish(events, "2023-06-12")
    assert lacre.run(path).verdict.outcome == "promoted"
    assert lacre.run(path).unchanged

    assert lacre.score(path).rows == events.query("day <= '2023-06-12'")["customer"].nunique()
    first = pd.read_csv("scores.csv", parse_dates=["as_of"])
    assert set(first["as_of"]) == {pd.Timestamp("2023-06-13")}
    (live,) = lacre.monitor(path).versions
    assert (live.rows, live.waiting) == (0, len(first))

    server, client = served(path)
    try:
        (answer,) = client.post("/predict", json=[{"customer": int(first["customer"][3])}]).json()
        assert answer["probability_True"] == pytest.approx(first["probability_True"][3])
        (unknown,) = client.post("/predict", json={"customer": 999}).json()
        assert unknown["prediction"] is None
        assert "customer '999'" in unknown["problem"]
        refused = client.post("/predict", json=[{"costumer": 3}])
        assert (refused.status_code, "'customer'" in refused.json()["error"]) == (400, True)
        assert client.post("/predict", content="customer=3").status_code == 400
        publish(events, "2023-06-20")
        assert (
            client.post("/predict", json={"customer": 3})
            .json()[0]["as_of"]
            .startswith("2023-06-21")
        )
    finally:
        server.terminate()
        server.wait()

    lacre.score(path, as_of="2023-06-18")
    scored = pd.concat([first, pd.read_csv("scores.csv", parse_dates=["as_of"])])
    publish(events, "2023-12-31")
    (live,) = lacre.monitor(path).versions
    came = [
        events["day"][events["customer"] == row.customer]
        .between(row.as_of, row.as_of + pd.Timedelta("29D"))
        .any()
        for row in scored.itertuples()
    ]
    assert live.rows == len(scored)
    assert live.metrics["log_loss"].value == pytest.approx(
        log_loss(came, scored["probability_True"])
    )

    # The champion builds its own history, which the challenger has dropped.
    other = {"auto": False, "history": {"ever": {"count": "purchases"}}}
    path.write_text(json.dumps(STUDY | {"features": other}))
    verdict = lacre.run(path).verdict
    assert verdict.champion_version == 1
    assert not any("cannot" in reason for reason in verdict.reasons)
