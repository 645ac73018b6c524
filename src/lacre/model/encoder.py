"""A fitted encoder: from typed columns to the matrix that an estimator reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from lacre.model.design import capped

# Trees work in single precision, which ends a little above this.
_LARGEST = 1e37


class Transform(Protocol):
    def transform(self, values: Any) -> np.ndarray: ...


@dataclass(frozen=True)
class Block:
    """Some columns of the table, and what is done to them in turn."""

    columns: list[str] | str
    """A single name passes its column on as it is, and a list passes a matrix."""
    transforms: list[Transform]

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        return _through(self.transforms, cells_in(features, self.columns))


@dataclass(frozen=True)
class Encoder:
    blocks: list[Block]
    categories: int
    """For `native` inputs: how many of the first columns are category codes."""
    ngrams: int = 0
    embedded: int = 0
    """Of a sparse matrix: how many columns are n-grams, and how many after those are embeddings."""

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        return joined([block.transform(features) for block in self.blocks], len(features))


@dataclass(frozen=True)
class Levels:
    """Category codes as one column for each level, or numbered afresh from 0.

    An unseen level gets zeros, or a blank.
    """

    places: list[np.ndarray]
    """For each category, the place of each code from -1 on; a negative place is none."""
    widths: list[int] | None
    """How many columns each category gets; None to number the levels instead."""

    def transform(self, codes: np.ndarray) -> np.ndarray:
        found = np.column_stack(_looked_up(self.places, codes))
        if self.widths is None:
            return np.where(found < 0, np.nan, found)
        hot = np.zeros((len(found), sum(self.widths)), np.int8)
        rows, columns = np.nonzero(found >= 0)
        hot[rows, found[rows, columns] + np.cumsum([0, *self.widths])[columns]] = 1
        return hot


@dataclass(frozen=True)
class TargetMeans:
    tables: list[np.ndarray]
    """For each category, a row for each code from -1 on, and a last one for an unseen level."""

    @classmethod
    def of(cls, codes: list[np.ndarray], means: list[np.ndarray], overall: Any) -> "TargetMeans":
        """From each category's codes, and their means for each class of each category in turn."""
        usual, tables = np.array(overall, float, ndmin=1), []
        for place, seen in enumerate(codes):
            tables.append(table := np.tile(usual, (seen.max() + 3, 1)))
            table[seen + 1] = np.transpose(means[place * len(usual) : (place + 1) * len(usual)])
        return cls(tables)

    def transform(self, codes: np.ndarray) -> np.ndarray:
        return np.hstack(_looked_up(self.tables, codes))


@dataclass(frozen=True)
class DateParts:
    parts: list[str]

    def transform(self, dates: pd.Series) -> np.ndarray:
        return np.array([self._part(dates, part) for part in self.parts], np.float32).T

    def _part(self, dates: pd.Series, part: str) -> pd.Series:
        if part == "total_seconds":
            epoch = pd.Timestamp(0, unit="s", tz=dates.dt.tz)
            return (dates - epoch) / pd.Timedelta(1, "s")
        return dates.dt.day_of_week + 1 if part == "weekday" else getattr(dates.dt, part)


@dataclass(frozen=True)
class FillBlanks:
    values: np.ndarray
    flagged: np.ndarray
    """The columns that each get one more, which says whether the cell was blank."""

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        blank = np.isnan(matrix)
        filled = (
            np.where(blank, self.values.astype(matrix.dtype), matrix) if blank.any() else matrix
        )
        return np.hstack([filled, blank[:, self.flagged]]) if len(self.flagged) else filled


@dataclass(frozen=True)
class Standardise:
    mean: np.ndarray
    spread: np.ndarray

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        precision = np.result_type(matrix, np.float32)
        centred = matrix - self.mean.astype(precision)
        centred /= self.spread.astype(precision)
        return centred


@dataclass(frozen=True)
class Squash:
    def transform(self, matrix: np.ndarray) -> np.ndarray:
        return squash(matrix)


@dataclass(frozen=True)
class Ranks:
    """Each number's place among its column's, from 0 to 1."""

    quantiles: np.ndarray
    """A row for each column."""
    pinned: bool = False
    """Whether a column's least value is at 0 and its greatest at 1, however many rows share it."""

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        shares = np.linspace(0, 1, self.quantiles.shape[1])
        # From below and from above, so that a value which many rows share gets their middle.
        both = [
            np.interp(values, knots, shares) + 1 - np.interp(-values, -knots[::-1], shares)
            for values, knots in zip(matrix.T, self.quantiles, strict=True)
        ]
        ranks = np.transpose(both) / 2
        if self.pinned:
            ranks[matrix == self.quantiles[:, -1]] = 1
            ranks[matrix == self.quantiles[:, 0]] = 0
        return ranks


@dataclass(frozen=True)
class Branches:
    """The same values transformed in several ways, side by side."""

    branches: list[list[Transform]]

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        return np.hstack([_through(branch, matrix) for branch in self.branches])


def cells_in(features: pd.DataFrame, columns: list[str] | str) -> Any:
    return features[columns] if isinstance(columns, str) else features[columns].to_numpy()


def joined(parts: list[Any], rows: int) -> np.ndarray:
    """Sparse, if any part is."""
    if any(map(sparse.issparse, parts)):
        parts = [
            p if sparse.issparse(p) else sparse.csr_array(capped(p * 1.0, _LARGEST)) for p in parts
        ]
        return parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr")
    return capped(np.hstack(parts, dtype=float), _LARGEST) if parts else np.empty((rows, 0))


def squash(matrix: np.ndarray) -> np.ndarray:
    """Standardised values with their outliers drawn smoothly inside ±4."""
    matrix = capped(matrix, _LARGEST)
    return matrix / np.sqrt(1 + (matrix / 4) ** 2)


def _through(transforms: Sequence[Transform], values: Any) -> np.ndarray:
    for each in transforms:
        values = each.transform(values)
    return values


def _looked_up(tables: list[np.ndarray], codes: np.ndarray) -> list[np.ndarray]:
    pairs = zip(tables, codes.T, strict=True)
    return [table.take(column + 1, axis=0, mode="clip") for table, column in pairs]
