"""A table with one column for each period, as a table with one row for each."""

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.names import match_names
from lacre.columns.time_names import times_in_names
from lacre.study.sections.data import Unpivot


def unpivoted(rows: pd.DataFrame, how: Unpivot) -> pd.DataFrame:
    """Rows that already have both of the new columns, as new rows may, stay as they are."""
    names = {name: period for name, (_, period, _) in times_in_names(rows.columns).items()}
    taken = match_names([how.names, how.values], rows.columns)
    if len(taken) == 2 or (taken and not names):
        return rows
    if taken:
        raise StudyError(f"unpivot would make {listing(taken)}, which is already a column.")
    wide = _listed(rows, how.columns) if how.columns else _named_for_periods(rows)
    periods = pd.array([names.get(name, name) for name in wide], dtype="str")
    cells = pd.concat(
        [rows[name] for name in wide if len(rows)] or [pd.Series()], ignore_index=True
    )
    row, column = np.divmod(np.arange(len(rows) * len(wide)), len(wide))
    long = rows.drop(columns=wide).iloc[row].reset_index(drop=True)
    return long.assign(
        **{how.names: periods.take(column), how.values: cells.array.take(column * len(rows) + row)}
    )


def _listed(rows: pd.DataFrame, columns: list[str]) -> list[str]:
    found = match_names(columns, rows.columns)
    for name in columns:
        if name not in found:
            raise StudyError(
                f"unpivot.columns '{name}' is not a column. {did_you_mean(name, rows)}"
            )
    return list(dict.fromkeys(found.values()))


def _named_for_periods(rows: pd.DataFrame) -> list[str]:
    stems = {name: stem for name, (stem, _, _) in times_in_names(rows.columns).items()}
    kinds = set(stems.values())
    if "" not in kinds and len(kinds) != 1:
        found = (
            f"they hold different things: {listing(sorted(kinds))}" if kinds else "there is none"
        )
        raise StudyError(
            f"unpivot looks for columns that are named for periods, such as 1960, but {found}. "
            "List the columns under unpivot.columns."
        )
    return [name for name, stem in stems.items() if stem == min(kinds)]
