"""Bringing the ledger and the kept predictions of an earlier release up to date.

Both know a row by a hash of its cells, which changes if a later release reads one differently.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from lacre.columns.fingerprints import cell_hashes, row_hashes
from lacre.columns.names import match_names
from lacre.columns.text import is_date
from lacre.records.migrations.pairing import partners_of
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.samples.ledger import Ledger
from lacre.study.schema import Study
from lacre.table.targets import target_basis

_A_YEAR = np.timedelta64(366, "D")


def with_target_basis(ledger: Ledger, store: StudyStore) -> Ledger:
    """The first release did not note which keys its target was inferred under."""
    terms = ledger.terms
    if terms is None or terms.target_basis or (last := store.latest()) is None:
        return ledger
    frozen = RunFolder(store, last.run).reading("work/study.yaml")
    if not frozen.exists():
        return ledger
    study = Study(**YAML(typ="safe", pure=True).load(frozen.read()))
    return ledger.with_terms(target_basis=target_basis(study))


def rehashed(ledger: Ledger, rows: pd.DataFrame) -> Ledger:
    """The ledger as this release would have written it. `rows` is the source as it is read today."""
    terms = ledger.terms
    if terms is None or (last := ledger.last_table()) is None:
        return ledger
    shared, target = match_names(last.columns, rows.columns), terms.target.name
    if not shared:
        return ledger
    labels = cell_hashes(last[target]) if target in last else np.zeros(len(last), np.uint64)
    places = ledger.recognise(last, labels)
    today = rows[list(shared.values())].set_axis(list(shared), axis=1)
    times = [
        name for name in terms.split["column"] if terms.split["by"] == "time" and name in today
    ]
    partners = partners_of(last[list(shared)], today)
    paired = (places >= 0) & (partners >= 0)
    before, places, labels = last[paired], places[paired], labels[paired]
    after = before.assign(**{name: today[name].array.take(partners[paired]) for name in today})

    entries = ledger.entries.copy()
    for number, identity in enumerate(terms.identities):
        if (prints := identity.fingerprints(after)) is not None:
            own = entries["identity"].to_numpy()[places] == number
            entries.loc[places[own], "fingerprint"] = prints[own]
    if target in after:
        own = entries["label"].to_numpy()[places] == labels
        entries.loc[places[own], "label"] = cell_hashes(after[target])[own]
    if any(_years_apart(before[name], after[name]) for name in times):
        # The rows were in the wrong order, so they are dealt again, as when the split has changed.
        ledger = ledger.with_terms(split=terms.split | {"column": []})
    return replace(
        ledger,
        entries=entries,
        last_table=lambda: last if after.empty else pd.concat([after, last[~paired]]).sort_index(),
    )


def _years_apart(before: pd.Series, after: pd.Series) -> bool:
    if not (is_date(before) and is_date(after)):
        return False
    return bool((np.abs(before.to_numpy("M8[s]") - after.to_numpy("M8[s]")) > _A_YEAR).any())


def places_by_earlier_keys(
    folder: RunFolder, rows: pd.DataFrame, names: list[str], target: str
) -> pd.Series:
    """The position among `rows` of each row that the run froze, by its hash of `names` then."""
    nothing = pd.Series(np.empty(0, int), np.empty(0, np.uint64))
    if not folder.reading("source.parquet").exists():
        return nothing
    frozen = folder.table("source.parquet")
    keyed = match_names(names, frozen.columns)
    # The target was blank when the prediction was made.
    shared = match_names(frozen.columns.drop(target, errors="ignore"), rows.columns)
    if len(keyed) < len(names) or not shared:
        return nothing
    today = rows[list(shared.values())].set_axis(list(shared), axis=1)
    places = pd.Series(
        partners_of(frozen[list(shared)], today), row_hashes(frozen, list(keyed.values()))
    )
    return places[(places >= 0) & ~places.index.duplicated(keep=False)]
