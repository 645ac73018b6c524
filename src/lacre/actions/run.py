"""A run without Airflow, and reading the result of any run."""

from collections.abc import Callable

from lacre.judging.result import Result
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore, run_id
from lacre.stages.pipeline import MAPPED, STAGES, Order, perform
from lacre.study.errors import RunError, StudyError

Progress = Callable[[str], None]


def run_direct(order: Order, progress: Progress = lambda step: None) -> Result:
    study, run = order.study.name, run_id()
    first, *rest = STAGES
    progress(first)
    manifest = perform(first, study, run, order=order)
    for stage in [] if manifest.repeats else rest:
        if stage != MAPPED:
            progress(stage)
            manifest = perform(stage, study, run)
            continue
        for place, name in enumerate(manifest.plan.candidates):
            progress(f"{stage} {name}")
            perform(stage, study, run, candidate=place)
    return result_of(study, run)


def result_of(study: str, run: str) -> Result:
    """The result of a run that has ended, or the error that ended it."""
    store = StudyStore(study)
    folder = RunFolder(store, store.answering_run(run))
    if folder.has_done("register"):
        return folder.result().model_copy(update={"unchanged": folder.run != run})
    receipt = store.receipt(run)
    if receipt and receipt.kind == "fault":
        raise StudyError(receipt.text)
    raise RunError(receipt.text if receipt else "the run stopped before it had a result")
