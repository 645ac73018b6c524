"""Fit one candidate."""

import secrets
import time

from lacre.learning.clock import OutOfTime, Unsuitable
from lacre.learning.planning import candidate_allowance
from lacre.learning.training import train_candidate
from lacre.stages.context import Context
from lacre.stages.manifests import Trained as Manifest
from lacre.study.language import _


def run(context: Context, candidate: int) -> Manifest:
    problem, plan = context.problem, context.split.plan
    name = list(plan.candidates)[candidate]
    child = context.start_child(name)
    with context.all_cores():
        train = problem.examples(context.rows("train"))
        both = problem.examples(context.rows("train", "test")) if context.study.resample else None
        spent = {done.name: done.seconds for done in context.trained()}
        seconds, start = candidate_allowance(context.study, plan, name, spent), time.perf_counter()
        try:
            trained = train_candidate(problem, plan, name, train, both, seconds)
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
