"""Weights that are set by the target, which change what the scores mean."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import Audited, AuditedScores
from lacre.judging.metrics import METRICS
from lacre.judging.rulings import title
from lacre.study.language import N_, _

# The share of the variation in the weights that the target accounts for.
FOLLOWS = 0.8

_REMEDY = N_(
    "If the weights were made to balance the classes, remove `weight`, and add `threshold: f1` to "
    "catch more of the rarer class. Keep them only if they restore the proportions of a population."
)


@check("weights_follow_target", about=Audited, remedy=_REMEDY)
def weights_before_training(seen: Audited) -> Iterator[Notice]:
    if name := _following(seen):
        yield Notice(_in_words(name), [name])


@check("weights_follow_target", about=AuditedScores, remedy=_REMEDY, retells=True)
def scores_without_weights(scores: AuditedScores) -> Iterator[Notice]:
    if not (name := _following(scores.seen)):
        return
    weighted, plain = scores.test, replace(scores.test, weight=None)
    shown = dict.fromkeys(["precision" if plain.classes else "r2", scores.metric.name])
    both = [
        _(
            "On the test rows, the winner's {metric} is {weighted} with the weights and {plain} "
            "without them.",
            metric=title(metric),
            weighted=metric.value(weighted),
            plain=metric.value(plain),
        )
        for metric in map(METRICS.__getitem__, shown)
        if np.isfinite(metric.value(plain))
    ]
    yield Notice(" ".join([_in_words(name), *both]), [name])


def _in_words(name: str) -> str:
    return _(
        "The weight '{column}' is set by the target. Weighted scores therefore describe a world in "
        "which some outcomes are commoner than they are in these rows.",
        column=name,
    )


def _following(seen: Audited) -> str | None:
    if not (name := seen.study.weight):
        return None
    weight = seen.rows[name].to_numpy(float)
    truth, size = seen.truth[weight > 0], np.log(weight[weight > 0])
    if len(size) < 20 or np.ptp(size) < 0.01:
        return None
    band = truth if seen.target.classes else pd.Series(truth).rank().to_numpy() * 10 // len(truth)
    unexplained = size - pd.Series(size).groupby(band).transform("mean").to_numpy()
    variance = (unexplained**2).sum() / max(len(size) - len(np.unique(band)), 1)
    return name if variance <= (1 - FOLLOWS) * size.var(ddof=1) else None
