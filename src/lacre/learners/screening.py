"""Of a very wide table, the columns that are worth a slow learner's time."""

import numpy as np
from scipy.stats import rankdata

from lacre.samples.training_rows import TrainingRows

_WIDE = 1000
_MOST_ROWS = 2000


def is_wide(rows: TrainingRows) -> bool:
    return sum(kind == "number" for kind in rows.kinds.values()) > _WIDE


def screened(rows: TrainingRows) -> TrainingRows:
    """Keeps the numbers whose ranks follow the target best, and every column of another kind.

    This is sure independence screening (Fan and Lv, 2008). It sees only the rows of one fit.
    """
    names = [name for name, kind in rows.kinds.items() if kind == "number"]
    some = slice(None, None, len(rows) // _MOST_ROWS + 1)
    values, truth = rows.features.iloc[some][names].to_numpy(float), rows.truth[some]
    # A blank ranks below every number, so a column whose blanks tell something is kept too.
    ranks = _unit(rankdata(np.nan_to_num(values, nan=-np.inf), axis=0))
    targets = _unit(np.eye(rows.classes)[truth] if rows.classes else rankdata(truth)[:, None])
    strength = np.abs(ranks.T @ targets).max(axis=1)
    kept = int(np.clip(len(rows) // 2, 100, _WIDE))
    dropped = {names[place] for place in np.argsort(-strength, kind="stable")[kept:]}
    return rows.only([name for name in rows.kinds if name not in dropped])


def _unit(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
