"""The manual's examples, so that tests run exactly what a reader sees."""

import os
import re
import subprocess
from pathlib import Path

from lacre.records.settings import made_home
from support.programs import BIN, ROOT, forking, give_airflow

ENVIRONMENT = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "100"}


def fenced(page):
    """Each fenced block of a page such as "docs/guide/tutorial.md", as its language and its text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for kind, text in fenced(page) if kind == language]


def follow(page, skip=(), fresh=False):
    """Do in the current folder what a page says, from top to bottom.

    A `yaml` block whose first line is `# name.yaml` is saved under that name, an `sh` block is run
    unless it holds one of the texts in `skip`, and a `text` block must be among what the last
    commands printed, line by line, with "…" standing for anything. With `fresh`, each
    command starts from nothing, and the first run creates Airflow's database.
    """
    printed, environment = "", os.environ | ENVIRONMENT
    if not fresh:
        environment["PATH"] = f"{forking()}{os.pathsep}{environment['PATH']}"
    for kind, text in fenced(page):
        if kind == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", text)):
            Path(named[1]).write_text(text, "utf-8")
        elif kind == "sh" and not any(word in text for word in skip):
            if not fresh and re.search(r"lacre run(?!.*--direct)", text):
                give_airflow(made_home())
            done = subprocess.run(
                ["bash", "-euc", text],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=900,
            )
            assert done.returncode == 0, f"{text}\n{done.stdout}"
            printed = done.stdout
        elif kind == "text":
            rest = " ".join(printed.split())
            for line in filter(str.strip, text.splitlines()):
                pattern = ".*?".join(map(re.escape, " ".join(line.split()).split("…")))
                found = re.search(pattern, rest)
                assert found, f"{page} shows {line!r}, but the commands printed:\n{printed}"
                rest = rest[found.end() :]
