"""Hashes of rows that depend on their values alone: not on type, spelling or position.

Stored ledgers hold these hashes, so changing one of them is a change of format.
"""

import numpy as np
import pandas as pd

from lacre.columns.frozen.dates import DateReadings, naive
from lacre.columns.frozen.numbers import CODE, Readings
from lacre.columns.text import NOT_AVAILABLE, as_text, folded, is_date, is_number, plain_dtype

_BLANK = np.uint64(0x6C61637265)


def mix(hashes: np.ndarray, salt: np.ndarray | int) -> np.ndarray:
    """New, evenly spread hashes from two others."""
    salted = hashes * np.uint64(0x9E3779B97F4A7C15) + np.asarray(salt).astype(np.uint64)
    return pd.util.hash_array(salted)


def cell_hashes(column: pd.Series) -> np.ndarray:
    column = plain_dtype(column)
    if is_date(column):
        dates = naive(column).to_numpy()
        return np.where(np.isnat(dates), _BLANK, pd.util.hash_array(dates.view(np.int64)))
    if is_number(column) and not (column.dtype.kind in "iu" and (column.abs() >= 10**15).any()):
        numbers = column.astype("float64").to_numpy() + 0.0  # makes -0.0 plain zero
        return np.where(np.isfinite(numbers), pd.util.hash_array(numbers), _BLANK)
    codes, distinct = pd.factorize(as_text(column))
    text = pd.Series(distinct, dtype="str")
    words = folded(text)
    hashes = pd.util.hash_array(words.to_numpy(dtype=object), categorize=False)
    numeric = text[text.str.match(r"[-+.]?\d") & ~text.str.fullmatch(CODE)]
    if len(numeric):
        for values in (Readings.of(numeric).under("."), DateReadings.of(numeric).under(None)):
            read = np.isfinite(values)
            hashes[numeric.index[read]] = cell_hashes(pd.Series(values[read]))
    hashes[words.isin(NOT_AVAILABLE).to_numpy(dtype=bool)] = _BLANK
    return np.append(hashes, _BLANK)[codes]


def row_hashes(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    hashes = np.zeros(len(table), dtype=np.uint64)
    for name in columns:
        hashes = mix(hashes, cell_hashes(table[name]))
    return hashes


def numbered(hashes: np.ndarray) -> np.ndarray:
    """The hashes made distinct, by counting the occurrences of each."""
    column = pd.Series(hashes)
    return mix(hashes, 0 if column.is_unique else column.groupby(hashes).cumcount().to_numpy())
