"""Targets that are hard to learn or to score: rare classes, and a few huge values."""

from collections.abc import Iterator

import numpy as np

from lacre.audit.catalogue import Notice, check
from lacre.audit.subjects import Audited
from lacre.study.errors import listing
from lacre.study.language import N_, _, percent


@check(
    "rare_class",
    about=Audited,
    remedy=N_(
        "Collect more rows of that kind, or merge several classes into one by listing them under "
        "`positive`."
    ),
)
def rare_classes(seen: Audited) -> Iterator[Notice]:
    if seen.target.task == "regression":
        return
    counts = np.bincount(seen.truth[seen.in_train], minlength=len(seen.target.classes))
    if rare := [label for label, n in zip(seen.target.classes, counts, strict=True) if n < 10]:
        yield Notice(
            _(
                "The model has fewer than 10 rows of {labels} to learn from, which is too few to "
                "learn much.",
                labels=listing(rare),
            )
        )


@check(
    "skewed_target",
    about=Audited,
    remedy=N_(
        "To judge each error in proportion to the true value, add `target_transform: log` and "
        "`metric: rmsle`."
    ),
)
def skewed_target(seen: Audited) -> Iterator[Notice]:
    if seen.target.task != "regression" or seen.study.target_transform or seen.truth.min() < 0:
        return
    squares = np.sort((seen.truth - seen.truth.mean()) ** 2)[::-1]
    top = max(1, len(squares) // 100)
    if len(squares) >= 50 and squares[:top].sum() > 0.5 * squares.sum():
        yield Notice(
            _(
                "A few values of the target are far larger than the rest: {count} rows hold "
                "{share} of its variation. The RMSE will mostly tell how well those few are "
                "predicted.",
                count=top,
                share=percent(squares[:top].sum() / squares.sum()),
            )
        )
