"""Finding cells among keys, however either is spelt: 5 is 5.0, and "pt " is "PT"."""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import cell_hashes
from lacre.columns.numbers import CODE, as_numbers
from lacre.columns.text import NOT_AVAILABLE, as_text, folded, is_date, is_number


def _distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    typed = is_number(column) or is_date(column)
    codes, values = pd.factorize(column if typed else as_text(column))
    return codes, pd.Series(values)


def _hashes(values: pd.Series) -> np.ndarray:
    hashes = cell_hashes(values)
    if not (is_number(values) or is_date(values)):
        # As a key, "NA" is Namibia, and not the same as "None".
        words = folded(values)
        usual = words.isin(NOT_AVAILABLE).to_numpy(dtype=bool)
        hashes[usual] = pd.util.hash_array(words[usual].to_numpy(dtype=object))
    return hashes


def first_equal(keys: pd.Series) -> np.ndarray:
    """For each key, the position of the first key that equals it; -1 for a blank."""
    codes, values = _distinct(keys)
    same = np.append(pd.factorize(_hashes(values))[0], -1)[codes]
    _, first, inverse = np.unique(same, return_index=True, return_inverse=True)
    return np.where(same < 0, -1, first[inverse])


def find_among(cells: pd.Series, keys: pd.Series) -> np.ndarray:
    """For each cell, the position of the first key that it matches, or -1. A blank matches none."""
    places = np.flatnonzero(first_equal(keys) == np.arange(len(keys)))
    key_codes, known = _distinct(keys.iloc[places])
    codes, values = _distinct(cells)
    found = pd.Index(_hashes(known)).get_indexer(_hashes(values))
    if (lost := found < 0).any():
        found[lost] = _as_numbers_match(values[lost], known)
    return np.append(places[key_codes], -1)[np.append(found, -1)[codes]]


def _as_numbers_match(values: pd.Series, keys: pd.Series) -> np.ndarray:
    """Spreadsheets and JSON turn the code "01" into 1, and TRUE too. Two codes stay apart."""
    (ours, our_codes), (theirs, their_codes) = _numbers(values), _numbers(keys)
    only = theirs.reset_index(drop=True).dropna().drop_duplicates(keep=False)
    found = np.append(only.index, -1)[pd.Index(only).get_indexer(ours)]
    return np.where(our_codes & np.append(their_codes, True)[found], -1, found)


def _numbers(values: pd.Series) -> tuple[pd.Series, np.ndarray]:
    if is_number(values):
        return as_numbers(values).where(values.abs() < 1e15), np.zeros(len(values), dtype=bool)
    text = folded(as_text(values)).replace({"true": "1", "false": "0"})
    numbers = as_numbers(text.where(text.str.fullmatch(r"\d{1,15}")))
    return numbers, text.str.fullmatch(CODE).to_numpy(dtype=bool)
