"""The DAG's tasks, one file each, and the way to perform one. Importing this loads nothing heavy."""

import importlib
import logging
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lacre.library_warnings import data_warnings_hidden
from lacre.study.errors import RunError
from lacre.study.language import N_, _, speaking
from lacre.study.schema import Study
from lacre.study.secrets import redact

if TYPE_CHECKING:
    import pandas as pd

    from lacre.reading.request import Resolver
    from lacre.runs.context import Context

log = logging.getLogger(__name__)

STAGES = {
    "ingest": "Freezes the study and its rows in the run folder. If neither has changed since the "
    "last finished run, the other tasks are skipped.",
    "clean": "Applies the row filters, sets aside rows with no target, and counts what it drops.",
    "split": "Gives each row its sample: train (fitting), test (selection) or validation (final). "
    "Fixes the column types, audits the features and plans the candidates.",
    "train": "Fits one candidate on train (fitting), with its predictions out of fold.",
    "evaluate": "Blends, scores every candidate on test (selection), picks the winner and refits it.",
    "validate": "Opens validation (final), scores the winner once, and stores the verdict.",
    "register": "Registers the model version, moves the champion if the verdict says so, and "
    "publishes the report. Fails, after saving everything, if the verdict is `rejected`.",
}
MAPPED = "train"
EXPLORING = [*list(STAGES)[: list(STAGES).index("validate")], "explore"]
_TITLES = [
    *(N_("ingest"), N_("clean"), N_("split"), N_("train")),
    *(N_("evaluate"), N_("validate"), N_("register"), N_("explore")),
]


def step_title(step: str) -> str:
    """A line of progress in the reader's language. A candidate's name may follow the stage's."""
    from lacre.judging.rulings import candidate_title

    stage, _space, candidate = step.partition(" ")
    return (
        f"{_(stage)} {candidate and candidate_title(candidate)}".strip()
        if stage in _TITLES
        else step
    )


@dataclass(frozen=True)
class RunRequest:
    """What `ingest` starts from. Later stages read only the run folder."""

    study: Study
    resolver: "Resolver"
    data: "pd.DataFrame | None" = None
    force: bool = False
    airflow_url: str | None = None
    explore: bool = False
    """Stop after `evaluate`, and leave validation unopened."""
    label: str | None = None


def perform(
    stage: str,
    study: str,
    run: str,
    *,
    request: RunRequest | None = None,
    candidate: int | None = None,
) -> Any:
    """The stage's manifest: the stored one if the stage has been done, or else a new one."""
    from lacre.runs.context import Context

    module = importlib.import_module(f"lacre.stages.{stage}")
    context = Context(study, run, stage if candidate is None else f"{stage}-{candidate}")
    try:
        if context.folder.has_done(context.task):
            return context.folder.manifest(context.task, module.Manifest)
        with data_warnings_hidden():
            if request:
                return module.run(context, _noted(context, request))
            if context.exploring and stage not in EXPLORING:
                raise RunError(f"an exploration has no task '{stage}'")
            start = time.thread_time()
            context.tracker.resume(context.ingested.mlflow_run_id)
            with speaking(context.study.language):
                manifest = module.run(context, *([] if candidate is None else [candidate]))
        overhead = time.thread_time() - start  # fits run on other threads
        return context.folder.commit(manifest.model_copy(update={"overhead": overhead}))
    except BaseException as error:
        _record_failure(context, error)
        raise


def _noted(context: "Context", request: RunRequest) -> RunRequest:
    """Store how the run was requested, for the later stages. An exploration is always forced."""
    from lacre.runs.context import INTENT
    from lacre.runs.manifests import Intent

    if request.explore or request.force:
        intent = Intent(explore=request.explore, label=request.label, force=request.force)
        context.folder.write_record(INTENT, intent)
    else:
        (context.folder.place / INTENT).remove()  # left by an earlier try
    return replace(request, force=request.force or request.explore)


def _record_failure(context: "Context", error: BaseException) -> None:
    from lacre.records.study_store import Receipt

    receipt = Receipt.of(error, context.task)

    def end_mlflow_runs() -> None:
        if context.experiment:
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            context.tracker.end_running(
                context.experiment, status, run=context.run, others=False, reason=receipt.text
            )

    for step in (lambda: context.store.leave_receipt(context.run, receipt), end_mlflow_runs):
        try:
            step()
        except Exception as second:
            # The store that is down may be the very cause; the first error is the one to show.
            log.warning("The failure could not be recorded: %s", redact(str(second)))
