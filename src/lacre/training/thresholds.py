"""The threshold of a binary model, from out-of-fold rows."""

from dataclasses import replace

import numpy as np

from lacre.judging.formulas import ranked, ratio
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.scored import Scored
from lacre.study.sections.models import ThresholdAim


def choose_threshold(
    wanted: float | str | ThresholdAim | None, metric: Metric, scored: Scored
) -> float:
    if isinstance(wanted, float | int):
        return float(wanted)
    if wanted is None and metric.uses != "labels":
        return 0.5
    scores, hits, misses = ranked(scored.truth == 1, scored.predicted[:, 1], scored.weights[None])
    if not hits.sum() or not misses.sum():
        return 0.5
    # The first cut flags nothing; the others lie halfway between two neighbouring scores.
    cuts = (np.append(1.0, scores) + np.append(scores, 0.0)) / 2
    cuts[0] = max(cuts[0], np.nextafter(scores[0], 2))
    cuts[1:-1] = np.where(cuts[1:-1] > scores[1:], cuts[1:-1], scores[:-1])
    tp, fp = np.append(0, hits.cumsum()), np.append(0, misses.cumsum())
    fn, tn = tp[-1] - tp, fp[-1] - fp
    if isinstance(wanted, ThresholdAim):
        merit = _towards(wanted, tp, fp, fn)
    else:
        metric = METRICS[wanted] if wanted else metric
        if metric.of_confusion:
            matrices = np.stack([tn, fp, fn, tp], axis=1).reshape(-1, 2, 2)
            values = metric.of_confusion(matrices, scored.task)
        else:
            cuts = np.unique(np.quantile(cuts, np.linspace(0, 1, 200), method="nearest"))[::-1]
            values = np.array([metric.value(replace(scored, threshold=cut)) for cut in cuts])
        merit = metric.merit(values)
    return 0.5 if np.isnan(merit).all() else float(cuts[np.nanargmax(merit)])


def _towards(aim: ThresholdAim, tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> np.ndarray:
    if aim.cost_fp and aim.cost_fn:
        return -(aim.cost_fp * fp + aim.cost_fn * fn)
    if aim.min_recall is not None:
        return np.where(tp / tp[-1] >= aim.min_recall - 1e-12, -(tp + fp), np.nan)
    precision = ratio(tp, tp + fp)
    met = precision >= (aim.min_precision or 0) - 1e-12
    return np.where(met, tp, np.nan) if met.any() else precision


def aim_is_met(wanted: object, scored: Scored) -> bool:
    if not isinstance(wanted, ThresholdAim):
        return True
    aims = [("recall", wanted.min_recall), ("precision", wanted.min_precision)]
    return all(METRICS[n].value(scored) >= aim - 1e-9 for n, aim in aims if aim is not None)
