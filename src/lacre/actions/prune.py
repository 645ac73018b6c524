"""Removing old run folders."""

from datetime import UTC, datetime, timedelta

from lacre.actions.studies import StudyLike, opened
from lacre.columns.errors import StudyError
from lacre.records.mlflow_client import has_store
from lacre.records.moves import Champion
from lacre.records.registry import Registry
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore, explorations

_MAY_STILL_RUN = timedelta(days=7)
_LEDGER_STATES = 5


def prune(study: StudyLike, keep: int, *, dry_run: bool = False) -> list[str]:
    """Remove all but the last `keep` finished runs' and explorations' folders; return the names.

    The folders of the champion and of those that a rollback would restore always stay, as do
    the ledger, the looks and every model version.
    """
    with opened(study) as loaded:
        if keep < 1:
            raise StudyError("keep must be 1 or more: the last run is what `unchanged` repeats.")
        store = StudyStore(loaded.name)
        explored = [each.run for each in explorations(store)]
        kept = {each.run for each in store.finished(last=keep)}
        kept |= {*explored[-keep:], *_champions_runs(store)}
        old = [run for run in store.runs.names() if run not in kept and _is_over(store, run)]
        if not dry_run:
            for run in old:
                store.remove_run(run)
            ledger = store.place / "ledger"
            for state in ledger.names()[:-_LEDGER_STATES]:
                (ledger / state).remove()
        return old


def _champions_runs(store: StudyStore) -> set[str]:
    if not has_store():
        return set()
    registry = Registry(store.study)
    versions = map(registry.find, Champion(store, registry).line())
    return {version.tags.get("lacre.run", "") for version in versions if version}


def _is_over(store: StudyStore, run: str) -> bool:
    """A folder's name is no guide: a scheduled run is named after a date that may be long past."""
    folder = RunFolder(store, run)
    if folder.has_done("register") or folder.has_done("explore") or store.was_removed(run):
        return True
    changed = (store.runs / run).changed()
    return changed is not None and changed < datetime.now(UTC) - _MAY_STILL_RUN
