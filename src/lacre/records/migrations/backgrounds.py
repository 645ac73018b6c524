"""What reasons are measured against, for a version of format 1, which stored no background."""

import numpy as np
import pandas as pd

from lacre.columns.types import ColumnType
from lacre.explaining.background import Background, Marginal
from lacre.judging.drift import Histogram
from lacre.model.model import Model


def background_from_profile(model: Model, profile: dict[str, Histogram]) -> Background:
    """From the coarser histograms that the version stored to detect drift."""
    types = model.features.types
    return Background(columns={name: _from_histogram(types[name], profile[name]) for name in types})


def _from_histogram(column: ColumnType, histogram: Histogram) -> Marginal:
    *counts, blanks = histogram.counts
    if column.kind == "text":
        return Marginal.counted([*histogram.levels, ""], [*counts[:-1], counts[-1] + blanks])
    if column.kind == "category":
        codes = pd.Index(column.levels).get_indexer(histogram.levels).tolist()
        rare = next((c for c in range(len(column.levels)) if c not in codes), len(column.levels))
        return Marginal.counted([*codes, rare, -1], histogram.counts)
    if not histogram.edges:
        return Marginal.counted([None], [1])
    # A bin ends at its edge. One that is a single step wide holds only that whole number.
    edges = np.array(histogram.edges)
    gaps = np.diff(edges) if len(edges) > 1 else np.ones(1)
    whole = not (edges % 1).any()
    widths = np.maximum(np.append(gaps[0], np.diff(edges)) - whole, 0)
    above = edges[-1] + (gaps[-1] + whole) / 2
    return Marginal.counted([*(edges - widths / 2).tolist(), above, None], histogram.counts)
