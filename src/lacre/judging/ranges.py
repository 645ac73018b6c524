"""Whether rows lie far beyond the numbers and dates that a model learned from."""

import numpy as np
import pandas as pd

from lacre.judging.drift import Histogram, numeric

# A version that stored only its deciles gets a margin wide enough for a skewed column's tail.
_DECILE_SPANS = 20


def outside_range(reference: dict[str, Histogram], typed: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each column that has any, the positions of the rows that lie far outside.

    Far is beyond either end of the training values by more than their whole span: with ages from
    20 to 80, below -40 or above 140. `reference` is the `drift.profile` of the training rows.
    """
    found = {}
    for name, histogram in reference.items():
        if histogram.span:
            (low, high), spans = histogram.span, 1
        elif histogram.edges:
            low, high, spans = histogram.edges[0], histogram.edges[-1], _DECILE_SPANS
        else:
            continue
        if name in typed and high > low:
            column, margin = typed[name], spans * (high - low)
            values = numeric(column)
            far = ~pd.isna(column.to_numpy()) & ((values < low - margin) | (values > high + margin))
            if far.any():
                found[name] = np.flatnonzero(far)
    return found
