"""The task and positive class that earlier runs inferred, for as long as they still apply."""

from ruamel.yaml import YAML

from lacre.columns.target import Target
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.samples.ledger import Ledger
from lacre.study.schema import Study
from lacre.table.targets import target_basis


def earlier_target(study: Study, ledger: Ledger) -> Target | None:
    """None once the user has corrected a key that bears on the target."""
    if ledger.terms is None:
        return None
    basis = ledger.terms.target_basis or _basis_of_last_run(study)
    return ledger.terms.target if basis in (None, target_basis(study)) else None


def _basis_of_last_run(study: Study) -> str | None:
    """A ledger of the first format does not say which keys its target was inferred under."""
    store = StudyStore(study.name)
    if (last := store.latest()) is None:
        return None
    frozen = RunFolder(store, last.run).reading("work/study.yaml")
    if not frozen.exists():
        return None
    return target_basis(Study(**YAML(typ="safe", pure=True).load(frozen.read())))
