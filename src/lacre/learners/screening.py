"""Of a very wide table, the columns that are worth a slow learner's time."""

import numpy as np
from scipy.stats import rankdata

from lacre.samples.training_rows import TrainingRows

_WIDE = 1000
_MOST_ROWS = 2000


def is_wide(rows: TrainingRows) -> bool:
    return sum(kind == "number" for kind in rows.kinds.values()) > _WIDE


def screened(rows: TrainingRows, positions: np.ndarray) -> list[str]:
    """For a fit of these rows: the numbers that follow the target best, and all other columns.

    This is sure independence screening (Fan and Lv, 2008). It sees only the rows of one fit.
    """
    some = rows.take(positions[:: len(positions) // _MOST_ROWS + 1])
    return most_promising(some, int(np.clip(len(positions) // 2, 100, _WIDE)))


def most_promising(rows: TrainingRows, numbers: int, *, bends: bool = False) -> list[str]:
    """With `bends`, a column also counts if its middle values, or its blanks, follow the target."""
    names = [name for name, kind in rows.kinds.items() if kind == "number"]
    if len(names) <= numbers:
        return list(rows.kinds)
    some = slice(None, None, len(rows) // _MOST_ROWS + 1)
    values, truth = rows.features.iloc[some][names].to_numpy(float), rows.truth[some]
    # A blank ranks below every number, so a column whose blanks tell something is kept too.
    ranks = _unit(rankdata(np.nan_to_num(values, nan=-np.inf), axis=0))
    targets = _unit(rows.task.outcomes(truth) if rows.classes else rankdata(truth)[:, None])
    forms = [ranks, *([_unit(np.abs(ranks)), _unit(np.isnan(values) * 1.0)] if bends else [])]
    strength = np.max([np.abs(form.T @ targets).max(axis=1) for form in forms], axis=0)
    dropped = {names[place] for place in np.argsort(-strength, kind="stable")[numbers:]}
    return [name for name in rows.kinds if name not in dropped]


def _unit(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
