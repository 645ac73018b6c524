"""A linear candidate's coefficients, in the user's own columns and units.

They are read off the fit by changing one column at a time, so that they hold whatever the learner
did to the columns and the target on the way in.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lacre.explaining.records import Coefficients
from lacre.explaining.variations import varied
from lacre.model.predictors import Average, Fitted, Predictor
from lacre.samples.training_rows import TrainingRows
from lacre.study.language import _
from lacre.training.task_spec import TaskSpec


def coefficients(
    spec: TaskSpec, candidate: str, predictor: Predictor, train: TrainingRows
) -> Coefficients | None:
    """The coefficients of a linear candidate, and None for any other."""
    every = predictor.fits if isinstance(predictor, Average) else [predictor]
    fits = [fit for fit in every if isinstance(fit, Fitted) and hasattr(fit.estimator, "coef_")]
    if not fits:
        return None
    # Folds may have chosen other columns, or seen other classes; only like fits can be averaged.
    fits = [f for f in fits if (f.columns, _shape(f)) == (fits[0].columns, _shape(fits[0]))]
    features, kinds = train.features[fits[0].columns], train.kinds
    probes = {name: _probes(kinds[name], features[name]) for name in features}
    probes = {name: values for name, values in probes.items() if len(values)}
    start = features.head(1).assign(**{name: values[:1] for name, values in probes.items()})
    index = partial(_linear_index, fits)
    intercept, references, spread = index(start)[0], [], {}
    terms: dict[str, np.ndarray] = {}
    curved = [name for name in features if kinds[name] in ("date", "text")]
    outputs = varied(index, start, list(probes.items()))
    for (name, values), output in zip(probes.items(), outputs, strict=True):
        rises = output[:, 0] - output[0, 0]
        if kinds[name] == "category":
            labels = [*spec.features.types[name].levels, _("(other)"), _("(blank)")]
            reference, *others = (f"{name} = {labels[code]}" for code in values)
            terms |= dict(zip(others, rises[1:], strict=True))
            references.append(reference)
        elif (slope := _slope(values.to_numpy(), rises)) is None:
            curved.append(name)
        else:
            terms[name], spread[name] = slope, float(np.nan_to_num(features[name].std(ddof=0)))
            intercept = intercept - slope * values[0]
            if pd.isna(values[-1]):
                terms[f"{name} = {_('(blank)')}"] = rises[-1] + slope * values[0]
    if not curved:
        terms = {_("(intercept)"): intercept, **terms}
    table = np.array(list(terms.values())).reshape(len(terms), len(intercept)).T
    scale, heads = _outcome(spec, fits[0], len(table))
    return Coefficients(
        candidate=candidate,
        scale=scale,
        terms=list(terms),
        values=dict(zip(heads, table.tolist(), strict=True)),
        references=references,
        spread=spread,
        curved=curved,
    )


def _shape(fit: Fitted) -> tuple[object, ...]:
    return fit.outputs.present, fit.outputs.log_offset is None


def _linear_index(fits: list[Fitted], features: pd.DataFrame) -> np.ndarray:
    """The sum that the model computes, with a column for each class that has one of its own."""

    def one(fit: Fitted) -> np.ndarray:
        weights = np.atleast_2d(fit.estimator.coef_)
        index = fit.encoder.transform(features) @ weights.T + fit.estimator.intercept_
        return index * fit.outputs.stretch + fit.outputs.shift

    return np.mean([one(fit) for fit in fits], axis=0)


def _probes(kind: str, column: pd.Series) -> Any:
    """The values to try for a column: every level or a few numbers, then a blank if any row has one."""
    if kind == "category":
        codes = np.unique(column)
        return pd.array(np.roll(codes, -int(codes[0] < 0)), dtype=column.dtype)
    present = column.dropna()
    if kind != "number" or not len(present):
        return []
    values = np.unique(np.quantile(present, [0.1, 0.3, 0.5, 0.7, 0.9], method="nearest"))
    if len(values) < 3:
        values = np.unique([present.min(), *values, present.max()])
    return pd.array([*values, *[np.nan] * (len(present) < len(column))], dtype=column.dtype)


def _slope(values: np.ndarray, rises: np.ndarray) -> np.ndarray | None:
    """The slope of the line through the points, or None if there is no such line."""
    runs, rises = values[~np.isnan(values)] - values[0], rises[~np.isnan(values)]
    slope = rises[-1] / (runs[-1] or 1)
    off = np.abs(rises - np.outer(runs, slope)).max()
    return slope if off <= 1e-5 * np.abs(rises).max() + 1e-7 else None


def _outcome(spec: TaskSpec, fit: Fitted, lines: int) -> tuple[Any, list[str]]:
    """The scale of the coefficients, and what each line of them is about."""
    target = spec.target
    if not target.classes:
        offset = 1 if spec.scale.log else fit.outputs.log_offset
        if offset is None:
            return "units", [target.name]
        return "log", [f"{offset:.4g} + {target.name}" if offset else target.name]
    labels = [spec.task.class_title(target.classes[code]) for code in fit.outputs.present[-lines:]]
    return "log_odds" if lines == 1 else "classes", [f"{target.name} = {each}" for each in labels]
