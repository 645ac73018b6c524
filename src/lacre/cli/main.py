"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer

from lacre.cli.session import session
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
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's YAML file.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
Reason = Annotated[str, typer.Option(help="Why; it is recorded with the move.")]
REJECTED = 3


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


@app.command()
def init(
    data: Annotated[
        str | None, typer.Argument(help="A file, a glob or a URL; or an example's name.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The column to predict.")] = None,
    example: Annotated[
        bool, typer.Option("--example", help="Write anes96, penguins or penguin_mass.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The study file; an example's folder.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(help="The decimal mark, if the file leaves doubt.")
    ] = None,
    date_format: Annotated[
        str | None, typer.Option(help="Such as %d/%m/%Y, if it leaves doubt.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet to read.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="If not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
) -> None:
    """Write a commented study for a table, or an example."""
    with session() as screen:
        from lacre.actions.starter import write_example, write_study
        from lacre.orchestration.connections import resolve
        from lacre.study.errors import StudyError

        if example:
            path = write_example(data or "anes96", output or Path())
        elif data and target:
            given = {
                "decimal": decimal,
                "date_format": date_format,
                "sheet": sheet,
                "encoding": encoding,
            }
            path = write_study(data, target, output, {k: v for k, v in given.items() if v}, resolve)
        else:
            raise StudyError(
                "give a table and its target, as in `lacre init data.csv --target y`, or --example."
            )
        screen.say(f"Wrote {path}. Read it, then: lacre run {path}")


@app.command()
def check(study: StudyFile, as_json: Json = False) -> None:
    """Show columns, samples and findings; train nothing."""
    with session() as screen:
        from lacre.actions.check import check_study
        from lacre.actions.studies import opened
        from lacre.cli import views
        from lacre.orchestration.connections import resolve

        with opened(study) as loaded:
            screen.show(check_study(loaded, None, resolve), views.check, as_json)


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
        from lacre.cli import views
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
        from lacre.cli import views
        from lacre.orchestration.connections import resolve

        with opened(study) as loaded:
            screen.show(score_study(loaded, resolve), views.scoring, as_json)


@app.command()
def history(study: StudyFile, as_json: Json = False) -> None:
    """List the versions, verdicts and moves of the champion."""
    with session() as screen:
        from lacre.actions import versions
        from lacre.cli import views

        screen.show(versions.history(study), views.history, as_json)


@app.command()
def promote(
    study: StudyFile,
    version: Annotated[int, typer.Argument(help="A version from `lacre history`.")],
    reason: Reason = "promoted by hand",
) -> None:
    """Make a version the champion."""
    _move(study, version, reason)


@app.command()
def rollback(study: StudyFile, reason: Reason = "rolled back by hand") -> None:
    """Restore the previous champion."""
    _move(study, None, reason)


def _move(study: Path, version: int | None, reason: str) -> None:
    with session() as screen:
        from lacre.actions import versions
        from lacre.actions.studies import opened
        from lacre.orchestration.remote import announce_champion

        with opened(study) as loaded:
            if version is None:
                move = versions.rollback(loaded, reason=reason)
            else:
                move = versions.promote(loaded, version, reason=reason)
        screen.say(f"The champion of '{loaded.name}' is now version {move.version}.")
        announce_champion(loaded.name, move.version)


@app.command()
def export(
    study: StudyFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write into.")],
) -> None:
    """Write the last run's tables (CSV, LaTeX) and figures (PDF)."""
    with session() as screen:
        from lacre.actions.export import export

        screen.say(f"Wrote {len(export(study, output))} files to {output}.")


@app.command()
def prune(
    study: StudyFile,
    keep: Annotated[int, typer.Option(help="How many finished runs to keep.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Remove old run folders."""
    with session() as screen:
        from lacre.actions.prune import prune

        removed = prune(study, keep, dry_run=dry_run)
        screen.say(
            "\n".join(
                [*removed, f"Run folders {'to remove' if dry_run else 'removed'}: {len(removed)}."]
            )
        )


@app.command()
def up(
    folder: Annotated[Path, typer.Argument(help="The folder of studies.")] = Path(),
    airflow_port: int = 8080,
    mlflow_port: int = 5000,
) -> None:
    """Start the scheduler and the Airflow and MLflow UIs."""
    with session() as screen:
        from lacre.orchestration import home, services
        from lacre.orchestration.remote import Served

        def ready(served: Served) -> None:
            screen.print(
                f"Airflow  {served.airflow_url}  user: admin  password: {home.secret('password')}\n"
                f"MLflow   {served.mlflow_url}"
            )
            screen.say(f"Serving the studies in {served.folder}. Ctrl-C stops everything.")

        screen.say("Starting Airflow and MLflow...")
        services.serve(folder, airflow_port, mlflow_port, ready)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a study, for editors."""
    import json

    from lacre.study.schema import Study

    print(json.dumps(Study.model_json_schema(), indent=1))


def main() -> None:
    app(prog_name="lacre")
