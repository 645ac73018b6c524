"""Permutation importance: how much worse the metric gets when one column is shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.explaining.records import Importance
from lacre.explaining.variations import replaced
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import METRICS
from lacre.model.predictors import Predictor, one_fit_each
from lacre.training.task_spec import TaskSpec

MOST_NUMBERS_MEASURED = 100
_PREDICTIONS, _CELLS = 16_000, 5_000_000
_MOST_SHUFFLES = 5


def importance(
    spec: TaskSpec,
    predictor: Predictor,
    threshold: float | None,
    rows: pd.DataFrame,
    columns: list[str],
    measured: list[str],
) -> Importance | None:
    """The importance of the `measured` columns, among all the `columns` that the predictor needs."""
    if not columns:
        return None
    rng = np.random.default_rng(spec.study.seed)
    most = max(100, min(_PREDICTIONS, _CELLS // len(columns)) // (len(measured) + 1))
    taken, stands_for = _sample(spec.task.groups(spec.task.truth(rows)), most, rng)
    rows = rows.iloc[taken]
    repeats = int(np.clip(most // len(rows), 1, _MOST_SHUFFLES))
    features, predictor = spec.examples(rows).features[columns], one_fit_each(predictor)
    plain = spec.scored(rows, spec.scale.to_units(predictor.predict(features)), threshold)
    if np.ptp(stands_for):
        plain = replace(plain, weight=plain.weights * stands_for)
    metric = spec.metric
    # A ranking's metrics need whole groups, and these rows may be only a part of each.
    if metric.needs_ranking or not np.isfinite(metric.merit_of(plain)):
        metric = METRICS[spec.task.default_metric]
    jackknife = Jackknife(plain)
    merit, merits = metric.merit_of(plain), metric.merit(jackknife.replicates(metric, plain))
    shuffles = np.concatenate([_shuffle(stands_for, rng) for _repeat in range(repeats)])
    changes = [(name, features[name].array.take(shuffles)) for name in measured]
    loss, margin = {}, {}
    for name, outputs in zip(measured, replaced(predictor.predict, features, changes), strict=True):
        shuffled = [replace(plain, predicted=spec.scale.to_units(each)) for each in outputs]
        drop = np.mean([merit - metric.merit_of(each) for each in shuffled])
        if not np.isfinite(drop):
            continue
        loss[name] = float(drop)
        drops = [merits - metric.merit(jackknife.replicates(metric, each)) for each in shuffled]
        if spread := jackknife.spread(np.mean(drops, axis=0)):
            margin[name] = spread.quantile(0.975) * spread.error
    ranked = dict(sorted(loss.items(), key=lambda each: -each[1]))
    return Importance(metric=metric.name, rows=len(rows), loss=ranked, margin=margin)


def _sample(
    groups: np.ndarray, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `most` rows, and how many each stands for. A plain draw would miss most rare events."""
    order, sizes = rng.permutation(len(groups)), np.bincount(groups)
    quota = np.minimum(sizes, np.ceil(most * np.maximum(sizes / len(groups), 0.25 / len(sizes))))
    turn = pd.Series(order).groupby(groups[order]).cumcount().to_numpy()
    taken = np.sort(order[turn < quota[groups[order]]])
    return taken, sizes[groups[taken]] / quota[groups[taken]]


def _shuffle(stands_for: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The row from which each takes its value, so that the values are spread as in the whole table."""
    if not np.ptp(stands_for):
        return rng.permutation(len(stands_for))
    return rng.choice(len(stands_for), len(stands_for), p=stands_for / stands_for.sum())
