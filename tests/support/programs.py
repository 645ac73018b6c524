"""Starting real programs on loopback."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
_AT_START = dict(os.environ)
# A scheduler that looks for work less often leaves the cores to the other tests.
CALM_SCHEDULER = {"AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.7"}


def program(name):
    """Its path. Debian keeps PostgreSQL's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    return shutil.which(name, path=os.pathsep.join(folders)) or missing(name)


def missing(name):
    end = pytest.fail if os.environ.get("LACRE_TEST_STRICT") else pytest.skip
    end(f"{name} is not installed")


def _scratch():
    folder = Path(tempfile.mkdtemp(prefix="lacre-"))
    atexit.register(shutil.rmtree, folder)
    return folder


@cache
def forking():
    """A folder with a `lacre` that starts at once. forks.py says how."""
    folder, script = _scratch(), Path(__file__).with_name("forks.py")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", script, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            cwd=folder,
            env=_AT_START,
        )
    atexit.register(server.communicate)
    shutil.copy(script, folder)
    (folder / "lacre").write_text(
        f"#!{sys.executable} -S\nimport forks\nforks.call({str(folder / 'socket')!r})\n"
    )
    (folder / "lacre").chmod(0o755)
    return folder


def lacre(*arguments, fresh=False, **options):
    """With `fresh`, the installed program itself, which imports all that it needs."""
    command = [(BIN if fresh else forking()) / "lacre", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@cache
def _first_airflow():
    folder = _scratch()
    code = "from lacre.orchestration.services.home import prepare; prepare()"
    subprocess.run([sys.executable, "-c", code], env=_AT_START | {"LACRE_HOME": folder}, check=True)
    return folder / "airflow"


def give_airflow(home):
    """Creating Airflow's database takes seconds, so a home can start from a copy of one."""
    if not (home / "airflow").exists():
        shutil.copytree(_first_airflow(), home / "airflow")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=180, every=0.5):
    """The condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"waited {seconds} s in vain"
        time.sleep(every)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
