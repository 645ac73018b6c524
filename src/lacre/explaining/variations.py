"""Predictions for the same rows, with one column changed at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

Predict = Callable[[pd.DataFrame], np.ndarray]
_CELLS_AT_ONCE = 4_000_000


def varied(
    predict: Predict, features: pd.DataFrame, changes: Sequence[tuple[str, Any]]
) -> Iterator[np.ndarray]:
    """For each column and its array of values: the predictions by value and row."""
    rows = len(features)
    return replaced(predict, features, [(name, values.repeat(rows)) for name, values in changes])


def replaced(
    predict: Predict, features: pd.DataFrame, changes: Sequence[tuple[str, Any]]
) -> Iterator[np.ndarray]:
    """For each column and its cells for some copies of the rows: the predictions by copy and row.

    Many changes go into one call, because a call has a cost of its own, however few its rows.
    """
    rows, width = features.shape
    ends = np.cumsum([len(cells) for _name, cells in changes])
    batches = ends * width // _CELLS_AT_ONCE
    for batch in np.unique(batches):
        some = [changes[place] for place in np.flatnonzero(batches == batch).tolist()]
        edges = np.cumsum([0, *(len(cells) for _name, cells in some)])
        copies = np.tile(np.arange(rows), edges[-1] // rows)
        columns = {name: features[name].array.take(copies) for name, _cells in some}
        for (name, cells), start in zip(some, edges, strict=False):
            columns[name][start : start + len(cells)] = cells
        rest = features.drop(columns=[*columns]).take(copies).reset_index(drop=True)
        changed = pd.concat([rest, pd.DataFrame(columns)], axis=1)[features.columns]
        for output in np.split(predict(changed), edges[1:-1]):
            yield output.reshape(-1, rows, *output.shape[1:])
