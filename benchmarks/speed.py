"""Speed and memory, each as a ratio to a baseline measured in the same run. Linux only.

    python benchmarks/speed.py [PART ...]

The parts are listed at the end of this file. Prints the rows of the table in docs/reference/performance.md.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from statistics import median

HERE, BIN = Path(__file__).parent.resolve(), Path(sys.executable).parent
sys.path.insert(0, str(HERE.parent / "tests"))
FIRST_RELEASE = "3b86287"
LOGISTIC = "data: {source: data/anes96.csv}\ntarget: vote\nmodels: [logistic]\n"


def row(what, ours, baseline, target, unit="s"):
    scale = 1e6 if unit == "MB" else 1
    amounts = " | ".join(
        f"{value / scale:,.{2 * (unit == 's')}f} {unit}" for value in (ours, baseline)
    )
    print(f"| {what} | {amounts} | {ours / baseline:.2f} | {target} |", flush=True)


def wall(*command, times=3, **environment):
    """The quickest of several runs, which leaves out the cold first one."""
    spent = []
    for _ in range(times):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        spent.append(time.perf_counter() - start)
    return min(spent)


def in_turn(*timers):
    """Each one's median over seven rounds, so that a machine whose speed drifts favours none."""
    rounds = [[timer(times=1) for timer in timers] for _ in range(7)]
    return map(median, zip(*rounds, strict=True))


def probe(*arguments, times=1):
    command = [sys.executable, HERE / "probes.py", *map(str, arguments)]
    found = [json.loads(subprocess.check_output(command).splitlines()[-1]) for _ in range(times)]
    return min(found, key=lambda each: each.get("seconds", 0))


@cache
def table(rows):
    return f"t{rows}.csv", probe("make_table", rows, f"t{rows}.csv")["bytes"]


def exploring():
    Path("one.yaml").write_text(LOGISTIC)
    script = partial(wall, sys.executable, HERE / "plain/cross_validate.py")
    row(
        "`lacre explore`, one logistic model, against a script that only cross-validates it",
        *in_turn(partial(wall, BIN / "lacre", "explore", "one.yaml"), script),
        2,
    )
    run = partial(wall, sys.executable, "-m", "lacre", "run", "one.yaml", "--direct", "--force")
    first = Path("first").resolve()
    first.mkdir()
    archive = subprocess.check_output(["git", "-C", HERE.parent, "archive", FIRST_RELEASE, "src"])
    subprocess.run(["tar", "-x", "-C", first], input=archive, check=True)
    compileall.compile_dir(first, quiet=1)
    row(
        "`lacre run --direct` of that study, against Lacre's first release",
        *in_turn(run, partial(run, PYTHONPATH=f"{first}/src", LACRE_HOME=f"{first}/home")),
        0.5,
    )


def whole_run(rows, columns, task, budget):
    """The study's name, and the seconds that `lacre run --direct` took."""
    name = f"{task}{rows}x{columns}"
    probe("make_numbers", rows, columns, task, f"{name}.csv")
    study = {"data": {"source": f"{name}.csv"}, "target": "y", "budget": budget}
    Path(f"{name}.yaml").write_text(json.dumps(study))
    probe("make_store")
    start = time.perf_counter()
    done = subprocess.run([BIN / "lacre", "run", f"{name}.yaml", "--direct"], capture_output=True)
    assert done.returncode in (0, 3), done.stderr
    return name, time.perf_counter() - start


def waiting():
    for task, what in (("multiclass", "five classes"), ("regression", "a regression")):
        spent = whole_run(5000, 20, task, 30)[1]
        row(f"A whole run of 5,000 rows, {what}, against `budget: 30`", spent, 30, 1.33)


def wide():
    runs = [whole_run(200, columns, "binary", 10) for columns in (3000, 30)]
    row(
        "A run of 200 rows, 3,000 columns and `budget: 10`, against 30 columns",
        runs[0][1],
        runs[1][1],
        2,
    )
    predict = [BIN / "lacre", "predict", "--version", "1", "-o", "out.csv"]
    spent = (wall(*predict, f"{name}.yaml", f"{name}.csv", times=1) for name, _ in runs)
    row("`lacre predict` of those rows, against 30 columns", *spent, 3)


def overhead():
    pandas = wall(sys.executable, "-c", "import pandas", times=7)
    row(
        "`lacre --help`, against importing pandas",
        wall(BIN / "lacre", "--help", times=7),
        pandas,
        0.5,
    )
    Path("one.yaml").write_text(LOGISTIC)
    run = [BIN / "lacre", "run", "one.yaml", "--force"]
    script = wall(sys.executable, HERE / "plain/steps.py", times=2)
    row(
        "`lacre run --direct`, one logistic model, against a plain script",
        wall(*run, "--direct", times=2),
        script,
        1.0,
    )
    plain = {
        "AIRFLOW_HOME": str(Path("plain").resolve()),
        "AIRFLOW__CORE__DAGS_FOLDER": str(HERE / "plain"),
    }
    plain["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"
    wall(BIN / "airflow", "db", "migrate", times=1, **plain)
    dag = wall(BIN / "airflow", "dags", "test", "plain", times=2, **plain)
    row(
        "`lacre run`, the same, against a plain DAG under `airflow dags test`",
        wall(*run, times=2),
        dag,
        1.0,
    )


def shares():
    found = probe("report", "anes96.yaml")
    for what, key, aim in (("The report", "seconds", 0.2), ("The audit", "audit", 0.1)):
        row(f"{what}, against the whole default run of `anes96`", found[key], found["whole"], aim)


def parsing():
    spent = []
    for count in (100, 1):
        (folder := Path(f"studies{count}").resolve()).mkdir()
        for number in range(count):
            shutil.copy("anes96.yaml", folder / f"s{number}.yaml")
        code = "from airflow.dag_processing.dagbag import DagBag\n"
        code += f"assert len(DagBag({str(HERE.parent / 'dags')!r}).dags) == {count}"
        spent.append(
            wall(
                sys.executable,
                "-c",
                code,
                LACRE_STUDIES=str(folder),
                AIRFLOW_HOME=f"{folder}/airflow",
            )
        )
    row("A process that parses 100 studies, against one study", *spent, 1.5)


def reading():
    (path, size), (tenth, _) = table(1_000_000), table(100_000)
    found = probe("prepare", path, times=2)
    baseline = probe("arrow", path, times=2)["seconds"]
    row(
        "Ingest, clean and split of 1,000,000 rows, against pyarrow's CSV to Parquet",
        found["seconds"],
        baseline,
        5,
    )
    row("Their peak memory, libraries included, against the table", found["peak"], size, 4, "MB")
    row(
        "Their time, against 100,000 rows",
        found["seconds"],
        probe("prepare", tenth, times=2)["seconds"],
        12,
    )


def budget():
    for seconds in (5, 30):
        found = probe("budget", table(200_000)[0], seconds)
        row(f"Fitting 200,000 rows, against `budget: {seconds}`", found["seconds"], seconds, 1.1)


@cache
def million_run():
    return probe("budget", table(1_000_000)[0], 60)


def million():
    size = table(1_000_000)[1]
    found = million_run()
    row("Fitting 1,000,000 rows, against `budget: 60`", found["seconds"], 60, 1.1)
    row("That run's peak memory, against the table", found["peak"], size, 5, "MB")


def ten_million():
    found, tenth = probe("budget", table(10_000_000)[0], 60), million_run()
    row(
        "A run of 10,000,000 rows outside its fits, against 1,000,000",
        found["rest"],
        tenth["rest"],
        10,
    )
    row("Its peak memory, against 1,000,000 rows", found["peak"], tenth["peak"], 10, "MB")


def scoring():
    path, tenth = table(1_000_000)[0], table(100_000)[0]
    Path("boost.yaml").write_text(f"data: {{source: {tenth}}}\ntarget: y\nmodels: [lightgbm]\n")
    wall(BIN / "lacre", "run", "boost.yaml", "--direct", times=1)
    found, bare = (
        probe("predict", "boost.yaml", path, times=2),
        probe("bare_predict", tenth, path, times=2),
    )
    row(
        "Scoring 1,000,000 rows, against bare LightGBM with pyarrow's CSV",
        found["seconds"],
        bare["seconds"],
        1.5,
    )
    row(
        "Its peak memory, against 100,000 rows",
        found["peak"],
        probe("predict", "boost.yaml", tenth)["peak"],
        2,
        "MB",
    )


def scheduler():
    """A scheduled run of an example, from its start to its end."""
    from support.programs import until
    from support.up import lacre_up

    from lacre.orchestration.services.up import QUICK

    defaults = dict(zip(QUICK, ["32", "1", "30", "30", "2", "5"], strict=True)) | {
        "LACRE_PRELOAD": "0"
    }
    spent = []
    for name, settings in (("quick", {}), ("defaults", defaults)):
        (folder := Path(name).resolve()).mkdir()
        shutil.copytree("data", folder / "data")
        (folder / "vote.yaml").write_text(Path("anes96.yaml").read_text() + "schedule: '@once'\n")
        with lacre_up(folder, settings | {"LACRE_HOME": str(folder / "home")}) as up:
            (run,) = until(lambda up=up: up.runs("vote", state="success"), 900, 2)
        start, end = (datetime.fromisoformat(run[key]) for key in ("start_date", "end_date"))
        spent.append((end - start).total_seconds())
    row(
        "A scheduled run of `anes96` under `lacre up`, against Airflow's default settings",
        *spent,
        0.5,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(
            LACRE_HOME=f"{scratch}/home",
            MLFLOW_DISABLE_TELEMETRY="true",
            MLFLOW_MODEL_CATALOG_URI="",
        )
        compileall.compile_dir(HERE.parent / "src", quiet=1)  # as installing Lacre does
        wall(BIN / "lacre", "init", "--example", times=1)
        print("| What | Lacre | Baseline | Ratio | Aim |\n|---|---|---|---|---|")
        for part in (
            exploring,
            overhead,
            shares,
            waiting,
            wide,
            parsing,
            reading,
            budget,
            million,
            ten_million,
            scoring,
            scheduler,
        ):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
