"""Rules on two or three columns that reproduce a class."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit

from lacre.audit.column_sets import Columns, logs_of, promising_sets

# Mistakes that a rule may make, as a share of those of always guessing the commonest class.
MISTAKES = 0.02
_MOST_CODED_COLUMNS = 20


def formulas_for_classes(numbers: np.ndarray, truth: np.ndarray) -> Iterator[Columns]:
    logs, classes = logs_of(numbers), np.eye(truth.max() + 1)[truth]
    for columns in dict.fromkeys(promising_sets(numbers, classes) + promising_sets(logs, classes)):
        for terms in (numbers[:, columns], logs[:, columns]):
            whole = np.isfinite(terms).all(axis=1)
            if whole.sum() >= len(truth) / 2 and _separates(terms[whole], truth[whole]):
                yield columns


def _separates(terms: np.ndarray, truth: np.ndarray) -> bool:
    signs = product((1, -1), repeat=terms.shape[1] - 1)
    mistakes = min(_mistakes(terms @ np.array([1, *each]), truth) for each in signs)
    if truth.max() == 1 and mistakes > _allowed(truth):
        # Free weights can fit more by luck than a plain sum can, so their mistakes count double.
        mistakes = 2 * _mistakes(_logit(terms, truth), truth)
    return mistakes <= _allowed(truth) and _far_better(
        mistakes, min(_mistakes(term, truth) for term in terms.T)
    )


def _allowed(truth: np.ndarray) -> float:
    return MISTAKES * (len(truth) - np.bincount(truth).max())


def _far_better(together: int, alone: int) -> bool:
    return alone >= 4 * together + 15


def _logit(terms: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The scores of an unpenalised logistic regression, which Newton's steps sharpen without end."""
    terms = (terms - terms.mean(axis=0)) / (terms.std(axis=0) + 1e-300)
    terms, scores = np.column_stack([np.ones(len(truth)), terms]), np.zeros(len(truth))
    for _step in range(15):
        chance = expit(scores)
        curvature = (terms.T * (chance * (1 - chance))) @ terms + 1e-9 * np.eye(terms.shape[1])
        change = terms @ np.linalg.solve(curvature, terms.T @ (truth - chance))
        if not 0.01 < np.abs(change).max() < np.inf:
            break
        scores = scores + change
    return scores


def _mistakes(values: np.ndarray, truth: np.ndarray) -> int:
    """Of the best way to cut the values into one band for each class."""
    order = np.argsort(values)
    truth, ends = truth[order], np.append(np.flatnonzero(np.diff(values[order])), len(order) - 1)
    middle = np.bincount(truth, np.arange(len(truth))) / np.maximum(np.bincount(truth), 1)
    above = np.argsort(np.argsort(middle))[truth] > np.arange(len(middle) - 1)[:, None]
    wrong = 2 * above.cumsum(axis=1)[:, ends] - ends - 1 + (~above).sum(axis=1, keepdims=True)
    return int(wrong.min(axis=1).sum())


def _halves(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each row's side of the cut that a decision tree would make."""
    order = np.argsort(values)
    ends = np.flatnonzero(np.diff(values[order]))
    below = np.eye(truth.max() + 1)[truth[order]].cumsum(axis=0)
    purity = sum((n**2).sum(axis=1) / n.sum(axis=1) for n in (below[ends], below[-1] - below[ends]))
    return (values > values[order[ends[np.argmax(purity)]]]).astype(int)


def lookups(table: pd.DataFrame, numbers: np.ndarray, truth: np.ndarray) -> Iterator[Columns]:
    """Rules such as "adult and citizen": each combination of values goes with one class."""
    coded = {}
    for place, name in enumerate(table):
        codes, values = pd.factorize(table[name], use_na_sentinel=False)
        if len(values) > 12 and np.nanmin(numbers[:, place], initial=np.inf) < np.nanmax(
            numbers[:, place], initial=-np.inf
        ):
            coded[place] = _halves(np.nan_to_num(numbers[:, place], nan=-1e150), truth)
        elif len(values) <= 30:
            coded[place] = codes
    classes = truth.max() + 1

    def cells(columns: Columns) -> np.ndarray:
        cell = np.zeros(len(truth), dtype=int)
        for place in columns:
            cell = cell * levels[place] + coded[place]
        counts = np.bincount(cell * classes + truth, minlength=(cell.max() + 1) * classes)
        return counts.reshape(-1, classes)

    def impurity(columns: Columns) -> float:
        counts = cells(columns)
        return -float(((counts * (counts - 1)).sum(1) / np.maximum(counts.sum(1) - 1, 1)).sum())

    def mistakes(columns: Columns) -> int:
        counts = cells(columns)
        return int(len(truth) - counts.max(axis=1).sum() + (counts.sum(axis=1) == 1).sum())

    levels = {place: codes.max() + 1 for place, codes in coded.items()}
    best = sorted(coded, key=lambda place: impurity((place,)))[:_MOST_CODED_COLUMNS]
    pairs = sorted(combinations(best, 2), key=impurity)[:2]
    for columns in [
        *pairs,
        *((*pair, third) for pair in pairs for third in best if third not in pair),
    ]:
        together = mistakes(columns)
        if together <= _allowed(truth) and _far_better(
            together, min(mistakes((c,)) for c in columns)
        ):
            yield columns
