"""Findings about the target: rare classes, a few huge values, and weights that follow it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import Audited, AuditedScores
from lacre.columns.errors import listing
from lacre.judging.metrics import METRICS
from lacre.judging.rulings import title
from lacre.study.language import N_, _, percent

# The share of the variation in the weights that the target accounts for.
FOLLOWS = 0.8

_WEIGHT_REMEDY = N_(
    "If the weights were made to balance the classes, remove `weight`. Keep them only if they "
    "restore the proportions of a population."
)


@check("rare_class", about=Audited)
def rare_classes(seen: Audited) -> Iterator[Notice]:
    if seen.task.label_kind != "category":
        return
    counts = seen.task.outcomes(seen.truth[seen.in_train]).sum(axis=0)
    if rare := [label for label, n in zip(seen.target.classes, counts, strict=True) if n < 10]:
        yield Notice(
            _(
                "The model has fewer than 10 rows of {labels} to learn from, which is too few to "
                "learn much.",
                labels=listing(map(seen.task.class_title, rare)),
            ),
            remedy=_(
                "Collect more rows of that kind, or merge it with another class under `recode`."
            )
            if len(counts) > 2
            else _("Collect more rows of that kind."),
        )


@check("skewed_target", about=Audited)
def skewed_target(seen: Audited) -> Iterator[Notice]:
    if (
        "target_transform" not in seen.task.keys
        or seen.study.target_transform
        or seen.study.by_horizon
        or seen.truth.min() < 0
    ):
        return
    squares = np.sort((seen.truth - seen.truth.mean()) ** 2)[::-1]
    top = max(1, len(squares) // 100)
    if len(squares) >= 50 and squares[:top].sum() > 0.5 * squares.sum():
        metric = METRICS.built_in.get(str(seen.study.metric))
        in_logs = metric is not None and metric.never_negative
        yield Notice(
            _(
                "A few values of the target are far larger than the rest: {count} rows hold "
                "{share} of its variation. The RMSE will mostly tell how well those few are "
                "predicted.",
                count=top,
                share=percent(squares[:top].sum() / squares.sum()),
            ),
            remedy=_(
                "To weigh each error in proportion to the true value, add `target_transform: log`."
            )
            + (" " + _("The `metric` that suits it is `rmsle`.")) * (not in_logs),
        )


@check("weights_follow_target", about=Audited, remedy=_WEIGHT_REMEDY)
def weights_before_training(seen: Audited) -> Iterator[Notice]:
    if name := _weight_set_by_target(seen):
        yield Notice(_weight_message(name), [name])


@check("weights_follow_target", about=AuditedScores, remedy=_WEIGHT_REMEDY, retells=True)
def scores_without_weights(scores: AuditedScores) -> Iterator[Notice]:
    if not (name := _weight_set_by_target(scores.seen)):
        return
    weighted, plain = scores.test, replace(scores.test, weight=None)
    easy = "precision" if plain.task.label_kind == "category" else plain.task.skill_metric
    shown = dict.fromkeys([easy, scores.metric.name])
    both = [
        _(
            "On the test rows, the winner's {metric} is {weighted} with the weights and {plain} "
            "without them.",
            metric=title(metric, plain.task),
            weighted=metric.value(weighted),
            plain=metric.value(plain),
        )
        for metric in map(METRICS.__getitem__, shown)
        if np.isfinite(metric.value(plain))
    ]
    yield Notice(" ".join([_weight_message(name), *both]), [name])


def _weight_message(name: str) -> str:
    return _(
        "The weight '{column}' is set by the target. Weighted scores therefore describe a world in "
        "which some outcomes are commoner than they are in these rows.",
        column=name,
    )


def _weight_set_by_target(seen: Audited) -> str | None:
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
