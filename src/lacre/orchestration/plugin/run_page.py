"""A DAG run's Report tab: its own report, or else what became of the run."""

from lacre.actions.overview import has_ended, scoring_outcome
from lacre.orchestration.dags.addresses import run_path
from lacre.orchestration.dags.failures import TRIGGER_A_NEW_RUN
from lacre.orchestration.plugin.dag_runs import KnownDag, KnownRun
from lacre.orchestration.plugin.pages import Page, notice, report_page
from lacre.records.study_store import Receipt, StudyStore, started
from lacre.study.language import N_

_NOT_EXPLORED = ["register", "validate"]
_UNCHANGED = N_(
    "This run is unchanged. Neither the study nor its data had changed since the run of {time} "
    "UTC, so nothing was trained, and the report below is that run's. To train again anyway, "
    "trigger a run with Force."
)


def run_page(dag: KnownDag, run: KnownRun) -> Page:
    store = StudyStore(dag.study)
    if run.under_way:
        return _under_way(dag, run, _receipt(dag, store, run))
    if dag.scores:
        report = store.scores / run.folder / "report.html"
        if run.state == "success" and report.exists():
            return report_page(report)
    elif has_ended(store, answering := store.answering_run(run.folder)):
        page = stored_report(store, answering)
        if answering == run.folder:
            return page
        return page.with_banner(_UNCHANGED, time=f"{started(answering):%Y-%m-%d %H:%M}")
    return _without_report(dag, store, run)


def stored_report(store: StudyStore, run: str) -> Page:
    report = store.runs / run / "report.html"
    return report_page(report) if report.exists() else _pruned()


def last_scoring_page(store: StudyStore) -> Page:
    if (found := scoring_outcome(store)) is None:
        return notice("No report", "No scoring has ended.")
    if found.failure:
        advice = "Remove the cause, and score again."
        return notice("The last scoring failed", advice, cause=found.failure)
    return report_page(store.scores / found.last.run / "report.html")


def _receipt(dag: KnownDag, store: StudyStore, run: KnownRun) -> Receipt | None:
    return store.scoring_failure(run.folder) if dag.scores else store.receipt(run.folder)


def _under_way(dag: KnownDag, run: KnownRun, receipt: Receipt | None) -> Page:
    if dag.gone:
        return notice(
            "This run cannot go on",
            "The study's file has been deleted, renamed or broken, and Airflow does not schedule a "
            "DAG that it cannot load. Restore the file and the run goes on, or mark it as failed.",
        )
    if dag.paused:
        return notice(
            "This run is waiting", "Its DAG is paused. Switch the DAG on to let it go on."
        )
    if retried := run.tasks_in("up_for_retry"):
        cause = receipt.text if receipt and receipt.kind == "error" else ""
        text = f"The task '{retried[0]}' failed, and Airflow will try it again."
        return notice("This run is under way", text, cause=cause)
    running = run.tasks_in("running")
    return notice(
        "This run is under way",
        f"It has reached the task '{running[0]}'."
        if running
        else "Its next task is about to start.",
        "The report appears here by itself when the run ends.",
    )


def _without_report(dag: KnownDag, store: StudyStore, run: KnownRun) -> Page:
    receipt = _receipt(dag, store, run)
    removed = not dag.scores and store.was_removed(run.folder)
    if receipt and receipt.kind == "unchanged":
        return _pruned()
    if removed and (store.has_finished(run.folder) or run.tasks_in("skipped") == _NOT_EXPLORED):
        return _pruned()
    if run.state == "failed":
        return _failed(run, receipt, removed)
    if dag.scores and run.tasks_in("skipped"):
        return notice("Nothing was scored", "The study had no champion yet when this run was made.")
    if dag.scores and (store.scores / run.folder).names() and not receipt:
        return notice("This scoring has no report", "Its MLflow run says where its output went.")
    text = "It was marked as a success before it had a result. Trigger a new run."
    return notice("This run has no report", text)


def _failed(run: KnownRun, receipt: Receipt | None, removed: bool) -> Page:
    task = next(iter(run.tasks_in("failed")), None)
    if removed:
        advice = "It never had a report, and its folder has been pruned. Trigger a new run."
    elif receipt is None:
        advice = "It was stopped from outside: killed, out of memory, or marked as failed."
    elif receipt.kind == "error":
        advice = "Once the cause is gone, clear the failed task, and the run goes on from there."
    elif task in ("ingest", "score"):
        advice = "Correct the study or its data. Then clear this run, or trigger a new one."
    else:
        advice = TRIGGER_A_NEW_RUN
    path = run_path(run.dag_id, run.dag_run_id)
    link = (f"Open the log of '{task}'", f"{path}/tasks/{task}" + "/mapped" * (task == "train"))
    cause = receipt.text if receipt else ""
    return notice("This run failed", advice, cause=cause, link=link if task else None)


def _pruned() -> Page:
    return notice(
        "This run's report is no longer here",
        "The run's folder has been pruned or removed. MLflow keeps a copy among the run's artifacts.",
    )
