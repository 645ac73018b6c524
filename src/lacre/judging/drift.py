"""Whether a column's values have moved away from those that a model learned from."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lacre.columns.text import is_date, is_number
from lacre.judging.result import Record
from lacre.model.problems import numeric

# The usual reading of the population stability index: 0.2 and up is a large change.
LARGE = 0.2
FALSE_ALARMS = 0.01
_CUTS = np.linspace(0, 1, 11)[1:-1]
_LEVELS = 30


class Histogram(Record):
    """Counts by bin or by common level; then one for all other levels, and one for blanks."""

    edges: list[float] | None = None
    levels: list[str] = []
    counts: list[int] = []
    span: tuple[float, float] | None = None
    """The least and the greatest number or date."""

    def count(self, column: pd.Series) -> np.ndarray:
        if self.edges is not None:
            bins, size = np.searchsorted(self.edges, _present(column)), len(self.edges) + 1
            return np.append(np.bincount(bins, minlength=size), len(column) - len(bins))
        present = column.dropna()
        known = present.value_counts().reindex(self.levels, fill_value=0).to_numpy()
        return np.append(known, [len(present) - known.sum(), len(column) - len(present)])


class Drift(Record):
    column: str
    psi: float
    p_value: float
    drifted: bool


def _present(column: pd.Series) -> np.ndarray:
    return numeric(column)[~pd.isna(column.to_numpy())]


def profile(rows: pd.DataFrame) -> dict[str, Histogram]:
    return {name: _histogram(rows[name]) for name in rows}


def _histogram(column: pd.Series) -> Histogram:
    if is_number(column) or is_date(column):
        every = _present(column)
        values = np.sort(every[:: max(1, len(every) // 50_000)])
        edges = (
            np.unique(values[(_CUTS * (len(values) - 1)).astype(int)]) if len(values) else values
        )
        span = (every.min(), every.max()) if len(every) else None
        shape = Histogram(edges=edges.tolist(), span=span)
    else:
        counts = column.dropna().value_counts()
        shape = Histogram(levels=counts[counts >= 5].index[:_LEVELS].tolist())
    return shape.model_copy(update={"counts": shape.count(column).tolist()})


def tally(reference: dict[str, Histogram], rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """Count new rows in the reference's bins. The counts of several chunks can be added."""
    return {name: histogram.count(rows[name]) for name, histogram in reference.items()}


def drift(reference: dict[str, Histogram], counts: dict[str, np.ndarray]) -> list[Drift]:
    """Each column's drift. It counts when it is large, and beyond chance given the number of columns."""
    found = []
    for name, histogram in reference.items():
        table = np.array([histogram.counts, counts[name]], dtype=float)
        table = table[:, table.sum(axis=0) > 0]
        before, now = (table + 0.5) / (table + 0.5).sum(axis=1, keepdims=True)
        psi = float(((now - before) * np.log(now / before)).sum())
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        # The likelihood-ratio statistic: Pearson's explodes on one row in a rare level.
        seen = table > 0
        statistic = 2 * (table[seen] * np.log(table[seen] / expected[seen])).sum()
        p_value = float(chdtrc(max(table.shape[1] - 1, 1), max(statistic, 0)))
        drifted = psi >= LARGE and p_value < FALSE_ALARMS / len(reference)
        found.append(Drift(column=name, psi=psi, p_value=p_value, drifted=drifted))
    return sorted(found, key=lambda each: -each.psi)
