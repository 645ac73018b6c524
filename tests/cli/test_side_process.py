import os
import subprocess
import sys

import psutil
import pytest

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
