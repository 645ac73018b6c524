"""A first study for a table in which each row has its own target."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from lacre.actions.starter.draft import Draft, quoted
from lacre.audit.column_roles import looks_like_id, looks_like_time
from lacre.columns.prose import is_prose
from lacre.columns.text import as_text
from lacre.runs.preparing import prepare
from lacre.samples.ledger import Ledger
from lacre.study.schema import Study
from lacre.table.rows import Sources
from lacre.tasks.task import task_of


@dataclass(frozen=True)
class _Roles:
    id: list[str]
    times: list[str]
    groups: list[str]
    panel: list[str]
    """The entity and the time, if together they tell the rows apart."""


def _roles(rows: pd.DataFrame) -> _Roles:
    times = [
        name for name in rows if looks_like_time(name, rows[name]) and rows[name].nunique() > 2
    ]
    whole = [
        n
        for n in rows
        if rows[n].notna().all() and not (rows[n].dtype.kind == "f" and (rows[n] % 1).any())
    ]
    unique = [name for name in whole if looks_like_id(name, rows[name]) and rows[name].is_unique]
    ids = [[name] for name in unique if not is_prose(as_text(rows[name].head(2000)).dropna(), name)]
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


def table_lines(draft: Draft, target: str) -> Iterator[str]:
    study = Study(target=target, data={"missing": draft.missing})
    prepared = prepare(study, Sources(draft.table.rows), draft.table.provenance, None, Ledger())
    roles = _roles(prepared.rows.drop(columns=target))
    dataset, task = prepared.dataset, task_of(prepared.dataset.target)
    yield "data:"
    yield from draft.source_lines("  ")
    yield f"target: {quoted(task.target.name)}"
    yield f"task: {task.name}"
    yield from task.starter_lines(quoted)
    if roles.id:
        yield f"id: {quoted(roles.id)}  # likely id: unique to each row"
    if roles.panel:
        yield f"entity: {quoted(roles.panel[0])}  # likely entity: it has one row for each time"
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
        yield f"    {'# ' * (name in notes)}- {quoted(name)}  # {remark}"
    yield "  # categorical: []  # numbers that are really codes"
    yield ""
    yield "# By default rows go at random to train (fitting, 70%), test (selection, 20%) and"
    yield "# validation (final, 10%). Choose the split before the first run: rows keep their sample."
    for name in roles.times[:2]:
        yield f"# split: {{by: time, column: {quoted(name)}}}  # likely time: to predict later periods"
    for name in roles.groups:
        yield f"# split: {{by: group, column: {quoted(name)}}}  # likely group: to predict for new ones"
    yield ""
    yield f"# metric: {task.suggested_metric}  # what selection aims at"


_LEFT_OUT = {
    "target_leak": "left out as a leak: it gives the target away",
    "identifier_feature": "left out: it identifies rows",
    "unique_text": "left out: text unique to each row",
    "column_absent": "left out: some files lack it",
}
