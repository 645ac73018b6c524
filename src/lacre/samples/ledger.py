"""The sample ledger: every row that a study has seen, and the sample that it was given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import mix, numbered, row_hashes
from lacre.columns.target import Target
from lacre.columns.text import fold, match_names
from lacre.judging.result import Record
from lacre.study.schema import Study
from lacre.version import __version__

TRAIN, TEST, VALIDATION = range(3)
UNDEALT = -1
# In one run, rows of train or test whose target is known too late for the sample that follows.
KNOWN_AFTER_TEST_BEGINS, KNOWN_AFTER_VALIDATION_BEGINS = 3, 4
LEDGER_FORMAT = 1
_DECIDE_A_DEAL = ("by", "column", "test_from", "validation_from", "sizes")
ENTRY_TYPES = {
    "key": "uint64",  # given once; what models and looks refer to
    "identity": "int16",  # which of the terms' identities made the fingerprint
    "fingerprint": "uint64",
    "label": "uint64",  # a hash that tells apart rows with one fingerprint
    "stratum": "uint64",  # as dealt, so that editing a sealed target moves no other row
    "group": "uint64",
    "sample": "int8",
    "learned": "bool",  # ever in train or test
    "present": "bool",  # in the table at the last run
}


class Identity(Record):
    """The columns by which a row is recognised."""

    columns: list[str]
    is_id: bool

    def fingerprints(self, table: pd.DataFrame) -> np.ndarray | None:
        found = match_names(self.columns, table.columns)
        if len(found) < len(self.columns):
            return None
        return row_hashes(table, [found[name] for name in self.columns])


class Terms(Record):
    """What the ledger was dealt under."""

    format: int = LEDGER_FORMAT
    target: Target
    identities: list[Identity]
    split: dict[str, Any]
    seed: int
    edges: list[float]
    """Regression: the bounds between the strata."""
    cut_offs: list[float | None]
    target_basis: str = ""
    """A digest of the keys from which the task and the positive class were inferred."""
    origin: str | None = None
    """The study that first dealt these rows, if this one took the deal over."""
    read_by: str = __version__
    """The release that read the rows from which the fingerprints were made."""

    def deals_like(self, study: Study) -> bool:
        """Keys that a later release adds to `split` must not deal stored rows again."""
        split = study.split.model_dump()
        return all(self.split[key] == split[key] for key in _DECIDE_A_DEAL)


def _no_entries() -> pd.DataFrame:
    return pd.DataFrame({name: np.array([], dtype=kind) for name, kind in ENTRY_TYPES.items()})


@dataclass(frozen=True)
class Ledger:
    terms: Terms | None = None
    entries: pd.DataFrame = field(default_factory=_no_entries)
    last_table: Callable[[], pd.DataFrame | None] = lambda: None
    """The source as the last run froze it, for when the rows no longer look as they did."""
    of_other_studies: Callable[[], Iterable[tuple[str, "Ledger"]]] = tuple

    @property
    def identities(self) -> list[Identity]:
        return self.terms.identities if self.terms else []

    def same_as(self, other: "Ledger") -> bool:
        return self.terms == other.terms and self.entries.equals(other.entries)

    def with_terms(self, **changes: object) -> "Ledger":
        assert self.terms is not None
        return replace(self, terms=self.terms.model_copy(update=changes))

    def identity_for(self, study: Study, table: pd.DataFrame) -> Identity:
        if study.id:
            return Identity(columns=sorted(study.id, key=fold), is_id=True)
        for identity in self.identities:
            if not identity.is_id and len(match_names(identity.columns, table)) == len(
                identity.columns
            ):
                return identity
        columns = table.columns.drop(study.target, errors="ignore")
        return Identity(columns=sorted(columns, key=fold), is_id=False)

    def recognise(self, table: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
        """For each row, the position of its entry, or -1."""
        found = np.full(len(table), -1)
        for number, identity in reversed(list(enumerate(self.identities))):
            entries = np.flatnonzero(self.entries["identity"] == number)
            prints = identity.fingerprints(table) if len(entries) and (found < 0).any() else None
            if prints is not None:
                rows, known = np.flatnonzero(found < 0), self.entries.iloc[entries]
                pairs = pair_up(
                    prints[rows],
                    labels[rows],
                    known["fingerprint"].to_numpy(),
                    known["label"].to_numpy(),
                )
                found[rows[pairs >= 0]] = entries[pairs[pairs >= 0]]
        return found

    def new_keys(self, prints: np.ndarray) -> np.ndarray:
        return mix(numbered(prints), len(self.entries))

    def with_rows(self, terms: Terms, rows: pd.DataFrame, found: np.ndarray) -> "Ledger":
        """The next ledger. An entry keeps its place; the rows that are not `found` go last."""
        known, columns = found >= 0, {}
        for name, kind in ENTRY_TYPES.items():
            before, now = self.entries[name].to_numpy().copy(), rows[name].to_numpy()
            if name == "present":
                before[:] = False
            before[found[known]] = now[known]
            columns[name] = np.concatenate([before, now[~known]]).astype(kind)
        return Ledger(terms, pd.DataFrame(columns))


def pair_up(
    prints: np.ndarray, labels: np.ndarray, known_prints: np.ndarray, known_labels: np.ndarray
) -> np.ndarray:
    """For each row, the position of the known row with its fingerprint, or -1.

    Look-alike rows pair up by place and label, then by label, then by place.
    """
    found, known = np.full(len(prints), -1), np.arange(len(known_prints))
    for way in (
        lambda print_, label: mix(numbered(print_), label),
        lambda print_, label: numbered(mix(print_, label)),
        lambda print_, label: numbered(print_),
    ):
        rows = np.flatnonzero(found < 0)
        index = pd.Index(way(known_prints[known], known_labels[known]))
        hits = index.get_indexer(way(prints[rows], labels[rows]))
        found[rows[hits >= 0]] = known[hits[hits >= 0]]
        known = np.delete(known, hits[hits >= 0])
    return found
