"""Deal the rows into samples, type the columns, audit, and plan the training."""

import numpy as np

from lacre.judging.result import SAMPLES, Label
from lacre.model.sentences import SentenceEncoder
from lacre.records.ledger_store import copy_looks, extend_ledger, read_ledger
from lacre.records.study_store import StudyStore
from lacre.runs import manifests
from lacre.runs.context import BORDERS, Context
from lacre.runs.frozen_sources import frozen_sources, keep_inputs
from lacre.runs.preparing import Dataset, Prepared, prepare
from lacre.study.schema import Study
from lacre.table.cleaning import Cleaned
from lacre.table.time import timeline_of, with_forecast_columns
from lacre.training.planning import make_plan
from lacre.training.task_spec import TaskSpec

Manifest = manifests.SplitManifest
_ROWS_AT_ONCE = 250_000


def run(context: Context) -> Manifest:
    study, folder = context.study, context.folder
    sources, provenance = frozen_sources(folder, study), context.ingested.provenance
    dropped = folder.manifest("clean", manifests.CleanManifest).dropped
    cleaned = Cleaned(
        folder.array("work/labelled.npy"), folder.array("work/unlabelled.npy"), dropped
    )
    while True:
        number, ledger = read_ledger(context.store, sources.rows, provenance.read_by)
        prepared = prepare(study, sources, provenance, cleaned, ledger, search=True)
        # A run that an earlier release began has its rows as that release read them.
        following = prepared.assignment.ledger.with_terms(read_by=provenance.read_by)
        if giver := prepared.assignment.taken_over_from:
            copy_looks(StudyStore(giver), context.store)
        if following.same_as(ledger) or extend_ledger(context.store, number, following):
            break
    table = with_forecast_columns(study, prepared.dataset.axis, prepared.rows)
    for code, name in enumerate([*SAMPLES, *BORDERS] if study.forecast else SAMPLES):
        rows = np.flatnonzero(prepared.assignment.sample == code)
        parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        folder.write_tables(f"{name}.parquet", (table.iloc[part] for part in parts))
        stem = f"work/{name.removeprefix('work/')}"
        folder.write_array(f"{stem}_keys.npy", prepared.assignment.keys[rows])
        folder.write_array(
            f"{stem}_places.npy", prepared.built.origins[prepared.cleaned.labelled[rows]]
        )
    keep_inputs(folder, prepared)
    dataset = _with_encoder(study, prepared)
    spec = TaskSpec(study, dataset.target, dataset.columns.only(dataset.features))
    plan = make_plan(spec, dataset.samples["train"].rows)
    return Manifest(
        layout=dataset,
        plan=plan,
        periods=_periods(study, prepared),
        search_seconds=prepared.search_seconds,
    )


def _with_encoder(study: Study, prepared: Prepared) -> Dataset:
    """Fix the revision of `features.embed`, and encode each text once for all the tasks to come."""
    dataset = prepared.dataset
    if not study.features.embed:
        return dataset
    encoder = SentenceEncoder.find(study.features.embed)
    for name in dataset.features:
        if dataset.columns.types[name].kind == "text":
            encoder.remember(prepared.rows[name].fillna(""))
    return dataset.model_copy(update={"encoder": encoder})


def _periods(study: Study, prepared: Prepared) -> dict[str, tuple[Label, Label]]:
    if not study.time_column:
        return {}
    line = timeline_of(study, prepared.rows, prepared.dataset.axis)
    return {
        name: (line.label(rows), line.label(rows, "max"))
        for code, name in enumerate(SAMPLES)
        if (rows := prepared.assignment.sample == code).any()
    }
