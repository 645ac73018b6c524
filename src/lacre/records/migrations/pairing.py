"""Finding the rows that a run froze among today's, although some cells are now read differently.

A later release may read 0.55 as 55, or ":" as a blank. Rows are paired by the cells that have
stayed the same, so no earlier way of reading has to be kept. Where in doubt, a row gets no partner.
"""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes, mix
from lacre.columns.text import is_date, is_number
from lacre.samples.ledger import pair_up

_NEARLY_ALL = 0.9


def partners_of(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """For each old row, the position of the same row among the new ones, or -1.

    Both tables have the same columns.
    """
    was, now = _cells(old), _cells(new)
    # A value that is nowhere in its column any more may have been read differently. So may any
    # value of a column that is mostly such, and any time, since times can move onto one another.
    gone = np.column_stack([~np.isin(a, b) for a, b in zip(was.T, now.T, strict=True)])
    mostly = gone.mean(axis=0) > 0.5
    retyped = np.array([(old[n].dtype == "str") != (new[n].dtype == "str") for n in old])
    doubtful = gone | mostly | np.array([is_date(old[name]) for name in old])
    partners = _equal_rows(was, now, _in_order(was, now, doubtful))
    partners = _alike_rows(was, now, partners, gone, retyped)
    changed = (was[partners >= 0] != now[partners[partners >= 0]]).any(axis=0)
    partners = _alike_rows(was, now, partners, doubtful | changed, retyped)
    # One more column may have changed into values that it already held.
    loose = doubtful.all(axis=0) | changed
    loose[_likeliest_changed(was * ~loose, now * ~loose, partners)] = True
    partners = _alike_rows(was, now, partners, doubtful | loose, retyped)
    # Numbers on another scale keep their order.
    for place, name in enumerate(old):
        a, b = old[name], new[name]
        if mostly[place] and is_number(a) and is_number(b) and a.nunique() == b.nunique():
            was[:, place], now[:, place] = (
                mix(cell_hashes(each.rank(method="dense")), place) for each in (a, b)
            )
    return _equal_rows(was, now, partners)


def _cells(table: pd.DataFrame) -> np.ndarray:
    """A hash of each cell, such that the sum over any of the columns is a hash of those."""
    return np.column_stack([mix(cell_hashes(table[name]), n) for n, name in enumerate(table)])


def _in_order(was: np.ndarray, now: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """Pair by place, if rows have come or gone at one end only and far more agree than by chance."""
    partners, places = np.full(len(was), -1), np.arange(min(len(was), len(now)))
    for old, new in ((places, places), (len(was) - 1 - places, len(now) - 1 - places)):
        here, beside = ((was[old] != now[each]) & ~unknown[old] for each in (new, np.roll(new, 1)))
        all_but_worst = np.arange(was.shape[1]) != here.sum(axis=0).argmax()
        for columns in (slice(None), all_but_worst):
            differ, by_chance = here[:, columns].any(axis=1), beside[:, columns].any(axis=1)
            if differ.sum() * 10 < by_chance.sum() - 10:
                partners[old[~differ]] = new[~differ]
                return partners
    return partners


def _waiting(partners: np.ndarray, new_rows: int) -> tuple[np.ndarray, np.ndarray]:
    return np.flatnonzero(partners < 0), np.delete(np.arange(new_rows), partners[partners >= 0])


def _likeliest_changed(was: np.ndarray, now: np.ndarray, partners: np.ndarray) -> int:
    """The column without which most of the waiting rows would each have a partner of its own."""
    old, new = _waiting(partners, len(now))
    without = zip(was.sum(axis=1) - was.T, now[new].sum(axis=1) - now[new].T, strict=True)
    found = [(np.isin(a[old], b) & ~pd.Index(a).duplicated(False)[old]).sum() for a, b in without]
    return int(np.argmax(found))


def _equal_rows(was: np.ndarray, now: np.ndarray, partners: np.ndarray) -> np.ndarray:
    old, new = _waiting(partners, len(now))
    a, b = was[old].sum(axis=1), now[new].sum(axis=1)
    pairs = pair_up(a, a, b, b)
    partners[old[pairs >= 0]] = new[pairs[pairs >= 0]]
    return partners


def _alike_rows(
    was: np.ndarray, now: np.ndarray, partners: np.ndarray, unknown: np.ndarray, retyped: np.ndarray
) -> np.ndarray:
    """Pair the rows that are equal but for their `unknown` cells, where there is only one way."""
    whole_was, whole_now = was.sum(axis=1), now.sum(axis=1)
    kinds = len(pd.unique(whole_was))
    patterns, counts = np.unique(unknown[partners < 0], axis=0, return_counts=True)
    for pattern in patterns[np.lexsort((-counts, patterns.sum(axis=1)))]:
        rest_was = whole_was - was[:, pattern].sum(axis=1)
        # Unless the other columns tell rows apart, one that has left would pair with a new one.
        if (pattern & ~retyped).any() and len(pd.unique(rest_was)) < _NEARLY_ALL * kinds:
            continue
        old, new = _waiting(partners, len(now))
        rest_now = whole_now[new] - now[:, pattern][new].sum(axis=1)
        rivalled = np.isin(rest_was[old], _shared(rest_was[old], whole_was[old]))
        old = old[(unknown[old] == pattern).all(axis=1) & ~rivalled]
        single = ~np.isin(rest_now, _shared(rest_now, whole_now[new]))
        a, b = rest_was[old], rest_now[single]
        pairs = pair_up(a, a, b, b)
        partners[old[pairs >= 0]] = new[single][pairs[pairs >= 0]]
    return partners


def _shared(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """The hashes of some columns that belong to more than one kind of row."""
    kinds = pd.Series(parts[~pd.Series(wholes).duplicated().to_numpy()])
    return kinds[kinds.duplicated()].to_numpy()
