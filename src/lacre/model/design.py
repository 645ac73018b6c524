"""Typed columns and targets in the form that predictors take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.frames import WIDE, frame_of
from lacre.columns.types import Schema

# Standardising adds up squares, which must stay finite.
_LARGEST = 1e145


def design(schema: Schema, typed: pd.DataFrame) -> pd.DataFrame:
    """Typed columns with categories as codes: -1 for a blank, the highest for any unknown one."""
    columns: dict[str, Any] = {}
    if len(schema.types) > WIDE:
        dtypes = typed.dtypes.to_dict()
        plain = [
            n for n, t in schema.types.items() if t.kind == "number" and dtypes[n] == "float64"
        ]
        columns = dict(zip(plain, capped(typed[plain].to_numpy(), _LARGEST).T, strict=True))
    for name, column_type in schema.types.items():
        if name in columns:
            continue
        column = typed[name]
        if column_type.kind == "category":
            codes = column_type.apply(column).values.cat.codes.to_numpy()
            columns[name] = np.minimum(codes.astype(np.int32), len(column_type.levels))
        elif column.dtype == np.float64:
            columns[name] = capped(column.to_numpy(), _LARGEST)
        else:
            columns[name] = (column.fillna("") if column_type.kind == "text" else column).array
    return frame_of({name: columns[name] for name in schema.types}, pd.RangeIndex(len(typed)))


def capped(values: np.ndarray, largest: float) -> np.ndarray:
    """The values within ±`largest`. They are copied only if some lie outside."""
    high, low = (end.reduce(values, axis=None, initial=0) for end in (np.fmax, np.fmin))
    return values.clip(-largest, largest) if high > largest or low < -largest else values


@dataclass(frozen=True)
class TargetScale:
    """Between the target's own units and the scale that is learned."""

    log: bool = False
    never_negative: bool = False

    def to_learned(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(values) if self.log else values

    def to_units(self, values: np.ndarray) -> np.ndarray:
        values = np.expm1(np.minimum(values, 100)) if self.log else values
        return np.maximum(values, 0) if self.never_negative else values
