"""docker-compose.yml as plain processes.

Commands, settings, health checks and the order of starting all come from the file. Only what a
container would supply is replaced: host names, ports and paths.
"""

import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from graphlib import TopologicalSorter

import psutil

from lacre.orchestration.services.up import stop_all
from support import postgres
from support.programs import BIN, CALM_SCHEDULER, ROOT, listening, program, until

PORTS = [5432, 6379, 9333, 9340, 8888, 8333, 5000, 8080]


def compose_config(folder, **variables):
    secrets = folder / "secrets.env"
    subprocess.run([sys.executable, ROOT / "deploy/secrets_file.py", secrets], check=True)
    command = [program("docker-compose"), "--env-file", secrets, "-f", ROOT / "docker-compose.yml"]
    return json.loads(
        subprocess.check_output(
            [*command, "config", "--format", "json"], env=os.environ | variables
        )
    )


class Gate(socketserver.ThreadingTCPServer):
    """Stands before the object store, and on demand refuses writes as a real one would."""

    daemon_threads = allow_reuse_address = True
    refusing, refused = False, 0
    DENIED = b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), None)
        self.store_port = store_port
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, address):
        def pass_on(source, sink):
            with suppress(OSError):
                while data := source.recv(1 << 16):
                    if self.refusing and source is client and data.startswith(b"PUT /"):
                        self.refused += 1
                        head = "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n"
                        head += f"Content-Length: {len(self.DENIED)}"
                        client.sendall(head.encode() + b"\r\n\r\n" + self.DENIED)
                        break
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)

        with socket.create_connection(("127.0.0.1", self.store_port)) as store:
            threading.Thread(target=pass_on, args=(store, client), daemon=True).start()
            pass_on(client, store)


class Cluster:
    def __init__(self, folder, **variables):
        self.folder, self.running = folder, {}
        self.services = compose_config(folder, **variables)["services"]
        # SeaweedFS also takes each of its ports plus 10,000.
        free = (
            port
            for port in range(21000, 22000)
            if not listening(port) and not listening(port + 10_000)
        )
        self.ports = dict(zip(PORTS, free, strict=False))
        self.gate = Gate(self.ports[8333])
        self.studies = folder / "studies"
        self.studies.mkdir()
        settings = self.services["postgres"]["environment"]
        self.postgres = postgres.create_cluster(
            *(settings[f"POSTGRES_{key}"] for key in ("USER", "PASSWORD", "DB"))
        )

    def local(self, text, name):
        own = self.folder / name
        own.mkdir(exist_ok=True)
        text = text.replace("$$", "$").replace(
            "s3:8333", f"127.0.0.1:{self.gate.server_address[1]}"
        )
        text = re.sub(rf"\b({'|'.join(self.services)}):(?=\d{{4}}\b)", "127.0.0.1:", text)
        text = re.sub(
            rf"\b({'|'.join(map(str, PORTS))})\b", lambda port: str(self.ports[int(port[0])]), text
        )
        paths = {
            "0.0.0.0": "127.0.0.1",
            "/var/lib/postgresql/data": self.postgres,
            "/opt/lacre/studies": self.studies,
            "/opt/lacre": ROOT,
            "/var/lacre": own,
            "/data": own,
        }
        return re.sub("|".join(map(re.escape, paths)), lambda found: str(paths[found[0]]), text)

    def environment(self, name):
        settings = self.services[name.partition(".")[0]].get("environment", {})
        path = os.pathsep.join([str(BIN), os.environ["PATH"], os.path.dirname(program("postgres"))])  # noqa: PTH120
        own = {key: self.local(value, name) for key, value in settings.items()}
        return os.environ | own | CALM_SCHEDULER | {"PATH": path, "HOSTNAME": name}

    def launch(self, name, command):
        owner = postgres.AS_OWNER if name == "postgres" else {}
        with (self.folder / f"{name}.log").open("ab") as log:
            return subprocess.Popen(
                [self.local(word, name) for word in command],
                env=self.environment(name),
                stdout=log,
                stderr=log,
                start_new_session=True,
                **{"cwd": self.folder / name, **owner},
            )

    def start(self, name):
        self.running[name] = self.launch(name, self.services[name.partition(".")[0]]["command"])

    def wait_until_healthy(self, name):
        check = self.services[name.partition(".")[0]].get("healthcheck")
        log = self.folder / f"{name}.log"
        if check is None:
            assert self.running[name].wait(300) == 0, log.read_text()[-3000:]
            return
        kind, *words = check["test"]

        def healthy():
            assert self.running[name].poll() is None, log.read_text()[-3000:]
            return (
                self.launch(name, ["sh", "-c", *words] if kind == "CMD-SHELL" else words).wait()
                == 0
            )

        until(healthy, 300, 2)

    def start_all(self):
        for needed in ("weed", "redis-server", "curl"):
            program(needed)
        order = TopologicalSorter(
            {name: each.get("depends_on", {}) for name, each in self.services.items()}
        )
        order.prepare()
        while order.is_active():
            ready, names = order.get_ready(), []
            for service in ready:
                replicas = self.services[service].get("deploy", {}).get("replicas")
                names += [f"{service}.{n}" for n in range(replicas)] if replicas else [service]
            for name in names:
                self.start(name)
            for name in names:
                self.wait_until_healthy(name)
            order.done(*ready)

    def kill(self, name):
        """As when a machine is lost: every process at once, with no chance to tidy up."""
        parent = psutil.Process(self.running[name].pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.running.pop(name).wait()

    def stop(self):
        stop_all([process for process in self.running.values() if process.poll() is None])
        self.gate.shutdown()
        shutil.rmtree(self.postgres.parent)
