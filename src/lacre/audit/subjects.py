"""The records of facts that checks in several files look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.target import Target
from lacre.judging.result import SampleSize
from lacre.judging.scored import Scored
from lacre.study.schema import Study


@dataclass(frozen=True, eq=False)
class Audited:
    """The typed rows of train and test, before any training. No validation row is among them."""

    study: Study
    target: Target
    rows: pd.DataFrame
    truth: np.ndarray
    features: list[str]
    in_train: np.ndarray

    @property
    def suspects(self) -> list[str]:
        """The features that might have been recorded after the outcome."""
        known_before = {*self.study.features.trusted, *self.study.lag_columns}
        return [name for name in self.features if name not in known_before]


@dataclass(frozen=True)
class SampleCounts:
    """How many rows each sample got."""

    samples: dict[str, SampleSize]
    resampled: bool
    in_sample: bool


@dataclass(frozen=True)
class WinnerScores:
    """The winner on the rows that it learned from, and on the rows that chose it."""

    train: Scored
    test: Scored
