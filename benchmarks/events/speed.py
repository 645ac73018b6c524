"""The cost of features from events, against DuckDB by hand and against Featuretools.

    python benchmarks/events/speed.py duckdb scale serve [featuretools PYTHON]

Eleven features for monthly snapshots of made-up purchases, with 20 events for each row. Each
measurement runs in a process of its own and counts CPU seconds. PYTHON is the interpreter of an
environment with peers.txt. Prints rows for docs/reference/performance.md.
"""

import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

WINDOWS = (30, 90, 365)
STEPS = pd.date_range("2021-03-01", periods=10, freq="MS")
HISTORY = {
    **{f"count_{days}": {"count": "purchases", "over": f"{days} days"} for days in WINDOWS},
    **{
        f"{how}_{days}": {how: "purchases.amount", "over": f"{days} days"}
        for how in ("sum", "mean")
        for days in WINDOWS
    },
    "max_365": {"max": "purchases.amount", "over": "365 days"},
    "quiet": {"since": "purchases", "over": "365 days"},
}
STUDY = {
    "entity": "customer",
    "events": {"purchases": {"source": "purchases.parquet", "time": "bought"}},
    "snapshots": {"every": "month", "from": str(STEPS[0].date()), "to": str(STEPS[-1].date())},
    "target": "again",
    "outcome": {"any": "purchases", "within": "2 days"},
    "features": {"auto": False, "history": HISTORY},
}


def purchases(count, giant=0):
    """`giant` of the events belong to one customer."""
    rng = np.random.default_rng(0)
    customer = rng.integers(0, count // 200, count)
    customer[:giant] = 0
    seconds = rng.integers(0, 730 * 86_400, count) + 1_577_836_800
    bought = seconds.astype("datetime64[s]").astype("datetime64[us]")
    return pd.DataFrame({"customer": customer, "bought": bought, "amount": rng.gamma(2, 20, count)})


def by_lacre(events):
    from lacre import Study
    from lacre.table.building import build
    from lacre.table.rows import Sources

    study = Study(**STUDY)
    start = time.process_time()
    rows = build(study, Sources(pd.DataFrame(), [], {"purchases": Sources(events)})).rows
    return time.process_time() - start, rows


def by_duckdb(events):
    import duckdb

    parts = [
        f"{how}(amount) filter (bought >= as_of - interval {days} day) as {how}_{days}"
        for how in ("count", "sum", "mean")
        for days in WINDOWS
    ]
    query = f"""
        with firsts as (select customer, min(bought) as first from events group by customer),
        asked as (select customer, as_of from firsts, steps where first < as_of)
        select a.customer, as_of, {", ".join(parts)},
            max(amount) as max_365,
            epoch(as_of - max(bought)) / 86400 as quiet
        from asked a left join events e on a.customer = e.customer
            and bought < as_of and bought >= as_of - interval 365 day
        group by a.customer, as_of order by as_of, a.customer"""
    database = duckdb.connect()
    database.register("events", events)
    database.register("steps", pd.DataFrame({"as_of": STEPS}))
    start = time.process_time()
    rows = database.sql(query).df()
    return time.process_time() - start, rows


def by_featuretools(events):
    import featuretools as ft

    start = time.process_time()
    shop = ft.EntitySet("shop")
    shop.add_dataframe(
        events.astype({"bought": "datetime64[ns]"}),
        "purchases",
        "n",
        make_index=True,
        time_index="bought",
    )
    shop.normalize_dataframe("purchases", "customers", "customer", make_time_index=False)
    firsts = events.groupby("customer")["bought"].min().reset_index()
    asked = firsts.merge(pd.DataFrame({"time": STEPS}), how="cross").query("bought < time")
    found = []
    for days in WINDOWS:
        matrix, _ = ft.dfs(
            entityset=shop,
            target_dataframe_name="customers",
            agg_primitives=["count", "sum", "mean", *["max", "time_since_last"] * (days == 365)],
            trans_primitives=[],
            max_depth=1,
            cutoff_time=asked[["customer", "time"]],
            include_cutoff_time=False,
            training_window=f"{days} days",
        )
        found.append(
            matrix.rename(columns={"MEAN(purchases.amount)": f"mean_{days}"})[f"mean_{days}"]
        )
    return time.process_time() - start, pd.concat(
        [each.reset_index(drop=True) for each in found], axis=1
    )


def measured(tool, count, giant=0, python=sys.executable):
    command = [python, "-W", "ignore", __file__, "--one", tool, str(count), str(giant)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def against(peer, count, python=sys.executable):
    ours, theirs = measured("lacre", count), measured(peer, count, python=python)
    assert ours["rows"] == theirs["rows"]
    assert np.isclose(ours["check"], theirs["check"]), "the two built different features"
    row(
        f"{count:,} events and {ours['rows']:,} rows, against {peer}",
        ours["seconds"],
        theirs["seconds"],
        "s",
    )


def scale():
    small, large, skewed = (
        measured("lacre", *each) for each in ((10**6,), (10**7,), (2 * 10**6, 10**6))
    )
    row("10,000,000 events against 1,000,000", large["seconds"], small["seconds"], "s")
    row(
        f"Peak memory with 10,000,000 events and {large['rows']:,} rows, against 4 GB",
        large["megabytes"],
        4000,
        "MB",
    )
    even = measured("lacre", 2 * 10**6)
    row(
        "2,000,000 events with half in one entity, against evenly spread",
        skewed["seconds"],
        even["seconds"],
        "s",
    )


def serve():
    import httpx
    import psutil

    import lacre

    os.chdir(tempfile.mkdtemp())
    events = purchases(200_000)
    events.to_parquet("purchases.parquet")
    Path("shop.yaml").write_text(json.dumps(STUDY | {"budget": 10}))
    lacre.run("shop.yaml")
    lacre.promote("shop.yaml", 1)
    ready = json.loads(by_lacre(events)[1][list(HISTORY)].tail(1).to_json(orient="records"))
    mlflow = ["mlflow", "models", "serve", "-m", "models:/shop@champion", "--env-manager", "local"]
    calls = [
        (["lacre", "serve", "shop.yaml"], "predict", [{"customer": 7}]),
        (mlflow, "invocations", {"dataframe_records": ready}),
    ]
    environment = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{Path.cwd()}/.lacre/mlflow.db"}
    costs = []
    for command, path, body in calls:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server = psutil.Popen(
            [sys.executable, "-m", *command, "--port", str(port)],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

        def ask(address=f"http://127.0.0.1:{port}/{path}", body=body):
            httpx.post(address, json=body, timeout=120, trust_env=False).raise_for_status()

        def spent(server=server):
            return sum(sum(each.cpu_times()[:2]) for each in [server, *server.children(True)])

        try:
            while True:
                try:
                    ask()
                    break
                except httpx.ConnectError:
                    assert server.poll() is None
                    time.sleep(1)
            start = spent()
            for _ in range(40):
                ask()
            costs.append((spent() - start) / 40 * 1000)
        finally:
            for each in [*server.children(True), server]:
                each.terminate()
    row("One id through `lacre serve`, against a ready-made row through MLflow", *costs, "ms")


def row(what, ours, theirs, unit):
    digits = 2 if unit == "s" else 0
    print(
        f"| {what} | {ours:,.{digits}f} {unit} | {theirs:,.{digits}f} {unit} | {ours / theirs:.3g} |",
        flush=True,
    )


def main(arguments):
    if arguments[0] == "--one":
        seconds, rows = globals()[f"by_{arguments[1]}"](purchases(*map(int, arguments[2:])))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        check = float(rows["mean_90"].sum())
        print(
            json.dumps(
                {"seconds": seconds, "rows": len(rows), "check": check, "megabytes": megabytes}
            )
        )
        return
    if "duckdb" in arguments:
        against("duckdb", 2 * 10**6)
    if "featuretools" in arguments:
        against("featuretools", 10**6, arguments[arguments.index("featuretools") + 1])
    for part in (scale, serve):
        if part.__name__ in arguments:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
