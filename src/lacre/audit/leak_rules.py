"""The search for a rule on two or three columns that reproduces the target."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import iqr

# Mistakes that a rule may make, as a share of those of always guessing the commonest class.
MISTAKES = 0.02
# Natural clusters lie at most this many interquartile ranges apart.
MOST_SPREADS_APART = 10
_MOST_CODED_COLUMNS = 20
FEWEST_ROWS = 40
# Nine errors in ten must be within this share of the target's typical spread.
ERROR = 0.04
_MOST_COLUMNS = 200
Columns = tuple[int, ...]
# A rule's columns, and whether the classes that it separates are natural clusters.
Rule = tuple[Columns, bool]


def rules_for_classes(table: pd.DataFrame, numbers: np.ndarray, truth: np.ndarray) -> list[Columns]:
    """The columns of each rule that separates the classes, unless those are natural clusters."""
    rules = [*_formulas(numbers, truth), *_lookups(table, numbers, truth)]
    return [] if any(clustered for _, clustered in rules) else [columns for columns, _ in rules]


def _formulas(numbers: np.ndarray, truth: np.ndarray) -> Iterator[Rule]:
    logs, classes = _logs(numbers), np.eye(truth.max() + 1)[truth]
    for columns in dict.fromkeys(
        _promising_sets(numbers, classes) + _promising_sets(logs, classes)
    ):
        for terms in (numbers[:, columns], logs[:, columns]):
            whole = np.isfinite(terms).all(axis=1)
            if whole.sum() < len(truth) / 2:
                continue
            if (score := _separating_score(terms[whole], truth[whole])) is not None:
                yield columns, _clustered(score, truth[whole])


def _separating_score(terms: np.ndarray, truth: np.ndarray) -> np.ndarray | None:
    """A sum of the terms that tells the classes apart where no single term does, if there is one."""
    sums = [terms @ np.array([1, *each]) for each in product((1, -1), repeat=terms.shape[1] - 1)]
    score = min(sums, key=lambda each: _mistakes(each, truth))
    mistakes = _mistakes(score, truth)
    if truth.max() == 1 and mistakes > _allowed(truth):
        # Free weights can fit more by luck than a plain sum can, so their mistakes count double.
        score = _logit(terms, truth)
        mistakes = 2 * _mistakes(score, truth)
    if mistakes > _allowed(truth):
        return None
    return score if _far_better(mistakes, min(_mistakes(term, truth) for term in terms.T)) else None


def _clustered(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the groups lie along the values as natural clusters, such as two species.

    Clusters have a valley between them. Classes that were computed by a cut-off have none, or else
    end abruptly, or sit on one narrow spot, as "paid in full" does.
    """
    parts = sorted((values[groups == each] for each in np.unique(groups)), key=np.median)
    for lower, upper in pairwise(parts):
        low, high = np.median(lower), np.median(upper)
        border = (np.quantile(lower, 0.98) + np.quantile(upper, 0.02)) / 2
        near = [(np.abs(values - at) <= (high - low) / 4).sum() for at in (border, low, high)]
        valley = near[0] < 0.6 * min(near[1:])
        narrow = min(iqr(lower), iqr(upper)) * MOST_SPREADS_APART <= high - low
        if narrow or not valley or _starts_abruptly(upper) or _starts_abruptly(-lower):
            return False
    return True


def _starts_abruptly(values: np.ndarray) -> bool:
    """Whether the values are denser near their low end than a bell curve is, beyond chance."""
    edge, middle = np.quantile(values, [0.005, 0.5])
    return bool((values <= (edge + middle) / 2).mean() > 0.14 + 1.5 / len(values) ** 0.5)


def _allowed(truth: np.ndarray) -> float:
    return MISTAKES * (len(truth) - np.bincount(truth).max())


def _far_better(together: int, alone: int) -> bool:
    return alone >= 4 * together + 15


def _logit(terms: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The scores of an unpenalised logistic regression, after at most 15 of Newton's steps."""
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
    """The rows misclassified by the best cut of the values into one band for each class."""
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


def _lookups(table: pd.DataFrame, numbers: np.ndarray, truth: np.ndarray) -> Iterator[Rule]:
    """Rules such as "adult and citizen": each combination of values goes with one class."""
    coded, cut = {}, {}
    for place, name in enumerate(table):
        codes, values = pd.factorize(table[name], use_na_sentinel=False)
        if len(values) > 12 and np.nanmin(numbers[:, place], initial=np.inf) < np.nanmax(
            numbers[:, place], initial=-np.inf
        ):
            cut[place] = np.nan_to_num(numbers[:, place], nan=-1e150)
            coded[place] = _halves(cut[place], truth)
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
            yield columns, any(_clustered(cut[c], coded[c]) for c in columns if c in cut)


def formulas_for_values(numbers: np.ndarray, truth: np.ndarray) -> Iterator[Columns]:
    values, counts = np.unique(truth, return_counts=True)
    if len(values) < 5:
        return
    if counts.max() > len(truth) / 5:
        # Any rule gets a pile of zeros right, and one cut off at zero gets only the rest right.
        varied = truth != values[counts.argmax()]
        numbers, truth = numbers[varied], truth[varied]
    logs, log_truth = _logs(numbers), np.log(np.where(truth > 0, truth, np.nan))
    sums, ratios = _promising_sets(numbers, truth), _promising_sets(logs, log_truth)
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


def _logs(numbers: np.ndarray) -> np.ndarray:
    """Logarithms, which turn products into sums. A zero is placed below every other value."""
    least = np.min(numbers, axis=0, initial=np.inf, where=numbers > 0)
    logs = np.log(np.where(numbers == 0, least / 100, numbers))
    return np.where(np.isfinite(logs), logs, np.nan)


def _promising_sets(numbers: np.ndarray, target: np.ndarray) -> list[Columns]:
    """The pairs and triples of columns that best explain the target by least squares."""
    target = target.reshape(len(target), -1)
    known = np.isfinite(target).all(axis=1)
    usable = np.flatnonzero(np.isfinite(numbers[known]).sum(axis=0) > max(len(target) / 2, 3))
    if len(usable) < 2:
        return []
    columns, target = _unit_length(numbers[known][:, usable]), _unit_length(target[known])
    with_target = columns.T @ target
    kept = np.argsort(-(with_target**2).sum(axis=1), kind="stable")[:_MOST_COLUMNS]
    usable, columns, with_target = usable[kept], columns[:, kept], with_target[kept]
    between = columns.T @ columns + 1e-9 * np.eye(len(kept))

    def best(sets: np.ndarray, count: int) -> np.ndarray:
        sets = np.unique(np.sort(sets, axis=1), axis=0)
        weights = np.linalg.solve(between[sets[:, :, None], sets[:, None, :]], with_target[sets])
        explained = (weights * with_target[sets]).sum(axis=(1, 2))
        return sets[np.argsort(-explained, kind="stable")[:count]]

    a, b = np.triu_indices(len(kept), 1)
    shared, r = with_target @ with_target.T, between[a, b] / (1 + 1e-9)
    explained = (shared[a, a] + shared[b, b] - 2 * r * shared[a, b]) / (1 - r**2)
    pairs = np.column_stack([a, b])[np.argsort(-explained, kind="stable")[:15]]
    found = list(pairs[:3])
    if len(kept) > 2:
        # Three columns that only work together stand out in a regression on all columns.
        inverse = np.linalg.inv(between + 1e-6 * np.eye(len(kept)))
        needed = ((inverse @ with_target) ** 2).sum(axis=1) / np.diag(inverse)
        triples = [(*pair, c) for pair in pairs.tolist() for c in range(len(kept)) if c not in pair]
        found += list(best(np.array([*triples, np.argsort(-needed)[:3]]), 2))
    return [tuple(sorted(usable[each].tolist())) for each in found]


def _unit_length(values: np.ndarray) -> np.ndarray:
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    centred = centred / (np.abs(centred).max(axis=0) + 1e-300)
    return centred / (np.linalg.norm(centred, axis=0) + 1e-300)
