"""The commands, by group. Each imports what it needs when it runs, so `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
