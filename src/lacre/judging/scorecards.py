"""Every metric of one model on some rows, with intervals."""

from dataclasses import replace
from typing import Any

import numpy as np

from lacre.judging.intervals import estimate
from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import ClassScore, Estimate, Label, Scorecard
from lacre.judging.scored import Scored
from lacre.tasks.binary import YES_OR_NO


def estimates(
    scored: Scored, metrics: list[Metric], history: Scored | None = None
) -> dict[str, Estimate]:
    """`history` has the held-out rows of earlier periods, and then these; see `Jackknife`."""
    jackknife = Jackknife(scored, history)
    return {metric.name: estimate(metric, scored, jackknife) for metric in metrics}


def scorecard(
    scored: Scored, metrics: list[Metric], history: Scored | None = None, *, per_class: bool = True
) -> Scorecard:
    apart = scored.task.classes_scored_apart if per_class else []
    return Scorecard(
        rows=len(scored.truth),
        metrics=estimates(scored, metrics, history),
        confusion=confusion(scored),
        per_class=[_one_class(scored, history, *each) for each in enumerate(apart)],
    )


def confusion(scored: Scored) -> dict[str, Any] | None:
    """The confusion matrix, whose cells are counts of rows or sums of their weights."""
    if not scored.task.is_among(METRICS["accuracy"].tasks):
        return None
    matrix = scored.confusion(scored.weights[None])[0]
    cells = matrix.astype(int) if scored.weight is None else matrix
    return scored.task.confusion_cells(cells.tolist())


def _one_class(scored: Scored, history: Scored | None, code: int, label: Label) -> ClassScore:
    def against_rest(rows: Scored, metric: Metric) -> Scored:
        score = (rows.labels == code) * 1.0 if metric.uses == "labels" else rows.predicted[:, code]
        truth, pair = (rows.truth == code).astype(int), np.column_stack([1 - score, score])
        return replace(rows, task=YES_OR_NO, truth=truth, predicted=pair, threshold=0.5)

    found: dict[str, Estimate] = {}
    for names in (["precision", "recall", "f1"], ["roc_auc"]):
        metrics = [METRICS[name] for name in names]
        past = history and against_rest(history, metrics[0])
        found |= estimates(against_rest(scored, metrics[0]), metrics, past)
    return ClassScore(label=label, rows=int((scored.truth == code).sum()), metrics=found)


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
