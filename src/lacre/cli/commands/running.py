"""Commands that train models, and export what they found."""

from pathlib import Path
from typing import Annotated

import typer

from lacre.cli.commands.options import Json, StudyFile
from lacre.cli.session import session

app = typer.Typer()
REJECTED = 3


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
    with session() as screen:
        from lacre.actions.run import result_of, run_direct
        from lacre.actions.studies import opened
        from lacre.cli.views import running as views
        from lacre.orchestration.connections import resolve
        from lacre.orchestration.launch import run_dag
        from lacre.orchestration.remote import announce_champion
        from lacre.stages.pipeline import Order

        with opened(study) as loaded:
            screen.keep_log(loaded.name)
            if direct:
                result = run_direct(Order(loaded, resolve, force=force), screen.step)
            else:
                result = result_of(loaded.name, run_dag(loaded, force, screen.step))
            screen.show(result, views.result, as_json)
            if direct and result.verdict.outcome == "promoted" and not result.unchanged:
                announce_champion(loaded.name, result.model_version)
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
