"""Removing old run folders."""

from datetime import UTC, datetime, timedelta

from lacre.actions.studies import StudyLike, opened
from lacre.records.mlflow_client import has_store
from lacre.records.moves import Champion
from lacre.records.registry import Registry
from lacre.records.study_store import StudyStore, run_id
from lacre.study.errors import StudyError

_MAY_STILL_RUN = timedelta(days=7)
_LEDGER_STATES = 5


def prune(study: StudyLike, keep: int, *, dry_run: bool = False) -> list[str]:
    """Remove all but the last `keep` finished runs' folders, and return the names removed.

    The folders of the champion and of those that a rollback would restore always stay, as do
    the ledger, the looks and every model version.
    """
    with opened(study) as loaded:
        if keep < 1:
            raise StudyError("keep must be 1 or more: the last run is what `unchanged` repeats.")
        store = StudyStore(loaded.name)
        finished = store.finished()
        line = Champion(store, Registry(loaded.name)).line() if has_store() else []
        kept = {
            each.run for each in finished[-keep:] + [f for f in finished if f.model_version in line]
        }
        done, recent = {each.run for each in finished}, run_id(datetime.now(UTC) - _MAY_STILL_RUN)
        old = [
            run for run in store.runs.names() if run not in kept and (run in done or run < recent)
        ]
        if not dry_run:
            for run in old:
                # The manifests go first, so that a folder half removed does not pass for whole.
                (store.runs / run / "manifests").remove()
                (store.runs / run).remove()
            ledger = store.place / "ledger"
            for state in ledger.names()[:-_LEDGER_STATES]:
                (ledger / state).remove()
        return old
