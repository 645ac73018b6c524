"""Commands for writing a study: init, check and schema."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lacre.cli.commands import Json, StudyFile
from lacre.cli.session import session

app = typer.Typer()


@app.command()
def init(
    data: Annotated[
        str | None, typer.Argument(help="A file, a glob or a URL; or an example's name.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="The column to predict; events and series may need none.")
    ] = None,
    kind: Annotated[
        Literal["table", "events", "series"] | None,
        typer.Option(help="What the file holds, if Lacre takes it for something else."),
    ] = None,
    example: Annotated[
        bool, typer.Option("--example", help="Write an example: table, events, series or text.")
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
    """Write a commented study for a table, a list of events or series; or write an example."""
    with session() as screen:
        from lacre.actions.starter.examples import write_example
        from lacre.actions.starter.writing import write_study
        from lacre.columns.errors import StudyError
        from lacre.orchestration.connections import resolve

        if example:
            path = write_example(data or "anes96", output or Path())
        elif data:
            given = {
                "decimal": decimal,
                "date_format": date_format,
                "sheet": sheet,
                "encoding": encoding,
            }
            options = {key: value for key, value in given.items() if value}
            path, written = write_study(data, target, output, options, resolve, kind)
            if not kind and written != "table":
                screen.say(
                    f"The file looks like {written}. To predict each row's own target instead, "
                    "delete the study and add --kind table."
                )
        else:
            raise StudyError(
                "give a file and its target, as in `lacre init data.csv --target y`, or --example."
            )
        screen.say(f"Wrote {path}. Read it, then: lacre run {path}")


@app.command()
def check(
    study: StudyFile,
    as_json: Json = False,
    table: Annotated[
        str | None, typer.Option(help="A file to write the built train and test rows to.")
    ] = None,
) -> None:
    """Show columns, samples and findings; train nothing."""
    with session() as screen:
        from lacre.actions.check import check_study
        from lacre.actions.studies import opened
        from lacre.cli import views
        from lacre.orchestration.connections import resolve
        from lacre.study.secrets import redact

        with opened(study) as loaded:
            screen.show(check_study(loaded, None, resolve, table), views.check, as_json)
        if table and not as_json:
            screen.say(f"Wrote the rows of train and test to {redact(table)}.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of a study, for editors."""
    import json

    from lacre.study.schema import Study

    print(json.dumps(Study.model_json_schema(), indent=1))
