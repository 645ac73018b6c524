"""Columns that give the target away, or nearly."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import gammaln

from lacre.columns.text import is_date, is_number
from lacre.judging.formulas import ranked
from lacre.judging.result import Finding
from lacre.study.language import N_, _

# Balanced accuracy, or share of variance, that one column alone reaches.
LEAK = 0.99
LEAK_OF_VALUES = 0.998
STRONG = 0.85
_MOST_ROWS = 30_000

_BY_BLANK = N_("'{column}' gives the target away by being blank.")
_BY_CUT = N_("'{column}' gives the target away: cutting its values separates the classes.")
_BY_CODE = N_("'{column}' gives the target away: each of its values goes with one target value.")
_BY_ORDER = N_("'{column}' gives the target away: it rises or falls exactly as the target does.")


@dataclass(frozen=True)
class _Power:
    strength: float
    how: str


def find_leaks(features: pd.DataFrame, truth: np.ndarray, task: str) -> list[Finding]:
    rows = _enough_rows(truth, task)
    features, truth = features.iloc[rows], truth[rows]
    regression = task == "regression"
    # With a handful of rows or events, some column separates them by luck.
    telling = _log_arrangements(truth) > np.log(1000 * max(features.shape[1], 1))
    findings = []
    for name in features if telling else []:
        powers = (_on_values if regression else _on_classes)(features[name], truth)
        power = max(powers, key=lambda each: each.strength)
        if power.strength >= (LEAK_OF_VALUES if regression else LEAK):
            remedy = _(
                "List it under features.exclude; or under features.trusted, if it really is known "
                "before the outcome."
            )
            message = _(power.how, column=name)
            findings.append(
                Finding(code="target_leak", columns=[name], message=message, remedy=remedy)
            )
        elif power.strength >= STRONG and len(truth) >= 30:
            message = _("'{column}' alone predicts the target very well.", column=name)
            remedy = _(
                "Was this known beforehand? If not, list it under features.exclude; if so, "
                "features.trusted removes this finding."
            )
            findings.append(
                Finding(code="strong_predictor", columns=[name], message=message, remedy=remedy)
            )
    return findings


def _enough_rows(truth: np.ndarray, task: str) -> np.ndarray:
    """A sample of a large table that keeps its rare classes whole."""
    if len(truth) <= _MOST_ROWS:
        return np.arange(len(truth))
    order = np.random.default_rng(0).permutation(len(truth))
    if task == "regression":
        return order[:_MOST_ROWS]
    turn = pd.Series(order).groupby(truth[order]).cumcount().to_numpy()
    return order[turn < _MOST_ROWS // len(np.unique(truth))]


def _log_arrangements(truth: np.ndarray) -> float:
    counts = np.unique(truth, return_counts=True)[1]
    return float(gammaln(len(truth) + 1) - gammaln(counts + 1).sum())


def _ordered(column: pd.Series) -> bool:
    return is_number(column) or is_date(column)


def _on_classes(column: pd.Series, truth: np.ndarray) -> list[_Power]:
    truth = np.unique(truth, return_inverse=True)[1]
    blank = column.isna().to_numpy()
    powers = [_Power(_lookup(blank.astype(int), truth), _BY_BLANK)]
    for code in np.flatnonzero(np.bincount(truth) >= 10) if truth.max() > 1 and blank.any() else []:
        # Blank for exactly one class of several is a leak too, short of which it is nothing.
        strength = _lookup(blank.astype(int), (truth == code).astype(int))
        powers.append(_Power(strength * (strength >= LEAK), _BY_BLANK))
    values = pd.factorize(column, use_na_sentinel=False)[0]
    powers.append(_Power(_lookup(values, truth), _BY_CODE))
    if _ordered(column) and not blank.all():
        rank = column.rank(method="dense").fillna(0).to_numpy()
        powers.append(_Power(_cuts(rank, truth), _BY_CUT))
    return powers


def _lookup(values: np.ndarray, truth: np.ndarray) -> float:
    """Balanced accuracy of guessing each row's class from the other rows that share its value."""
    sizes = np.bincount(truth)
    table = np.zeros((values.max() + 1, len(sizes)))
    np.add.at(table, (values, truth), 1)
    value, code = np.nonzero(table)
    others = table[value] - np.eye(len(sizes))[code]
    # A class of a row or two can be neither guessed nor missed.
    counted = sizes >= min(3, sizes.max())
    known = others.sum(axis=1) > 0
    right = known & ((others / sizes * counted).argmax(axis=1) == code)
    # A few values that occur once, in a column of repeated codes, are no evidence either way.
    judged = known | (table[value, code][~known].sum() > 0.05 * len(truth))
    total = np.bincount(code, table[value, code] * judged, len(sizes))
    hits = np.bincount(code, table[value, code] * right, len(sizes))
    return float((hits / np.maximum(total, 1))[counted].mean()) if counted.sum() > 1 else 0.0


def _cuts(rank: np.ndarray, truth: np.ndarray) -> float:
    """Balanced accuracy of the best cut; among more classes, of the worst pair of neighbours."""
    medians = pd.Series(rank).groupby(truth).median().sort_values().index
    strengths = []
    for lower, upper in pairwise(medians):
        pair = np.isin(truth, [lower, upper])
        _scores, hits, misses = ranked(truth[pair] == upper, rank[pair], np.ones((1, pair.sum())))
        gap = np.abs(hits.cumsum() / hits.sum() - misses.cumsum() / misses.sum()).max()
        strengths.append(0.5 + gap / 2)
    return float(min(strengths))


def _on_values(column: pd.Series, truth: np.ndarray) -> list[_Power]:
    target = pd.Series(truth).rank().to_numpy()
    target = target - target.mean()
    values = pd.factorize(column, use_na_sentinel=False)[0]
    size, total = np.bincount(values)[values], np.bincount(values, target)[values]
    guess = (total - target) / np.maximum(size - 1, 1)
    powers = [_Power(1 - ((target - guess) ** 2).sum() / (target**2).sum(), _BY_CODE)]
    present = column.notna().to_numpy()
    if _ordered(column) and present.sum() >= max(10, len(truth) / 2):
        pair = pd.DataFrame({"column": column[present].rank().to_numpy(), "truth": truth[present]})
        correlation = pair.corr(method="spearman").iloc[0, 1]
        powers.append(_Power(float(np.nan_to_num(correlation)) ** 2, _BY_ORDER))
    return powers
