"""Reading a study and its data as a run would, without training or writing anything."""

import warnings

import pandas as pd

from lacre.judging.result import FORMAT, Finding, Label, Record, SampleSize
from lacre.reading.request import Resolver
from lacre.reading.sources import read_study
from lacre.records.ledger_store import read_ledger
from lacre.records.study_store import StudyStore
from lacre.samples.ledger import VALIDATION
from lacre.stages.preparing import prepare
from lacre.study.schema import Study
from lacre.table.cleaning import clean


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
    features: list[str]
    samples: dict[str, SampleSize]
    findings: list[Finding]


def check_study(study: Study, data: pd.DataFrame | None, resolver: Resolver) -> Check:
    with warnings.catch_warnings(action="ignore"):
        table = read_study(study, data, resolver)
        cleaned = clean(study, table.rows)
        prepared = prepare(
            study, table.rows, table.provenance, cleaned, read_ledger(StudyStore(study.name))[1]
        )
    layout, rows = prepared.layout, prepared.rows
    target_kind = "number" if layout.target.task == "regression" else "category"
    seen = prepared.assignment.sample != VALIDATION
    return Check(
        study=study.name,
        rows=len(rows),
        dropped=cleaned.dropped,
        columns={name: layout.columns.kinds.get(name, target_kind) for name in rows},
        blanks={name: int(rows[name].isna().to_numpy()[seen].sum()) for name in rows},
        target=study.target,
        task=layout.target.task,
        positive=layout.target.positive,
        classes=layout.target.classes,
        features=layout.features,
        samples=layout.samples,
        findings=layout.findings,
    )
