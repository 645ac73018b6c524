"""What the winner rests on: permutation importance, and coefficients where it has them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.columns.text import cell_text
from lacre.explaining.records import Coefficients, Importance
from lacre.judging.metrics import METRICS, default_metric
from lacre.model.predictors import Fitted, Predictor, one_fit_each
from lacre.study.language import _
from lacre.training.task_spec import TaskSpec

_PREDICTIONS = 24_000


def importance(
    spec: TaskSpec,
    predictor: Predictor,
    threshold: float | None,
    rows: pd.DataFrame,
    columns: list[str],
) -> Importance | None:
    if not columns:
        return None
    rng = np.random.default_rng(spec.study.seed)
    most = max(100, _PREDICTIONS // (len(columns) + 1))
    rows = rows.iloc[np.sort(rng.permutation(len(rows))[:most])]
    repeats = int(np.clip(most // len(rows), 1, 5))
    features, predictor = spec.examples(rows).features, one_fit_each(predictor)
    plain = spec.scored(rows, spec.scale.to_units(predictor.predict(features)), threshold)
    metric = spec.metric
    if not np.isfinite(metric.merit_of(plain)):
        metric = METRICS[default_metric(spec.target.task)]
    loss: dict[str, float] = {}
    for names in np.array_split(np.array(columns, dtype=object), len(columns) // 100 + 1):
        shuffled = [
            features.assign(**{name: features[name].array[rng.permutation(len(rows))]})
            for name in names
            for _repeat in range(repeats)
        ]
        predicted = spec.scale.to_units(predictor.predict(pd.concat(shuffled, ignore_index=True)))
        merits = [
            metric.merit_of(replace(plain, predicted=p)) for p in np.split(predicted, len(shuffled))
        ]
        drops = metric.merit_of(plain) - np.reshape(merits, (-1, repeats)).mean(axis=1)
        loss |= {
            name: float(drop) for name, drop in zip(names, drops, strict=True) if np.isfinite(drop)
        }
    ranked = dict(sorted(loss.items(), key=lambda each: -each[1]))
    return Importance(metric=metric.name, rows=len(rows), loss=ranked)


def coefficients(spec: TaskSpec, predictor: Predictor, standardised: bool) -> Coefficients | None:
    if not isinstance(predictor, Fitted) or not hasattr(predictor.estimator, "coef_"):
        return None
    weights = np.atleast_2d(predictor.estimator.coef_)
    table = np.column_stack(
        [np.broadcast_to(predictor.estimator.intercept_, len(weights)), weights]
    )
    classes = [spec.target.classes[code] for code in predictor.outputs.present]
    heads = [cell_text(label) for label in classes[-len(weights) :]] or [spec.target.name]
    terms = [_("(intercept)"), *_terms(spec, predictor)]
    if len(terms) != table.shape[1] or len(heads) != len(table):
        return None
    values = dict(zip(heads, table.tolist(), strict=True))
    return Coefficients(standardised=standardised, terms=terms, values=values)


def _terms(spec: TaskSpec, fitted: Fitted) -> list[str]:
    terms = []
    for block, encoder, _columns in fitted.encoder.transformer.transformers_:
        if block == "remainder":
            continue
        if block != "levels":
            names = encoder.get_feature_names_out()
            note = _(" (mean target)") if block == "means" else ""
            terms += [
                re.sub(r"^missingindicator_(.*)", rf"\1 = {_('(blank)')}", n) + note for n in names
            ]
            continue
        for name in encoder.get_feature_names_out():
            column, code = name.removesuffix("_sklearn").rsplit("_", 1)
            levels = [*spec.features.types[column].levels, _("(blank)")]
            terms.append(
                f"{column} = {_('(other)') if code == 'infrequent' else levels[int(code)]}"
            )
    return terms
