"""Fit one candidate."""

import secrets
import time

from lacre.learners.deadline import OutOfTime, Unsuitable
from lacre.stages.context import Context
from lacre.stages.manifests import TrainManifest as Manifest
from lacre.study.language import _
from lacre.training.candidates import train_candidate
from lacre.training.planning import candidate_allowance


def run(context: Context, candidate: int) -> Manifest:
    spec, plan = context.spec, context.split.plan
    name = list(plan.candidates)[candidate]
    child = context.start_child(name)
    with context.all_cores():
        train = spec.examples(context.rows("train"))
        both = spec.examples(context.rows("train", "test")) if context.study.resample else None
        spent = {done.name: done.seconds for done in context.trained()}
        seconds, start = candidate_allowance(context.study, plan, name, spent), time.perf_counter()
        try:
            trained = train_candidate(spec, plan, name, train, both, seconds)
        except Unsuitable as error:
            why = (
                _("it needs more time than the budget gives")
                if isinstance(error, OutOfTime)
                else str(error)
            )
            used = min(
                time.perf_counter() - start, seconds if seconds is not None else float("inf")
            )
            manifest = Manifest(
                name=name, file=None, left_out=why, seconds=used, mlflow_run_id=child
            )
        else:
            # Each try has a file of its own, so one that was given up for dead can spoil nothing.
            file = f"work/candidate-{candidate}-{secrets.token_hex(4)}.pkl"
            context.folder.pickle(file, trained)
            manifest = Manifest(name=name, file=file, seconds=trained.seconds, mlflow_run_id=child)
    if manifest.left_out:
        context.tracker.log(child, tags={"left_out": manifest.left_out})
    context.tracker.end(child, "FAILED" if manifest.left_out else "FINISHED")
    return manifest
