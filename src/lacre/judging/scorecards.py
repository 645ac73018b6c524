"""Every metric of one model on some rows, with intervals."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.text import as_text
from lacre.judging.intervals import estimate
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import ClassScore, Estimate, Label, Scorecard, Slice
from lacre.judging.scored import Scored
from lacre.tasks.binary import YES_OR_NO

MOST_SLICES = 50


def estimates(scored: Scored, metrics: list[Metric]) -> dict[str, Estimate]:
    jackknife = Jackknife(scored)
    return {metric.name: estimate(metric, scored, jackknife) for metric in metrics}


def scorecard(scored: Scored, metrics: list[Metric], *, per_class: bool = True) -> Scorecard:
    apart = scored.task.classes_scored_apart if per_class else []
    return Scorecard(
        rows=len(scored.truth),
        metrics=estimates(scored, metrics),
        confusion=confusion(scored),
        per_class=[_one_class(scored, *each) for each in enumerate(apart)],
    )


def confusion(scored: Scored) -> dict[str, Any] | None:
    """Counts of rows, or sums of their weights."""
    if not scored.classes:
        return None
    matrix = scored.confusion(scored.weights[None])[0]
    cells = matrix.astype(int) if scored.weight is None else matrix
    return scored.task.confusion_cells(cells.tolist())


def _one_class(scored: Scored, code: int, label: Label) -> ClassScore:
    truth = (scored.truth == code).astype(int)

    def against_rest(score: np.ndarray, names: list[str]) -> dict[str, Estimate]:
        pair = np.column_stack([1 - score, score])
        binary = replace(scored, task=YES_OR_NO, truth=truth, predicted=pair, threshold=0.5)
        return estimates(binary, [METRICS[name] for name in names])

    metrics = against_rest((scored.labels == code) * 1.0, ["precision", "recall", "f1"])
    metrics |= against_rest(scored.predicted[:, code], ["roc_auc"])
    return ClassScore(label=label, rows=int(truth.sum()), metrics=metrics)


def slices(scored: Scored, by: pd.DataFrame, sample: str, metrics: list[Metric]) -> list[Slice]:
    """A scorecard for each of the commonest values of each column."""
    cards = []
    for name in by:
        codes, values = pd.factorize(as_text(by[name]), use_na_sentinel=False, sort=True)
        for code in np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MOST_SLICES]):
            card = scorecard(scored.part(codes == code), metrics, per_class=False)
            value = None if pd.isna(values[code]) else values[code]
            cards.append(Slice(**dict(card), column=name, value=value, sample=sample))
    return cards


def coverage(scored: Scored, low: np.ndarray, high: np.ndarray) -> Estimate:
    """The share of true values that lie inside their prediction interval."""
    inside = ((low <= scored.truth) & (scored.truth <= high)) * 1.0
    hits = replace(
        scored,
        task=YES_OR_NO,
        truth=np.ones(len(inside), dtype=int),
        predicted=np.column_stack([1 - inside, inside]),
        threshold=0.5,
    )
    return estimates(hits, [METRICS["accuracy"]])["accuracy"]
