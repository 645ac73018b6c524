"""The points behind the report's plots, thinned so that they can be stored."""

import numpy as np

from lacre.judging.formulas import ranked, ratio
from lacre.judging.result import Record
from lacre.judging.scored import Scored

_POINTS = 300
_DOTS = 2000


class Curve(Record):
    """One class against the rest, from the highest threshold down."""

    code: int
    threshold: list[float]
    recall: list[float]
    precision: list[float]
    false_alarms: list[float]
    predicted: list[float]
    observed: list[float]
    """`predicted` and `observed` are the calibration plot's bins."""


class Curves(Record):
    classes: list[Curve] = []
    actual: list[float] = []
    predicted: list[float] = []


def _thin(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def curves(scored: Scored) -> Curves:
    if not scored.classes:
        rows = _thin(len(scored.truth), _DOTS)
        return Curves(actual=scored.truth[rows].tolist(), predicted=scored.predicted[rows].tolist())
    shares = np.bincount(scored.truth, scored.weights, scored.classes) / scored.weights.sum()
    codes = [1] if scored.task == "binary" else np.sort(np.argsort(-shares)[:8]).tolist()
    return Curves(
        classes=[_curve(scored, code) for code in codes if 1e-12 < shares[code] < 1 - 1e-12]
    )


def _curve(scored: Scored, code: int) -> Curve:
    event, score, weights = scored.truth == code, scored.predicted[:, code], scored.weights
    thresholds, hits, misses = ranked(event, score, weights[None])
    caught, alarms = hits.cumsum(), misses.cumsum()
    corners = np.flatnonzero(hits[0])
    corners = corners[_thin(len(corners), _POINTS)]
    points = np.unique([*_thin(len(caught), _POINTS), *corners, *np.maximum(corners - 1, 0)])
    count = int(np.clip(min(len(score) // 20, event.sum() // 4), 2, 10))
    bins = np.searchsorted(np.quantile(score, np.linspace(0, 1, count + 1)[1:-1]), score)
    mass = np.bincount(bins, weights)
    return Curve(
        code=code,
        threshold=thresholds[points].tolist(),
        recall=(caught / caught[-1])[points].tolist(),
        precision=np.nan_to_num(ratio(caught, caught + alarms))[points].tolist(),
        false_alarms=(alarms / alarms[-1])[points].tolist(),
        predicted=ratio(np.bincount(bins, weights * score), mass)[mass > 0].tolist(),
        observed=ratio(np.bincount(bins, weights * event), mass)[mass > 0].tolist(),
    )
