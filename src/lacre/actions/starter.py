"""A first study: an example, or one written for the user's own table."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd

from lacre.audit.column_roles import looks_like_id, looks_like_time
from lacre.columns.errors import StudyError, did_you_mean
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.request import Resolver
from lacre.reading.sources import read_study
from lacre.runs.preparing import Prepared, prepare
from lacre.samples.ledger import Ledger
from lacre.study.loading import name_for
from lacre.study.schema import Study
from lacre.table.rows import Sources
from lacre.tasks.task import task_of

EXAMPLES = {"anes96": "anes96.csv", "penguins": "penguins.csv", "penguin_mass": "penguins.csv"}
# Spellings of "missing" in public data that no one means as a value.
_MISSING = r"#NULO#?|#NE#?|#N/[AD]|#DIV/0!"


def write_example(name: str, folder: Path) -> Path:
    if name not in EXAMPLES:
        raise StudyError(f"'{name}' is not an example. {did_you_mean(name, EXAMPLES)}")
    shipped = files("lacre") / "examples"
    contents = {
        folder / f: (shipped / f).read_bytes() for f in (f"{name}.yaml", f"data/{EXAMPLES[name]}")
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise StudyError(f"{path} exists already; move it, or choose another place with -o.")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder / f"{name}.yaml"


@dataclass(frozen=True)
class _Roles:
    id: list[str]
    times: list[str]
    groups: list[str]
    panel: list[str]
    """The entity and the time, if together they tell the rows apart."""


def write_study(
    data: str, target: str, output: Path | None, options: dict[str, str], resolver: Resolver
) -> Path:
    """`options` are keys of the study's `data` section."""
    stem = re.sub(r"[*?\[\]]", "", data.partition("?")[0].rpartition("/")[2].partition(".")[0])
    path = output or Path(
        f"{name_for(Path(re.sub('_+', '_', stem).strip('_') + '.yaml')) or 'study'}.yaml"
    )
    path = path / f"{stem}.yaml" if path.is_dir() else path
    if path.exists():
        raise StudyError(f"{path} exists already; move it, or choose another name with -o.")
    with data_warnings_hidden():
        table = read_study(Study(target=target, data={"source": data, **options}), None, resolver)
        text = table.rows.select_dtypes("str")
        missing = sorted(
            {v for n in text for v in text[n][text[n].str.fullmatch(_MISSING)].unique()}
        )
        study = Study(target=target, data={"missing": missing})
        prepared = prepare(study, Sources(table.rows), table.provenance, None, Ledger())
        roles = _roles(prepared.rows.drop(columns=target))
    source = (
        data if "://" in data or Path(data).is_absolute() else os.path.relpath(data, path.parent)
    )
    section: dict[str, object] = {
        "source": source,
        **options,
        **({"missing": missing} if missing else {}),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(_lines(path, section, prepared, roles)) + "\n", "utf-8")
    return path


def _roles(rows: pd.DataFrame) -> _Roles:
    times = [
        name for name in rows if looks_like_time(name, rows[name]) and rows[name].nunique() > 2
    ]
    whole = [
        n
        for n in rows
        if rows[n].notna().all() and not (rows[n].dtype.kind == "f" and (rows[n] % 1).any())
    ]
    ids = [[name] for name in whole if looks_like_id(name, rows[name]) and rows[name].is_unique]
    repeated = [n for n in whole if n not in times and 20 <= rows[n].nunique() < len(rows)]
    panels = [
        [name, time]
        for time in times[:3]
        for name in repeated[:30]
        if time in whole and not rows.duplicated([name, time]).any()
    ]
    named = [
        n for n in repeated if rows[n].dtype.kind != "f" and len(rows) / 20 < rows[n].nunique()
    ]
    return _Roles(
        next(iter(ids + panels), []),
        times,
        [panel[0] for panel in panels[:1]] or named[:3],
        next(iter(panels), []),
    )


def _quoted(value: object) -> str:
    """JSON is YAML, so quoting as JSON keeps any name a name."""
    plain = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value)
    if plain and str(value).lower() not in ("true", "false", "null"):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _lines(path: Path, data: dict[str, object], prepared: Prepared, roles: _Roles) -> Iterator[str]:
    dataset, task = prepared.dataset, task_of(prepared.dataset.target)
    yield f"# Check with `lacre check {path.name}`; run with `lacre run {path.name}`."
    yield "data:"
    yield from (f"  {key}: {_quoted(value)}" for key, value in data.items())
    yield f"target: {_quoted(task.target.name)}"
    yield f"task: {task.name}"
    yield from task.starter_lines(_quoted)
    if roles.id:
        yield f"id: {_quoted(roles.id)}  # likely id: unique to each row"
    if roles.panel:
        yield f"entity: {_quoted(roles.panel[0])}  # likely entity: it has one row for each time"
    yield ""
    yield "features:"
    if roles.panel:
        yield "  auto: true  # find more features; with the time split below, in the past too"
    else:
        yield "  # auto: true  # find more features, such as ratios"
    yield "  include:"
    notes = {
        name: f.code
        for f in reversed(dataset.findings)
        for name in f.columns
        if f.code in _LEFT_OUT
    }
    notes |= dict.fromkeys(roles.id, "identifier_feature")
    strong = {name for f in dataset.findings if f.code == "strong_predictor" for name in f.columns}
    if not set(dataset.features) - set(notes):
        notes = {name: code for name, code in notes.items() if name not in dataset.features}
    for name, kind in dataset.columns.kinds.items():
        remark = _LEFT_OUT[notes[name]] if name in notes else kind
        remark += "; very strong: was it known beforehand?" * (name in strong and name not in notes)
        yield f"    {'# ' * (name in notes)}- {_quoted(name)}  # {remark}"
    yield "  # categorical: []  # numbers that are really codes"
    yield ""
    yield "# By default rows go at random to train (fitting, 70%), test (selection, 20%) and"
    yield "# validation (final, 10%). Choose the split before the first run: rows keep their sample."
    for name in roles.times[:2]:
        yield f"# split: {{by: time, column: {_quoted(name)}}}  # likely time: to predict later periods"
    for name in roles.groups:
        yield f"# split: {{by: group, column: {_quoted(name)}}}  # likely group: to predict for new ones"
    yield ""
    yield f"# metric: {task.suggested_metric}  # what selection aims at"
    yield "# budget: 60  # seconds of fitting; without it, the same numbers every time"
    yield '# schedule: "@weekly"  # under `lacre up`'


_LEFT_OUT = {
    "target_leak": "left out as a leak: it gives the target away",
    "identifier_feature": "left out: it identifies rows",
    "unique_text": "left out: text unique to each row",
    "column_absent": "left out: some files lack it",
}
