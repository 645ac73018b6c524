"""Commands that train models, and export what they found."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lacre.cli.commands import Json, StudyFile
from lacre.cli.session import Screen, session

if TYPE_CHECKING:
    from lacre.study.schema import Study

app = typer.Typer()
REJECTED = 3
_NEEDED_LATER = [
    "lacre.stages.split",
    "lacre.stages.evaluate",
    "lacre.runs.results",
    "matplotlib",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
]


@contextmanager
def _begun(screen: Screen, study: Path, direct: bool) -> Iterator["Study"]:
    """The study, with its log opened and, if this process performs the stages, a side process."""
    from lacre.side_process import meanwhile, side_process

    beside = side_process(_load_mlflow) if direct else nullcontext()
    with beside, meanwhile(map(import_module, _NEEDED_LATER)):
        from lacre.actions.studies import opened

        with opened(study) as loaded:
            screen.keep_log(loaded.name)
            yield loaded


def _load_mlflow() -> None:
    from lacre.records.mlflow_client import preload

    preload()


@app.command()
def explore(
    study: StudyFile,
    label: Annotated[str | None, typer.Option(help="A name for it in `lacre compare`.")] = None,
    as_json: Json = False,
) -> None:
    """Try a study without opening its validation rows."""
    with session() as screen, _begun(screen, study, direct=True) as loaded:
        from lacre.actions.run import explore_direct
        from lacre.cli import views
        from lacre.orchestration.connections import resolve
        from lacre.stages import RunRequest

        found = explore_direct(RunRequest(loaded, resolve, label=label), screen.step)
        screen.show(found, views.result, as_json)


@app.command()
def compare(
    study: StudyFile,
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[A B]", help="Labels, runs, or versions such as v2. Default: all."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Set explorations and runs side by side, best first."""
    with session() as screen:
        from pydantic import RootModel

        from lacre.actions.compare import Compared, compare
        from lacre.actions.studies import opened
        from lacre.cli import views

        with opened(study) as loaded:
            rows = RootModel[list[Compared]](compare(loaded, *runs or []))
            screen.show(rows, lambda rows: views.comparison(rows.root), as_json)


@app.command()
def run(
    study: StudyFile,
    direct: Annotated[
        bool, typer.Option("--direct", help="Call the stages without Airflow.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Run although nothing changed.")] = False,
    as_json: Json = False,
) -> None:
    """Find, judge and register a model."""
    with session() as screen, _begun(screen, study, direct) as loaded:
        from lacre.actions.run import result_of, run_direct
        from lacre.cli import views
        from lacre.orchestration.connections import resolve
        from lacre.stages import RunRequest

        if direct:
            result = run_direct(RunRequest(loaded, resolve, force=force), screen.step)
        else:
            from lacre.orchestration.launch import run_dag

            result = result_of(loaded.name, run_dag(loaded, force, screen.step))
        screen.show(result, views.result, as_json)
    if result.verdict.outcome == "rejected":
        raise typer.Exit(REJECTED)


@app.command()
def export(
    study: StudyFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write into.")],
) -> None:
    """Write the last run's tables (CSV, LaTeX) and figures (PDF)."""
    with session() as screen:
        from lacre.actions.export import export

        screen.say(f"Wrote {len(export(study, output))} files to {output}.")
