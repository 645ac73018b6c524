"""Columns that give the target away, or nearly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import gammaln

from lacre.audit.catalogue import Notice, check, once_per_subject
from lacre.audit.entities import shared_entity
from lacre.audit.study_lines import excluding, trusting
from lacre.audit.subjects import Audited
from lacre.columns.text import is_date, is_number
from lacre.judging.formulas import ranked
from lacre.samples.splits import split_of
from lacre.study.language import N_, _
from lacre.study.schema import Study

# Balanced accuracy, or share of variance, that one column alone reaches.
LEAK = 0.99
LEAK_OF_VALUES = 0.998
STRONG = 0.85
_MOST_ROWS = 30_000

_BY_BLANK = N_("'{column}' gives the target away: whether it is blank tells the answer.")
_BY_CUT = N_("'{column}' gives the target away: whether it is high or low tells the answer.")
_BY_CODE = N_("'{column}' gives the target away: each of its values goes with one target value.")
_BY_ORDER = N_("'{column}' gives the target away: it rises or falls exactly as the target does.")


@dataclass(frozen=True)
class _Power:
    strength: float
    how: str


@check("target_leak", about=Audited, holds=True)
def single_leaks(seen: Audited) -> Iterator[Notice]:
    for name in leaking(seen):
        message = _(_powers(seen)[name].how, column=name)
        yield Notice(message, [name], leak_remedy(seen.study, [name]))


@check("strong_predictor", about=Audited)
def strong_predictors(seen: Audited) -> Iterator[Notice]:
    for name, power in _powers(seen).items():
        if power.strength >= STRONG and len(seen.truth) >= 30 and name not in leaking(seen):
            message = _(
                "'{column}' predicts the target very well on its own. Check that its value was "
                "known before the outcome.",
                column=name,
            )
            yield Notice(message, [name], leak_remedy(seen.study, [name]))


def leak_remedy(study: Study, columns: list[str], culprits: list[str] | None = None) -> str:
    return _(
        "If this was recorded after the outcome, leave it out with `{exclude}`. If it really is "
        "known beforehand, say so with `{trust}`.",
        exclude=excluding(study, culprits or columns),
        trust=trusting(study, columns),
    )


def leaking(seen: Audited) -> list[str]:
    """The columns that give the target away on their own."""
    bar = LEAK if seen.target.classes else LEAK_OF_VALUES
    return [name for name, power in _powers(seen).items() if power.strength >= bar]


@once_per_subject
def _powers(seen: Audited) -> dict[str, _Power]:
    rows = enough_rows(seen.task.groups(seen.truth))
    truth, names = seen.truth[rows], seen.suspects
    # With a handful of rows or events, some column separates them by luck.
    if _log_arrangements(truth) <= np.log(1000 * max(len(names), 1)):
        return {}
    measure = _on_classes if seen.target.classes else _on_values
    found = {}
    for name in names:
        powers = measure(seen.rows[name].iloc[rows], truth)
        best = max(powers, key=lambda each: each.strength)
        if best.how == _BY_CODE and best.strength >= STRONG and _marks_individuals(seen, name):
            best = max((p for p in powers if p is not best), key=lambda each: each.strength)
        found[name] = best
    return found


def _marks_individuals(seen: Audited, name: str) -> bool:
    """Whether the column identifies entities, as an exact height does, and so is not a leak."""
    values = seen.rows[name].nunique()
    if not seen.target.classes or values < max(30, len(seen.truth) / 50):
        return False
    if (declared := seen.study.entity_columns) and not split_of(seen.study).forward:
        return len(seen.rows[list({name, *declared})].drop_duplicates()) < 1.5 * values
    shared = shared_entity(seen)
    return bool(shared and len(columns := shared.grouping.columns) > 1 and name in columns)


def enough_rows(groups: np.ndarray, most: int = _MOST_ROWS) -> np.ndarray:
    """A sample of a large table that keeps its rare groups, such as rare classes, whole."""
    if len(groups) <= most:
        return np.arange(len(groups))
    order = np.random.default_rng(0).permutation(len(groups))
    turn = pd.Series(order).groupby(groups[order]).cumcount().to_numpy()
    return order[turn < most // len(np.unique(groups))]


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
