"""Whether a cell holds a value that the study names, however either is spelt."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lacre.columns.numbers import CODE, as_numbers
from lacre.columns.text import as_text, cell_text, fold, folded, is_number, plain_dtype


def holds(column: pd.Series, values: Sequence[object]) -> np.ndarray:
    """True where the cell is one of the values; `None` stands for a blank."""
    texts = pd.Series([cell_text(value) for value in values if value is not None], dtype="str")
    numbers = as_numbers(texts).dropna()
    column = plain_dtype(column)
    if is_number(column):
        return (column.isin(numbers) | (column.isna() & (None in values))).to_numpy(dtype=bool)
    codes, distinct = pd.factorize(as_text(column))
    cells = pd.Series(distinct, dtype="str")
    same = folded(cells).isin([fold(text) for text in texts])
    # YAML reads a bare 01 as the number 1, so a number matches a code; a quoted code is exact.
    plain = numbers[~texts.str.fullmatch(CODE)[numbers.index]]
    if len(plain):
        same |= as_numbers(cells).isin(plain)
    return np.append(same.to_numpy(dtype=bool), None in values)[codes]


def blank_out(column: pd.Series, missing: Sequence[object]) -> pd.Series:
    """The column with the study's missing codes made blank."""
    if not missing:
        return column
    coded = holds(column, missing)
    return column.mask(coded) if coded.any() else column


def commonest_spellings(text: pd.Series) -> dict[str, str]:
    """For each folded value, in their order, the spelling that most cells use."""
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = pd.Series(counts.index, dtype="str")
    table = pd.Series(spellings.array, index=folded(spellings).array)
    return table[~table.index.duplicated()].sort_index().to_dict()
