"""Signs that time matters: rows in order, and values that move from train to test."""

from collections.abc import Iterator

import numpy as np

from lacre.audit.catalogue import Notice, check
from lacre.audit.column_roles import looks_like_time
from lacre.audit.subjects import Audited
from lacre.judging.drift import drift, profile, tally
from lacre.study.errors import listing
from lacre.study.language import N_, _


@check("time_ordered", about=Audited)
def time_order(seen: Audited) -> Iterator[Notice]:
    if seen.study.split.by != "random":
        return
    for name in seen.rows.columns.drop(seen.target.name):
        column = seen.rows[name].head(100_000).dropna()
        if len(column) < 30 or not looks_like_time(name, column) or column.nunique() < 2:
            continue
        steps = np.sign(np.diff(column.rank().to_numpy()))
        # Sorted by time, or by entity and then time: nearly every step goes the same way.
        if abs(steps.sum()) >= 0.6 * np.abs(steps).sum():
            yield Notice(
                columns=[name],
                message=_(
                    "The rows are ordered by '{column}', yet the split is random: the model "
                    "learns from the future of the rows that score it.",
                    column=name,
                ),
                remedy=_("To predict later periods, set split.by: time with this column."),
            )
            return


@check(
    "train_test_shift",
    about=Audited,
    remedy=N_(
        "Check whether a category was renamed or a unit changed; `recode` and `derive` can undo "
        "that. If the change is real, expect the scores to change with it."
    ),
)
def shift(seen: Audited) -> Iterator[Notice]:
    if seen.in_train.all():
        return
    names = [name for name in seen.features if name != seen.study.time_column]
    train, test = (np.flatnonzero(rows) for rows in (seen.in_train, ~seen.in_train))
    train, test = (seen.rows[names].iloc[r[:: len(r) // 50_000 + 1]] for r in (train, test))
    reference = profile(train)
    if moved := [each.column for each in drift(reference, tally(reference, test)) if each.drifted]:
        message = _(
            "The values of {columns} in the test rows differ from those in the train rows, which "
            "the model learns from.",
            columns=listing(moved),
        )
        yield Notice(message, moved)
