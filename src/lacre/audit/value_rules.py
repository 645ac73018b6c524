"""Formulas of two or three columns that reproduce a numeric target."""

from collections.abc import Iterator

import numpy as np

from lacre.audit.column_sets import Columns, logs_of, promising_sets

FEWEST_ROWS = 40
# Nine errors in ten must be within this share of the target's typical spread.
ERROR = 0.04


def formulas_for_values(numbers: np.ndarray, truth: np.ndarray) -> Iterator[Columns]:
    values, counts = np.unique(truth, return_counts=True)
    if len(values) < 5:
        return
    if counts.max() > len(truth) / 5:
        # Any rule gets a pile of zeros right, and one cut off at zero gets only the rest right.
        varied = truth != values[counts.argmax()]
        numbers, truth = numbers[varied], truth[varied]
    logs, log_truth = logs_of(numbers), np.log(np.where(truth > 0, truth, np.nan))
    sums, ratios = promising_sets(numbers, truth), promising_sets(logs, log_truth)
    yield from (each for each in sums if _reproduces(numbers[:, each], truth))
    yield from (each for each in ratios if _reproduces(logs[:, each], log_truth))
    # A product or a ratio plus a third column, as in price * quantity - cost.
    for columns in dict.fromkeys(each for each in sums + ratios if len(each) == 3):
        for turn in range(3):
            a, b, c = numbers[:, np.roll(columns, turn)].T
            if any(_reproduces(np.column_stack([x, c]), truth) for x in (a * b, a / b, b / a)):
                yield columns


def _reproduces(terms: np.ndarray, truth: np.ndarray) -> bool:
    whole = np.isfinite(terms).all(axis=1) & np.isfinite(truth)
    if whole.sum() < max(FEWEST_ROWS, len(truth) / 2):
        return False
    terms, truth = terms[whole], truth[whole] - np.median(truth[whole])
    error = _usual_error(terms, truth)
    if not error <= ERROR * np.median(np.abs(truth)):
        return False
    alone = min(_usual_error(term[:, None], truth) for term in terms.T)
    return alone > 4 * max(error, ERROR * np.median(np.abs(truth)) / 4)


def _usual_error(terms: np.ndarray, truth: np.ndarray) -> float:
    """The size within which nine errors in ten fall, for a line that ignores the worst tenth."""
    terms = terms - terms.mean(axis=0)
    terms = np.column_stack([np.ones(len(truth)), terms / (np.abs(terms).max(axis=0) + 1e-300)])
    kept, size = np.ones(len(truth), dtype=bool), np.inf
    for _round in range(4):
        errors = np.abs(truth - terms @ np.linalg.lstsq(terms[kept], truth[kept])[0])
        before, size = (
            size,
            float(np.partition(errors, len(errors) * 9 // 10)[len(errors) * 9 // 10]),
        )
        if not 0 < size < 0.8 * before:
            break
        kept = errors <= size
    return size
