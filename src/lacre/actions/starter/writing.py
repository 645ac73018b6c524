"""Which kind of study a file calls for, and the file that holds that study."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lacre.actions.starter.draft import Draft
from lacre.actions.starter.events import events_in
from lacre.actions.starter.series import series_in
from lacre.actions.starter.table import table_lines
from lacre.columns.errors import StudyError, listing
from lacre.columns.names import fold
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.request import Request, Resolver
from lacre.reading.sources import read_table
from lacre.study.loading import name_for
from lacre.study.schema import Study

_NEEDS = {
    "series": "a time that moves in even steps, at most one row for each series and period, and a "
    "column of numbers to name with --target",
    "events": "a date or a year, and a column that says whose event each row is. If --target is a "
    "column, it must hold numbers to add up",
}


def write_study(
    data: str,
    target: str | None,
    output: Path | None,
    options: dict[str, str],
    resolver: Resolver,
    kind: str | None = None,
) -> tuple[Path, str]:
    """The study's path and its kind. `options` are keys that say how to read the source."""
    stem = re.sub(r"[*?\[\]]", "", data.partition("?")[0].rpartition("/")[2].partition(".")[0])
    path = output or Path(
        f"{name_for(Path(re.sub('_+', '_', stem).strip('_') + '.yaml')) or 'study'}.yaml"
    )
    path = path / f"{stem}.yaml" if path.is_dir() else path
    if path.exists():
        raise StudyError(f"{path} exists already; move it, or choose another name with -o.")
    source = (
        data if "://" in data or Path(data).is_absolute() else os.path.relpath(data, path.parent)
    )
    with data_warnings_hidden():
        reading = Study(target=target or "target", data={"source": data, **options})
        table = read_table(data, reading.folder, Request.of(reading), resolver)
        target = next((name for name in table.rows if fold(name) == fold(target or "")), target)
        kind, body = _study_of(Draft(source, options, table), target, kind)
        lines = [
            f"# Check with `lacre check {path.name}`; run with `lacre run {path.name}`.",
            *body,
            "# budget: 60  # seconds of fitting; without it, the same numbers every time",
            '# schedule: "@weekly"  # under `lacre up`',
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path, kind


def _study_of(draft: Draft, target: str | None, kind: str | None) -> tuple[str, Iterator[str]]:
    columns = list(draft.table.rows)
    misspelt = target not in columns and difflib.get_close_matches(target or "", columns, 1, 0.8)
    for name, recognise in (("series", series_in), ("events", events_in)):
        if kind == name or not (kind or misspelt):
            if (found := recognise(draft, target)) and (kind or found.likely):
                return name, found.lines()
            if kind:
                raise StudyError(f"a study of {name} needs {_NEEDS[name]}.")
    if not target:
        raise StudyError(f"name the column to predict with --target: {listing(columns, 20)}.")
    return "table", table_lines(draft, target)
