"""`clean.keep` and `clean.drop`, and the values in a study that match no row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean
from lacre.columns.text import as_text, cell_text
from lacre.columns.values import blank_out, holds
from lacre.study.schema import Study
from lacre.table.remarks import UnmatchedValues


def filtered_columns(study: Study) -> list[str]:
    return list(dict.fromkeys([*study.clean.keep, *study.clean.drop]))


def passes(study: Study, name: str, column: pd.Series) -> np.ndarray:
    """True for the cells that `clean.keep` and `clean.drop` let through."""
    wanted = np.ones(len(column), dtype=bool)
    for filters, keep in ((study.clean.keep, True), (study.clean.drop, False)):
        if (values := filters.get(name)) is not None:
            blank = blank_out(column, study.missing_in(name)).isna().to_numpy() & (None in values)
            wanted &= (holds(column, values) | blank) == keep
    return wanted


def idle_filters(study: Study, name: str, column: pd.Series) -> Iterator[UnmatchedValues]:
    """The filter values that no cell holds. A `keep` that would keep nothing is an error."""
    distinct = column.drop_duplicates()
    for key, filters in (("clean.keep", study.clean.keep), ("clean.drop", study.clean.drop)):
        values = filters.get(name, [])
        absent = [
            value for value in values if value is not None and not holds(distinct, [value]).any()
        ]
        for found in unmatched(key, name, absent, distinct):
            if key == "clean.keep" and len(absent) == len(values):
                first = found.values[0]
                hint = did_you_mean(first, found.known)
                if looks_like_a_comparison(first):
                    hint = f'To compare values, write clean.where: "{name} {first}".'
                raise StudyError(f"clean.keep: no row has '{first}' in '{name}'. {hint}")
            yield found


def unmatched(
    key: str, name: str, absent: Sequence[object], column: pd.Series
) -> Iterator[UnmatchedValues]:
    if absent:
        known = as_text(column.drop_duplicates().head(1000)).dropna().tolist()
        yield UnmatchedValues(key, name, [cell_text(value) for value in absent], known)


def looks_like_a_comparison(value: str) -> bool:
    return value.lower().startswith(("<", ">", "=", "!=", "between ", "like "))
