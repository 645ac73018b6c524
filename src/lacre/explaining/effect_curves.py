"""Effect curves (partial dependence): the average prediction as one column takes each value."""

from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.text import cell_text
from lacre.explaining.records import EffectCurve, Importance
from lacre.explaining.variations import varied
from lacre.model.predictors import Predictor, one_fit_each
from lacre.samples.training_rows import TrainingRows
from lacre.study.language import _
from lacre.training.task_spec import TaskSpec

_FEWEST, _MOST = 3, 6
_ROWS = 100
_POINTS = 15
_LEVELS = 10


def effect_curves(
    spec: TaskSpec, predictor: Predictor, train: TrainingRows, importance: Importance
) -> list[EffectCurve]:
    """The curves of the most important columns, apart from those of free text."""
    drawable = [name for name in importance.loss if train.kinds[name] != "text"]
    clear = [name for name in drawable if importance.loss[name] > importance.margin.get(name, 0)]
    leading = list(dict.fromkeys([*drawable[:_FEWEST], *clear]))[:_MOST]
    grids = [(name, _grid(train.kinds[name], train.features[name])) for name in leading]
    grids = [(name, grid) for name, grid in grids if len(grid) > 1]
    some = train.take(
        np.sort(np.random.default_rng(spec.study.seed).permutation(len(train))[:_ROWS])
    )
    outputs, curves = varied(one_fit_each(predictor).predict, some.features, grids), []
    for (name, grid), output in zip(grids, outputs, strict=True):
        means = np.average(spec.scale.to_units(output), axis=1, weights=some.weight)
        curves.append(
            EffectCurve(
                column=name,
                kind=train.kinds[name],
                values=_shown(spec, name, grid),
                predictions=spec.task.effect_lines(train.truth, means),
            )
        )
    return curves


def _grid(kind: str, column: pd.Series) -> Any:
    """The values to draw: the commonest levels, or the middle 95% of the numbers or dates."""
    if kind == "category":
        return column.value_counts().index[:_LEVELS].array
    present = column.dropna().sort_values()
    if present.nunique() > _POINTS:
        places = np.linspace(0.025, 0.975, _POINTS) * (len(present) - 1)
        middle = present.iloc[places.round().astype(int)]
        # A column that is nearly always 0 has its whole story in the tail.
        present = middle if middle.nunique() > 1 else _spread_out(present.drop_duplicates())
    return present.drop_duplicates().array


def _spread_out(distinct: pd.Series) -> pd.Series:
    return distinct.iloc[np.linspace(0, len(distinct) - 1, _POINTS).round().astype(int)]


def _shown(spec: TaskSpec, name: str, grid: Any) -> list[float] | list[str]:
    column = spec.features.types[name]
    if column.kind == "category":
        labels = [*column.levels, _("(other)"), _("(blank)")]
        return [labels[code] for code in grid]
    return [cell_text(value) for value in grid] if column.kind == "date" else list(map(float, grid))
