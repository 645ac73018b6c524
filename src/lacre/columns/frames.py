"""Putting columns together as a table, which pandas does slowly if there are thousands."""

from typing import Any

import numpy as np
import pandas as pd

WIDE = 200


def cells_of(column: pd.Series) -> Any:
    return column.to_numpy() if column.dtype == np.float64 else column.array


def frame_of(columns: dict[str, Any], index: pd.Index) -> pd.DataFrame:
    """The numbers of a wide table are copied into one block, whose rows are quick to take."""
    if len(columns) <= WIDE:
        return pd.DataFrame(columns, index=index, copy=False)
    numbers = {n: c for n, c in columns.items() if isinstance(c, np.ndarray) and c.dtype == float}
    others = {name: cells for name, cells in columns.items() if name not in numbers}
    block = np.reshape([*numbers.values()], (len(numbers), len(index))).T
    parts = [pd.DataFrame(block, index, [*numbers], copy=False), pd.DataFrame(others, index)]
    return pd.concat(parts, axis=1)[[*columns]]
