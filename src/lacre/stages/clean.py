"""Decide which rows take part."""

from lacre.stages.context import Context
from lacre.stages.manifests import CleanManifest as Manifest
from lacre.table.cleaning import clean


def run(context: Context) -> Manifest:
    study = context.study
    needed = None if study.clean.drop_duplicates else [name for _, name in study.named_columns()]
    cleaned = clean(study, context.folder.table("source.parquet", needed))
    context.folder.write_array("work/labelled.npy", cleaned.labelled)
    context.folder.write_array("work/unlabelled.npy", cleaned.unlabelled)
    return Manifest(dropped=cleaned.dropped)
