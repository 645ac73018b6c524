"""Taking a candidate's fit from an exploration of the same study and rows."""

import numpy as np

from lacre.records.explorations import explorations
from lacre.stages.context import Context
from lacre.stages.manifests import TrainManifest


def reused_fit(context: Context) -> TrainManifest | None:
    """This task's manifest, with its file copied here, if an exploration has done the same fit."""
    if context.intent.force:
        return None
    for explored in reversed(explorations(context.store)):
        earlier = Context(context.store.study, explored.run, None)
        same = explored.fingerprint == context.ingested.fingerprint
        if not (same and earlier.folder.has_done(context.task) and _same_deal(context, earlier)):
            continue
        done = earlier.folder.manifest(context.task, TrainManifest)
        if done.file is None:
            return None
        context.folder.writing(done.file).write(earlier.folder.reading(done.file).read())
        child = context.start_child(done.name)
        context.tracker.log(child, tags={"reused_from": explored.run})
        context.tracker.end(child, "FINISHED")
        return done.model_copy(update={"mlflow_run_id": child})
    return None


def _same_deal(ours: Context, theirs: Context) -> bool:
    """The same study and table may have been dealt otherwise, if other runs came between."""
    same_rows = all(
        np.array_equal(ours.keys(name), theirs.keys(name)) for name in ("train", "test")
    )
    same_target = ours.split.layout.target == theirs.split.layout.target
    return same_rows and same_target and ours.split.plan == theirs.split.plan
