import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.tables import table

PROGRAM = """
import os, sys
from lacre.side_process import aside, side_process

@aside
def divide(number):
    return os.getpid(), 1 / number

with side_process(int):
    try:
        divide(0)
    except ZeroDivisionError:
        print(*divide(4), flush=True)
    sys.stdin.read()
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core has no side process")
def test_work_and_its_errors_come_back_and_the_process_ends_with_a_killed_command():
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        pid, quarter = program.stdout.readline().split()
        side = psutil.Process(int(pid))
        assert (side.ppid(), float(quarter)) == (program.pid, 0.25)
        program.kill()
    lingering = psutil.wait_procs([side], timeout=5)[1]
    assert [each for each in lingering if each.status() != psutil.STATUS_ZOMBIE] == []


DIRECT_RUN = """
import atexit, pathlib, sys
from lacre.cli.main import main

atexit.register(lambda: pathlib.Path("modules").write_text(" ".join(sys.modules)))
main()
"""


@pytest.mark.slow
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core has no side process")
def test_a_direct_run_registers_its_model_without_loading_mlflow_itself(write_study, mlflow_client):
    path = write_study(table(), models=["logistic"])
    subprocess.run([sys.executable, "-c", DIRECT_RUN, "run", path, "--direct"], check=True)
    assert {"sklearn", "mlflow"} & set(Path("modules").read_text().split()) == {"sklearn"}
    assert mlflow_client.get_model_version("study", "1").status == "READY"
