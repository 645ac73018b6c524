"""A run or an exploration without Airflow, and reading the result of any run."""

from collections.abc import Callable
from dataclasses import replace

from lacre.actions.alerts import alerting
from lacre.columns.errors import StudyError
from lacre.judging.result import Exploration, Result
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore, load, run_id
from lacre.stages import EXPLORING, MAPPED, STAGES, RunRequest, perform, step_title
from lacre.study.errors import RunError

Progress = Callable[[str], None]


def run_direct(request: RunRequest, progress: Progress = lambda step: None) -> Result:
    run = run_id()
    with alerting(request.study, run, request.resolver):
        _perform_all(list(STAGES), run, request, progress)
    return result_of(request.study.name, run)


def explore_direct(request: RunRequest, progress: Progress = lambda step: None) -> Exploration:
    run = run_id()
    _perform_all(EXPLORING, run, replace(request, explore=True), progress)
    return _exploration(RunFolder(StudyStore(request.study.name), run))


def _perform_all(stages: list[str], run: str, request: RunRequest, progress: Progress) -> None:
    study, (first, *rest) = request.study.name, stages
    progress(step_title(first))
    manifest = perform(first, study, run, request=request)
    for stage in [] if manifest.repeats else rest:
        if stage != MAPPED:
            progress(step_title(stage))
            manifest = perform(stage, study, run)
            continue
        for place, name in enumerate(manifest.plan.candidates):
            progress(step_title(f"{stage} {name}"))
            perform(stage, study, run, candidate=place)


def _exploration(folder: RunFolder) -> Exploration:
    found = load(folder.place / "result.json", Exploration)
    found._report = (folder.place / "report.html").read().decode()
    return found


def result_of(study: str, run: str) -> Result:
    """The result of a run that has ended, or the error that ended it."""
    store = StudyStore(study)
    folder = RunFolder(store, store.answering_run(run))
    if folder.has_done("explore"):
        return _exploration(folder)
    if folder.has_done("register"):
        return folder.result().model_copy(update={"unchanged": folder.run != run})
    receipt = store.receipt(run)
    if receipt and receipt.kind == "fault":
        raise StudyError(receipt.text)
    raise RunError(receipt.text if receipt else "the run stopped before it had a result")
