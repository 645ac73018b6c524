"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
