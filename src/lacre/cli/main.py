"""The `lacre` program, put together from its groups of commands."""

from typing import Annotated

import typer

from lacre.cli.commands import predicting, running, serving, versions, writing
from lacre.version import __version__

app = typer.Typer(
    help="One YAML study in; an Airflow DAG, an honest score and a model in MLflow out.",
    epilog="Start with: lacre init --example",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (writing, running, predicting, versions, serving):
    app.add_typer(group.app)


def _version(asked: bool) -> None:
    if asked:
        print(f"lacre {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    app(prog_name="lacre")
