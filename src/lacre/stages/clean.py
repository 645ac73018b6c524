"""Decide which rows take part."""

from lacre.records.ledger_store import read_ledger
from lacre.runs.context import Context
from lacre.runs.frozen_sources import frozen_sources
from lacre.runs.manifests import CleanManifest as Manifest
from lacre.runs.preparing import earlier_target
from lacre.table.building import build
from lacre.table.cleaning import clean
from lacre.table.steps import builds


def run(context: Context) -> Manifest:
    study, named = context.study, [name for _, name in context.study.named_columns()]
    all_columns = builds(study) or study.clean.where or study.clean.drop_duplicates
    sources = frozen_sources(context.folder, study, None if all_columns else named)
    earlier = earlier_target(study, read_ledger(context.store)[1]) if builds(study) else None
    cleaned = clean(study, build(study, sources, earlier, for_cleaning=True))
    context.folder.write_array("work/labelled.npy", cleaned.labelled)
    context.folder.write_array("work/unlabelled.npy", cleaned.unlabelled)
    return Manifest(dropped=cleaned.dropped)
