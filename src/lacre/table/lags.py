"""An entity's values in earlier periods, as columns of their own."""

import numpy as np
import pandas as pd

from lacre.columns.fingerprints import mix, row_hashes
from lacre.columns.text import cell_text
from lacre.study.errors import StudyError
from lacre.study.schema import Study
from lacre.table.periods import Timeline


def lags(study: Study, history: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Lag k is the entity's value k periods before the row's, among the periods of `history`."""
    past, now = (Timeline.of(study, table).moments for table in (history, rows))
    periods = np.unique(past)
    places = pd.Index(mix(row_hashes(history, study.entity), np.searchsorted(periods, past)))
    if not places.is_unique:
        twin = history[[*study.entity, *study.split.column]][places.duplicated()].iloc[0]
        example = ", ".join(f"{name} = {cell_text(value)}" for name, value in twin.items())
        raise StudyError(
            f"features.lags needs one row per entity and period, but two have {example}."
        )
    entity, position = row_hashes(rows, study.entity), np.searchsorted(periods, now)
    placed = ~np.isnan(now) & rows[study.entity].notna().any(axis=1).to_numpy()
    columns = {}
    for name, (source, steps) in study.lag_columns.items():
        found = places.get_indexer(mix(entity, np.maximum(position - steps, 0)))
        found[~placed | (position < steps)] = -1
        columns[name] = history[source].reset_index(drop=True).reindex(found).array
    return pd.DataFrame(columns, index=rows.index)
