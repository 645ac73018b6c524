"""Commands that apply a registered model to rows, and watch how it does."""

from typing import Annotated

import typer

from lacre.cli.commands import Json, StudyFile
from lacre.cli.session import session

app = typer.Typer()


@app.command()
def predict(
    study: StudyFile,
    data: Annotated[str, typer.Argument(help="The rows to score: a file, a glob or a URL.")],
    output: Annotated[str, typer.Option("--output", "-o", help="A .csv, .parquet or .xlsx file.")],
    version: Annotated[int | None, typer.Option(help="Use this version, not the champion.")] = None,
    carry: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy this column to the output. May be repeated."),
    ] = None,
    sort: Annotated[
        bool, typer.Option("--sort", help="Put the highest first, within each group of a ranking.")
    ] = False,
    reasons: Annotated[
        int, typer.Option(min=0, metavar="N", help="Name the N columns that moved each row most.")
    ] = 0,
) -> None:
    """Score rows with the champion."""
    with session() as screen:
        from lacre.actions.studies import opened
        from lacre.orchestration.connections import resolve
        from lacre.serving.batch import BatchPredictor, Extras
        from lacre.serving.predict import predict_file
        from lacre.study.language import _
        from lacre.study.secrets import redact

        with opened(study) as loaded:
            extras = Extras(carry or [], sort, reasons, screen.step)
            predict_file(
                predictor := BatchPredictor(loaded, version, resolve, extras), data, output
            )
            for remark in [*predictor.ranked_by(), *predictor.remarks()]:
                screen.say(remark)
            screen.say(
                _(
                    "Wrote {rows} predictions of version {version} to {output}.",
                    rows=predictor.rows,
                    version=str(predictor.registered.version),
                    output=redact(output),
                )
            )


@app.command()
def score(
    study: StudyFile,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Ask at this time, and not at the latest.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Do once what the study's score DAG does."""
    with session() as screen:
        from lacre.actions.score import score_direct
        from lacre.actions.studies import opened
        from lacre.cli import views
        from lacre.orchestration.connections import resolve

        with opened(study) as loaded:
            screen.show(score_direct(loaded, resolve, screen.step, as_of), views.scoring, as_json)


@app.command()
def serve(
    study: StudyFile,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on this machine.")] = 8000,
    version: Annotated[int | None, typer.Option(help="Use this version, not the champion.")] = None,
) -> None:
    """Answer POST /predict as `predict` would, lookups included."""
    with session() as screen:
        from lacre.actions.studies import opened
        from lacre.orchestration.connections import resolve
        from lacre.serving.endpoint import serve_study

        with opened(study) as loaded:
            serve_study(loaded, version, resolve, port, screen.say)


@app.command()
def monitor(study: StudyFile, as_json: Json = False) -> None:
    """Compare kept predictions with the targets that have arrived since."""
    with session() as screen:
        from lacre.actions.score import monitor_study
        from lacre.actions.studies import opened
        from lacre.cli import views
        from lacre.orchestration.connections import resolve

        with opened(study) as loaded:
            screen.show(monitor_study(loaded, resolve), views.monitoring, as_json)
