"""Commands that apply a registered model to rows."""

from typing import Annotated

import typer

from lacre.cli.commands.options import Json, StudyFile
from lacre.cli.session import session

app = typer.Typer()


@app.command()
def predict(
    study: StudyFile,
    data: Annotated[str, typer.Argument(help="The rows to score: a file, a glob or a URL.")],
    output: Annotated[str, typer.Option("--output", "-o", help="A .csv, .parquet or .xlsx file.")],
    version: Annotated[int | None, typer.Option(help="Use this version, not the champion.")] = None,
) -> None:
    """Score rows with the champion."""
    with session() as screen:
        from lacre.actions.predict import Scorer, predict_file
        from lacre.actions.studies import opened
        from lacre.orchestration.connections import resolve
        from lacre.study.secrets import redact

        with opened(study) as loaded:
            predict_file(scorer := Scorer(loaded, version, resolve), data, output)
        for remark in scorer.remarks():
            screen.say(remark)
        screen.say(
            f"Wrote {scorer.rows:,} predictions of version {scorer.registered.version} to {redact(output)}."
        )


@app.command()
def score(study: StudyFile, as_json: Json = False) -> None:
    """Do once what the study's score DAG does."""
    with session() as screen:
        from lacre.actions.score import score_study
        from lacre.actions.studies import opened
        from lacre.cli.views import predicting as views
        from lacre.orchestration.connections import resolve

        with opened(study) as loaded:
            screen.show(score_study(loaded, resolve), views.scoring, as_json)
