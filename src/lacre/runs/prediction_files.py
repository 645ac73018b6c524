"""Rows beside their predictions, as the run folder's files hold them."""

import numpy as np
import pandas as pd

from lacre.columns.text import as_text
from lacre.judging.scored import Scored
from lacre.report.details import ROW_NUMBER
from lacre.training.task_spec import TaskSpec

_WORST = 10


def beside(rows: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows with the predictions as further columns. A clashing name gets the suffix `_input`."""
    own = rows.rename(columns={name: f"{name}_input" for name in predictions if name in rows})
    return pd.concat([own.reset_index(drop=True), predictions.reset_index(drop=True)], axis=1)


def worst_errors(
    spec: TaskSpec, rows: pd.DataFrame, places: np.ndarray | None, scored: Scored, shown: list[str]
) -> list[dict[str, str]]:
    """The rows that the model got most wrong, as text. Without an id, `places` finds them again."""
    scored = scored.take(np.arange(len(rows)))
    error = spec.task.misses(scored.truth, scored.predicted, scored.threshold)
    worst = np.argsort(-error, kind="stable")[:_WORST]
    worst = worst[error[worst] > 0]
    wrong = scored.take(worst)
    predictions = spec.task.error_columns(wrong.truth, wrong.predicted, wrong.threshold)
    study = spec.study
    names = dict.fromkeys([*(study.id or [*study.entity_columns, *study.split.column]), *shown])
    table = beside(rows.iloc[worst][[*names, spec.target.name]], predictions)
    if places is not None and not study.id and not study.data.unpivot:
        table.insert(0, ROW_NUMBER, places[worst] + 1)
    return table.apply(as_text).fillna("").to_dict("records") if len(table) else []
