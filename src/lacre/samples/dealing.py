"""Dealing new rows into the samples, so that each stratum keeps the study's shares."""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import mix
from lacre.samples.ledger import TEST, TRAIN, UNDEALT, VALIDATION
from lacre.study.sections.split import Sizes

_ORDER = np.array([VALIDATION, TEST, TRAIN])


def deal(rows: pd.DataFrame, sizes: Sizes, seed: int) -> np.ndarray:
    """A sample for each row that has none. Rows of one `group` go together.

    Strata are dealt from the rarest up, each filling what its samples lack. Rows that were once
    learned from come last, and so reach validation only when no others are left.
    """
    shares = np.array([sizes.train, sizes.test, sizes.validation])
    sample = rows["sample"].to_numpy().copy()
    group, names = pd.factorize(rows["group"])
    stratum = pd.factorize(rows["stratum"], sort=True)[0]
    turn = np.lexsort((mix(names.to_numpy(), seed), np.bincount(group, rows["learned"]) > 0))
    waiting = sample == UNDEALT
    for current in np.argsort(np.bincount(stratum), kind="stable"):
        here = stratum == current
        size = np.bincount(group[here & (sample == UNDEALT)], minlength=len(names))
        queue = turn[size[turn] > 0]
        if not len(queue):
            continue
        held = np.bincount(sample[here & (sample != UNDEALT)], minlength=3)
        lacking = np.maximum(shares * here.sum() - held, 0)[_ORDER]
        bounds = (lacking / lacking.sum() * size.sum()).cumsum()[:2]
        middle = size[queue].cumsum() - size[queue] / 2
        given = np.full(len(names), UNDEALT)
        given[queue] = _ORDER[np.searchsorted(bounds - 1e-9, middle)]
        sample = np.where(sample == UNDEALT, given[group], sample)
    _leave_none_empty(sample, group, waiting, shares)
    return sample


def _leave_none_empty(
    sample: np.ndarray, group: np.ndarray, waiting: np.ndarray, shares: np.ndarray
) -> None:
    """A few large groups can all miss a small sample; it then takes the smallest from train."""
    for empty in np.flatnonzero((np.bincount(sample, minlength=3) == 0) & (shares > 0)):
        spare, size = np.unique(group[waiting & (sample == TRAIN)], return_counts=True)
        if len(spare) > 1:
            sample[group == spare[size.argmin()]] = empty
