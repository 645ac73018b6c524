"""A real PostgreSQL in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.programs import free_port, program, until

# PostgreSQL refuses to run as root.
AS_OWNER = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}


def create_cluster(user, password, database):
    """The data folder, as the official image's first start would leave it."""
    folder = Path(tempfile.mkdtemp(prefix="lacre-postgres-"))
    (folder / "password").write_text(password)
    if AS_OWNER:
        shutil.chown(folder, "postgres")
    data = folder / "data"
    initdb = [
        program("initdb"),
        "-D",
        data,
        "-U",
        user,
        "-E",
        "UTF8",
        "--auth=scram-sha-256",
        "--no-sync",
    ]
    subprocess.run(
        [*initdb, f"--pwfile={folder / 'password'}"], check=True, capture_output=True, **AS_OWNER
    )
    with (data / "postgresql.conf").open("a") as settings:
        settings.write("unix_socket_directories = ''\nfsync = off\n")
    single = [program("postgres"), "--single", "-D", data, "postgres"]
    subprocess.run(
        single,
        input=f"create database {database}".encode(),
        check=True,
        capture_output=True,
        **AS_OWNER,
    )
    return data


@contextmanager
def running(password):
    data, port = create_cluster("ana", password, "polls"), free_port()
    command = [program("postgres"), "-D", data, "-p", str(port), "-c", "listen_addresses=127.0.0.1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **AS_OWNER) as server:
        try:
            ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            until(lambda: subprocess.run(ready).returncode == 0, 60, 0.1)
            yield port
        finally:
            server.send_signal(2)
    shutil.rmtree(data.parent)
