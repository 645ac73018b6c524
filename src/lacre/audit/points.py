"""Rows and targets as plain numbers, for the checks that measure distances or fit small models."""

import numpy as np
import pandas as pd

from lacre.audit.catalogue import once_per_subject
from lacre.audit.column_roles import looks_like_id
from lacre.audit.subjects import Audited
from lacre.columns.text import is_date, is_number

_CODE_WIDTH = 6
_MOST_CELLS = 20_000_000


def numbers_of(column: pd.Series) -> np.ndarray:
    """Numbers, or dates in days, small enough to square. Anything else is all blank."""
    if is_date(column):
        return ((column - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)).to_numpy(
            float, na_value=np.nan
        )
    if is_number(column):
        return column.to_numpy(float, na_value=np.nan).clip(-1e100, 1e100)
    return np.full(len(column), np.nan)


@once_per_subject
def coordinates(seen: Audited) -> dict[str, np.ndarray]:
    """For each feature, a block of columns in which two rows are about equally far apart."""
    rng, blocks, width = np.random.default_rng(0), {}, 0
    for name in seen.features:
        column = seen.rows[name]
        if width * len(column) > _MOST_CELLS:
            break
        if looks_like_id(name, column.head(2000)):
            continue  # a copy that was given a new row number is still a copy
        if is_number(column) or is_date(column):
            block = _standard(numbers_of(column))
        else:
            codes, values = pd.factorize(column, use_na_sentinel=False)
            # Many categories get random points, which cost less than a column each.
            few = len(values) <= _CODE_WIDTH
            corners = rng.normal(size=(len(values), _CODE_WIDTH)) / _CODE_WIDTH**0.5
            block = (np.eye(len(values)) if few else corners)[codes]
        blocks[name] = block.astype(np.float32)
        width += block.shape[1]
    return blocks


def _standard(values: np.ndarray) -> np.ndarray:
    """Standardise, with extremes clipped so that one outlier does not dominate the scale."""
    filled = values[~np.isnan(values)]
    if not len(filled):
        return np.zeros((len(values), 1))
    low, high = np.quantile(filled, [0.01, 0.99])
    body = filled.clip(low, high) if low < high else filled
    return np.nan_to_num((values - body.mean()) / (body.std() + 1e-300)).clip(-6, 6)[:, None]
