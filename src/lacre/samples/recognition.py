"""Finding the ledger's rows in a table whose ids were respelt, or whose columns have changed.

The ledger holds only fingerprints, which such a change breaks. The table that the last run froze
still has them, so its rows are paired with today's by whatever has stayed the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes, mix, row_hashes
from lacre.columns.text import as_text, folded, match_names
from lacre.samples.ledger import Identity, Ledger, pair_up

_NEARLY_ALL = 0.9
_FEWEST_AS_EVIDENCE = 10


@dataclass(frozen=True)
class _Side:
    """Rows that wait for a partner: those that have vanished, or those that have appeared."""

    cells: pd.DataFrame
    """Without the target and the id."""
    ids: pd.DataFrame
    labels: np.ndarray

    def prints(self, columns: list[str]) -> np.ndarray:
        return mix(row_hashes(self.cells, columns), self.labels)

    @property
    def bare_ids(self) -> np.ndarray:
        """Equal for 5, 00005 and A5, in whichever order the id's columns come."""
        total = np.zeros(len(self.ids), np.uint64)
        for name in self.ids:
            letters = folded(as_text(self.ids[name])).str.replace(r"[\W_]", "", regex=True)
            digits = letters.str.replace(r"\D", "", regex=True)
            total += cell_hashes(digits.str.lstrip("0").where(digits != "", letters))
        return total


def recognise_changed(
    ledger: Ledger, identity: Identity, table: pd.DataFrame, labels: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """`found`, completed with the entries of rows that look new only because of such a change."""
    present = ledger.entries["present"].to_numpy()
    vanished = present.copy()
    vanished[found[found >= 0]] = False
    if ledger.terms is None or not vanished.any() or (found >= 0).all():
        return found
    before = ledger.identities[ledger.entries["identity"][present].iloc[0]]
    by_id, lost = before.is_id and identity.is_id, before.fingerprints(table.head(0)) is None
    wholesale = lost or (found >= 0).sum() <= (1 - _NEARLY_ALL) * min(present.sum(), len(table))
    if not (by_id or wholesale) or (last := ledger.last_table()) is None:
        return found

    def side(rows: pd.DataFrame, known_by: Identity, hashes: np.ndarray) -> _Side:
        assert ledger.terms is not None
        ids = list(match_names(known_by.columns * by_id, rows.columns).values())
        target = match_names([ledger.terms.target.name], rows.columns).values()
        return _Side(rows.drop(columns=[*ids, *target]), rows[ids], hashes)

    name = ledger.terms.target.name
    hashes = cell_hashes(last[name]) if name in last else np.zeros(len(last), np.uint64)
    entries = ledger.recognise(last, hashes)
    was, now = np.flatnonzero((entries >= 0) & vanished[entries]), np.flatnonzero(found < 0)
    if not len(was):
        return found
    old = side(last.iloc[was], before, ledger.entries["label"].to_numpy()[entries[was]])
    new = side(table.iloc[now], identity, labels[now])
    ways = _by_id(old, new) if by_id else _by_content(old, new, lost)
    pairs = max(ways, key=lambda each: (each >= 0).sum(), default=np.full(len(now), -1))
    found = found.copy()
    found[now[pairs >= 0]] = entries[was][pairs[pairs >= 0]]
    return found


def labels_agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether paired rows have the same target far more often than unrelated rows would."""
    if len(ours) < _FEWEST_AS_EVIDENCE:
        return False
    first, second = (pd.Series(each).value_counts(normalize=True) for each in (ours, theirs))
    chance = float(first.mul(second, fill_value=0).sum())
    return bool((ours == theirs).mean() - chance > 0.8 * (1 - chance) + 1e-9)


def _by_id(old: _Side, new: _Side) -> Iterator[np.ndarray]:
    shared = match_names(old.cells.columns, new.cells.columns)
    was, now = old.prints(list(shared)), new.prints(list(shared.values()))
    bare_was, bare_now = old.bare_ids, new.bare_ids
    pairs = pair_up(mix(now, bare_now), new.labels, mix(was, bare_was), old.labels)
    if _nearly_all(pairs, old):
        yield pairs
    pairs = pair_up(bare_now, new.labels, bare_was, old.labels)
    if labels_agree(new.labels[pairs >= 0], old.labels[pairs[pairs >= 0]]):
        yield pairs
    pairs = pair_up(now, new.labels, was, old.labels)
    if _beyond_chance(pairs, was, old):
        yield pairs


def _by_content(old: _Side, new: _Side, lost: bool) -> Iterator[np.ndarray]:
    shared = match_names(old.cells.columns, new.cells.columns)
    kept = {
        a: b for a, b in shared.items() if next(_likenesses(old.cells[[a]], new.cells[[b]])) >= 0.5
    }
    for columns in ({**kept, **_renamed(old, new, shared)}, kept):
        was, now = old.prints(list(columns)), new.prints(list(columns.values()))
        pairs = pair_up(now, new.labels, was, old.labels)
        if (lost and kept == shared and columns) or _beyond_chance(pairs, was, old):
            yield pairs


def _renamed(old: _Side, new: _Side, shared: dict[str, str]) -> dict[str, str]:
    """Each column that has gone, with the new column that holds its values."""
    gone, spare = old.cells.drop(columns=[*shared]), new.cells.drop(columns=[*shared.values()])
    if gone.empty or spare.empty:
        return {}
    renamed, free = {}, np.ones(len(spare.columns), bool)
    for name, likeness in zip(gone, _likenesses(gone, spare), strict=True):
        best = (likeness * free).argmax()
        if free[best] and likeness[best] >= _NEARLY_ALL:
            renamed[name], free[best] = spare.columns[best], False
    return renamed


def _likenesses(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[np.ndarray]:
    """For each old column and each new one: the share of the shorter's cells that both hold."""
    tallies = [np.unique(cell_hashes(new[name]), return_counts=True) for name in new]
    values, counts = (np.concatenate(each) for each in zip(*tallies, strict=True))
    column = np.repeat(np.arange(len(tallies)), [len(each) for each, _counts in tallies])
    sought = pd.Index(values)
    for name in old:
        own, times = np.unique(cell_hashes(old[name]), return_counts=True)
        places = pd.Index(own).get_indexer(sought)
        both = np.flatnonzero(places >= 0)
        common = np.minimum(times[places[both]], counts[both])
        yield np.bincount(column[both], common, len(tallies)) / min(len(old), len(new))


def _nearly_all(pairs: np.ndarray, old: _Side) -> bool:
    return bool((pairs >= 0).sum() >= _NEARLY_ALL * min(len(pairs), len(old.labels)))


def _beyond_chance(pairs: np.ndarray, prints: np.ndarray, old: _Side) -> bool:
    """Rows of few distinct values all have look-alikes, so only their order can vouch for them."""
    partners = pairs[pairs >= 0]
    if len(partners) < _FEWEST_AS_EVIDENCE or not _nearly_all(pairs, old):
        return False
    distinct = len(np.unique(prints))
    return distinct >= _NEARLY_ALL * len(prints) or bool(
        distinct > 1 and (np.diff(partners) > 0).all()
    )
