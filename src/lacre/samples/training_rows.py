"""Rows in the form that learners take."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lacre.columns.types import Kind


@dataclass(frozen=True)
class TrainingRows:
    features: pd.DataFrame
    kinds: dict[str, Kind]
    truth: np.ndarray
    """Class codes; or values, on the scale that is learned."""
    classes: int = 0
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def cells(self) -> int:
        return len(self) * len(self.kinds)

    def head(self, count: int) -> "TrainingRows":
        return self.take(slice(count))

    def take(self, rows: np.ndarray | slice) -> "TrainingRows":
        weight, group, time = (
            a if a is None else a[rows] for a in (self.weight, self.group, self.time)
        )
        features = self.features.iloc[rows].reset_index(drop=True)
        return TrainingRows(
            features, self.kinds, self.truth[rows], self.classes, weight, group, time
        )

    def only(self, names: list[str] | None) -> "TrainingRows":
        if names is None:
            return self
        kinds = {name: kind for name, kind in self.kinds.items() if name in names}
        return replace(self, features=self.features[list(kinds)], kinds=kinds)
