"""The one rule by which two cells name the same thing, in joins, entities, groups and `recode`.

Letter case and spaces do not count, and nor does the way in which a program writes a number: 28,
28.0 and "028" are one key. All other text is only itself, so "1E5" is not 100000 and "NA" is Namibia.
"""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes, mix
from lacre.columns.text import as_text, folded, is_date, is_number, plain_dtype

_NUMBER = r"-?\d{1,15}(?:\.0*|\.\d*[1-9])?"
_DATE = r"\d{4}-\d\d-\d\d.*"
_BLANK = cell_hashes(pd.Series([np.nan]))[0]


def key_hashes(column: pd.Series) -> np.ndarray:
    """Equal for cells that are one key."""
    column = plain_dtype(column)
    if is_date(column) or (is_number(column) and not (column.abs() >= 10**15).any()):
        return cell_hashes(column)
    codes, distinct = pd.factorize(as_text(column))
    words = folded(pd.Series(distinct, dtype="str")).replace({"true": "1", "false": "0"})
    words = words.str.replace(r"^0+(\d+)$", r"\1", regex=True)
    hashes = pd.util.hash_array(words.to_numpy(dtype=object), categorize=False)
    numbers, dates = (words.str.fullmatch(form).to_numpy(dtype=bool) for form in (_NUMBER, _DATE))
    hashes[numbers] = cell_hashes(words[numbers].astype(float))
    if dates.any():
        hashes[dates] = cell_hashes(words[dates].str.upper())
    return np.append(hashes, _BLANK)[codes]


def group_hashes(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Equal for rows that have the same keys in all of these columns."""
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for name in names:
        hashes = mix(hashes, key_hashes(rows[name]))
    return hashes


def find_among(cells: pd.Series, keys: pd.Series) -> np.ndarray:
    """For each cell, the position of the first key that it matches, or -1. A blank matches none.

    A list of keys that holds both "011" and "11" shows that they differ, so each is only itself.
    """
    ours, theirs = key_hashes(cells), key_hashes(keys)
    if not (is_number(keys) or is_date(keys)):
        zeros = _leading_zeros(keys)
        padded = pd.Series(zeros).groupby(theirs).transform("nunique").to_numpy() > 1
        if padded.any():
            ours = np.where(np.isin(ours, theirs[padded]), mix(ours, _leading_zeros(cells)), ours)
            theirs = np.where(padded, mix(theirs, zeros), theirs)
    distinct, first = np.unique(theirs, return_index=True)
    found = np.append(first, -1)[pd.Index(distinct).get_indexer(ours)]
    return np.where(ours == _BLANK, -1, found)


def _leading_zeros(cells: pd.Series) -> np.ndarray:
    text = as_text(cells)
    return (text.str.len() - text.str.lstrip("0").str.len()).fillna(0).to_numpy(int)
