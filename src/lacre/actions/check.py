"""Reading a study and its data as a run would, without training or storing anything."""

import numpy as np
import pandas as pd

from lacre.columns.names import match_names
from lacre.judging.result import FORMAT, SAMPLES, Finding, Label, Record, SampleSize
from lacre.library_warnings import data_warnings_hidden
from lacre.reading.request import Resolver
from lacre.reading.study_sources import read_sources
from lacre.records.ledger_store import read_ledger
from lacre.records.outputs import write_rows
from lacre.records.overwriting import protect_inputs
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore
from lacre.runs.preparing import prepare, searches
from lacre.study.schema import Study
from lacre.table.time import with_forecast_columns
from lacre.tasks.task import task_of


class Check(Record):
    format: int = FORMAT
    study: str
    rows: int
    """The rows that take part: those read, less those `dropped`."""
    dropped: dict[str, int]
    columns: dict[str, str]
    blanks: dict[str, int]
    """Among the rows of train and test."""
    target: str
    task: str
    positive: Label | None
    classes: list[Label]
    merged: list[Label] = []
    features: list[str]
    samples: dict[str, SampleSize]
    findings: list[Finding]
    period: str | None = None
    """In a time split, what one period is."""
    auto: bool = False
    """Whether a run will look for more features, which a check does not."""


def check_study(
    study: Study, data: pd.DataFrame | None, resolver: Resolver, table: str | None = None
) -> Check:
    """`table` names a file for the built rows of train and test. Validation stays sealed."""
    if table is not None:
        protect_inputs(study, table)
    with data_warnings_hidden():
        sources = read_sources(study, data, resolver)
        ledger = read_ledger(StudyStore(study.name), sources.rows)[1]
        prepared = prepare(study, sources, sources.provenance, None, ledger)
    dataset, rows, seen = prepared.dataset, prepared.rows, prepared.assignment.seen
    if table is not None:
        label = "sample"
        while match_names([label], rows.columns):
            label = f"lacre_{label}"
        samples = np.array(SAMPLES)[prepared.assignment.sample[seen]]
        shown = with_forecast_columns(study, dataset.axis, rows[seen])
        write_rows(StoragePath(table), iter([shown.assign(**{label: samples})]))
    task = task_of(dataset.target)
    return Check(
        study=study.name,
        rows=len(rows),
        dropped=prepared.cleaned.dropped,
        columns={name: dataset.columns.kinds.get(name, task.label_kind) for name in rows},
        blanks={name: int(rows[name].isna().to_numpy()[seen].sum()) for name in rows},
        target=study.target,
        task=task.name,
        positive=task.positive,
        classes=task.classes,
        merged=task.target.merged,
        features=dataset.features,
        samples=dataset.samples,
        findings=dataset.findings,
        auto=searches(study, prepared.built.own),
        period=dataset.axis.calendar.name if dataset.axis else None,
    )
