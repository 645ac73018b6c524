"""Commands that list versions, move the champion and remove old runs."""

from pathlib import Path
from typing import Annotated

import typer

from lacre.cli.commands import Json, StudyFile
from lacre.cli.session import session

app = typer.Typer()
Reason = Annotated[str, typer.Option(help="Why; it is recorded with the move.")]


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

        with opened(study) as loaded:
            if version is None:
                move = versions.rollback(loaded, reason=reason)
            else:
                move = versions.promote(loaded, version, reason=reason)
        screen.say(f"The champion of '{loaded.name}' is now version {move.version}.")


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
