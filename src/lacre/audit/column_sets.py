"""The pairs and triples of columns that best explain a target by least squares."""

import numpy as np

_MOST_COLUMNS = 200
Columns = tuple[int, ...]


def logs_of(numbers: np.ndarray) -> np.ndarray:
    """Products and ratios are sums and differences of these. A zero goes below every other value."""
    least = np.min(numbers, axis=0, initial=np.inf, where=numbers > 0)
    logs = np.log(np.where(numbers == 0, least / 100, numbers))
    return np.where(np.isfinite(logs), logs, np.nan)


def promising_sets(numbers: np.ndarray, target: np.ndarray) -> list[Columns]:
    """Every pair is tried, since two columns may say everything together and nothing apart."""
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
