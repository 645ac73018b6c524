"""The points behind the report's plots, thinned so that they can be stored."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.judging.formulas import ranked, ratio
from lacre.judging.metrics import METRICS, RANKING_METRICS
from lacre.judging.result import Estimate, Record
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.judging.spells import kaplan_meier

_POINTS, _POINTS_OF_ALL_CLASSES = 300, 2400
_DOTS = 2000
MOST_GROUPS = 200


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


class GroupScore(Record):
    """One group of a ranking. The metrics are weighted; the counts are of rows."""

    group: str
    rows: int
    selected: int
    wanted: int
    """The events or, in a regression, the rows that truly are among the top."""
    hits: float
    metrics: dict[str, Estimate]


class Gains(Record):
    """The gains curve: the share of hits caught against the share of rows taken from the top."""

    taken: list[float]
    caught: list[float]
    best: list[float]
    """What a perfect ranking would catch."""
    at_top: tuple[float, float]


class RiskGroup(Record):
    """The share of a group's spells that outlast each time, by Kaplan-Meier and by the model."""

    rows: int
    times: list[float]
    observed: list[float]
    predicted_at: list[float]
    predicted: list[float]


class Curves(Record):
    classes: list[Curve] = []
    actual: list[float] = []
    predicted: list[float] = []
    groups: list[GroupScore] = []
    gains: Gains | None = None
    risk_groups: list[RiskGroup] = []
    """From the lowest risk to the highest."""


def _thin(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def curves(scored: Scored) -> Curves:
    ranking = {"groups": _groups(scored), "gains": _gains(scored)} if scored.selection else {}
    return _plain(scored).model_copy(update=ranking)


def _groups(scored: Scored) -> list[GroupScore]:
    """The largest groups, by name. With resample, those of the first repeat."""
    rivals, found = scored.competition, {}
    assert rivals is not None
    codes, sizes = np.unique(rivals.group, return_counts=True)
    first = ~pd.Index(rivals.labels)[codes].duplicated()
    for code in codes[first][np.argsort(-sizes[first], kind="stable")[:MOST_GROUPS]]:
        part = scored.part(np.flatnonzero(rivals.group == code))
        assert part.selection is not None
        found[rivals.labels[code]] = GroupScore(
            group=rivals.labels[code],
            rows=len(part.truth),
            selected=round(part.selection.selected.sum()),
            wanted=int(part.selection.hit.sum()),
            hits=float(part.selection.selected @ part.selection.hit),
            metrics=estimates(part, [METRICS[name] for name in RANKING_METRICS]),
        )
    return [found[label] for label in sorted(found, key=_naturally)]


def _naturally(label: str) -> str:
    """A sort key under which group 9 comes before group 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())


def _gains(scored: Scored) -> Gains | None:
    rivals, made, weights = scored.competition, scored.selection, scored.weights
    if rivals is None or made is None or not (wanted := weights @ made.hit):
        return None
    # In order of rank over places, so that the curve passes through the selection itself.
    depth = rivals.rank(scored.score) / np.maximum(rivals.places, 0.5)
    _, hits, misses = ranked(made.hit, -depth, weights[None])
    taken = np.append(0, (hits + misses).cumsum()) / weights.sum()
    caught = np.append(0, hits.cumsum()) / wanted
    points = _thin(len(taken), _POINTS)
    return Gains(
        taken=taken[points].tolist(),
        caught=caught[points].tolist(),
        best=np.minimum(taken[points] * weights.sum() / wanted, 1).tolist(),
        at_top=(
            weights @ made.selected / weights.sum(),
            weights @ (made.selected * made.hit) / wanted,
        ),
    )


def _risk_groups(scored: Scored) -> Iterator[RiskGroup]:
    risk, ends = scored.score.round(12), np.array(scored.task.classes[:-1], dtype=float)
    groups = np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk)
    for group in np.unique(groups):
        part = scored.take(groups == group)
        assert part.spells is not None
        times = np.unique(np.append(0, part.spells[:, 0].clip(max=ends[-1])))
        times, survival = times[_thin(len(times), _POINTS)], part.task.metric_input(part.predicted)
        yield RiskGroup(
            rows=len(part.truth),
            times=times.tolist(),
            observed=kaplan_meier(part.spells, part.weights, times).tolist(),
            predicted_at=ends.tolist(),
            predicted=np.average(survival, axis=0, weights=part.weights).tolist(),
        )


def _plain(scored: Scored) -> Curves:
    if scored.task.censored:
        return Curves(risk_groups=list(_risk_groups(scored)))
    if not scored.classes:
        rows = _thin(len(scored.truth), _DOTS)
        return Curves(actual=scored.truth[rows].tolist(), predicted=scored.predicted[rows].tolist())
    shares = np.bincount(scored.truth, scored.weights, scored.classes) / scored.weights.sum()
    codes = scored.task.main_classes(scored.truth, scored.weights)
    most = min(_POINTS, _POINTS_OF_ALL_CLASSES // len(codes))
    return Curves(
        classes=[_curve(scored, code, most) for code in codes if 1e-12 < shares[code] < 1 - 1e-12]
    )


def _curve(scored: Scored, code: int, most: int) -> Curve:
    event, score, weights = scored.truth == code, scored.predicted[:, code], scored.weights
    thresholds, hits, misses = ranked(event, score, weights[None])
    caught, alarms = hits.cumsum(), misses.cumsum()
    corners = np.flatnonzero(hits[0])
    corners = corners[_thin(len(corners), most)]
    points = np.unique([*_thin(len(caught), most), *corners, *np.maximum(corners - 1, 0)])
    count = int(np.clip(min(len(score) // 20, event.sum() // 4), 2, 10))
    # Most rows give one class of many no chance, so there each bin gets as many expected events.
    sizes = score + 1e-12 if scored.classes > 2 else None
    edges = np.linspace(0, 1, count + 1)[1:-1]
    bins = np.searchsorted(np.quantile(score, edges, method="inverted_cdf", weights=sizes), score)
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
