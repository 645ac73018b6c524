"""Columns that give the target away for some of the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.leaks import enough_rows, leak_remedy, leaking
from lacre.audit.subjects import Audited
from lacre.columns.text import cell_text, is_number
from lacre.study.language import N_, _, percent

FEWEST_ROWS = 20
SHARE_OF_CLASS = 0.1
PURITY = 0.99
# An honest column often rules a row into the usual class: a car with two seats is no family car.
USUAL_CLASS = 0.6
NEXT_PUREST = 0.75

_FILLED = N_("is filled in")
_BLANK = N_("is blank")
_IS = N_("is '{value}'")
_IS_NOT = N_("is anything but '{value}'")


@check("partial_leak", about=Audited, holds=True)
def partial_leaks(seen: Audited) -> Iterator[Notice]:
    rows = enough_rows(np.zeros(len(seen.truth)), 100_000)
    truth, whole_leaks = seen.truth[rows], leaking(seen)
    for name in seen.suspects:
        if name in whole_leaks:
            continue
        column = seen.rows[name].iloc[rows]
        if not seen.target.classes:
            message, natural = _copies_the_target(name, column, truth), False
        else:
            message, natural = _settles_a_class(name, column, truth, seen)
        if message:
            yield Notice(message, [name], leak_remedy(seen.study, [name]), excused=natural)


def _settles_a_class(
    name: str, column: pd.Series, truth: np.ndarray, seen: Audited
) -> tuple[str | None, bool]:
    """The message, and whether the cause may well be natural, as when one island has one species."""
    sizes = np.bincount(truth)
    codes, values = pd.factorize(column, sort=is_number(column))
    table = np.bincount((codes + 1) * len(sizes) + truth, minlength=(len(values) + 1) * len(sizes))
    table = table.reshape(-1, len(sizes))
    blank, by_value, counts = table[0], table[1:], table[1:].sum(axis=1)
    cases = [(_FILLED, "", sizes - blank), (_BLANK, "", blank)]
    # Among many kinds of thing, it is natural for one kind alone to measure zero on something.
    if not (is_number(column) and len(values) > 12 and len(sizes) > 2):
        pure = by_value.max(axis=1, initial=0) >= np.maximum(PURITY * counts, FEWEST_ROWS)
        cases += [
            (_IS, values[place], by_value[place])
            for place in np.flatnonzero(pure).tolist()
            if _stands_apart(by_value, place, is_number(column))
        ]
    if len(values) > 2 and counts.max() > len(truth) / 2:
        # A zero or a "none" often stands where another file would have a blank.
        usual = counts.argmax()
        cases.append((_IS_NOT, values[usual], sizes - blank - by_value[usual]))
    for how, value, among in cases:
        code, rows = among.argmax(), among.sum()
        rate, strays = sizes[code] / len(truth), rows - among[code]
        if (
            among[code] >= max(FEWEST_ROWS, SHARE_OF_CLASS * sizes[code])
            and strays <= (1 - PURITY) * rows * min(1, 2 * (1 - rate))
            and rows * np.log(rate) < np.log(1e-6 / len(seen.features))
            and (rate <= USUAL_CLASS or how == _FILLED)
        ):
            message = _(
                "'{column}' gives part of the target away. In the {rows} rows where it "
                "{condition}, the target is '{label}' {purity} of the time, and that settles "
                "{share} of all such rows.",
                column=name,
                rows=int(rows),
                condition=_(how, value=cell_text(value)),
                label=seen.task.class_title(seen.target.classes[code]),
                purity=percent(among[code] / rows),
                share=percent(among[code] / sizes[code]),
            )
            return message, len(sizes) > 2 and how == _IS
    return None, False


def _stands_apart(by_value: np.ndarray, place: int, ordered: bool) -> bool:
    """Whether a value with one class differs sharply from its neighbours, unlike a trend's end."""
    counts, hits = by_value.sum(axis=1), by_value[:, by_value[place].argmax()]
    if ordered:
        sides = [np.arange(place)[::-1], np.arange(place + 1, len(counts))]
    else:
        sides = [np.argsort(-(hits + 1) / (counts + 20), kind="stable")]
    for side in sides:
        # Other pure values may be more of the same leak, so the comparison looks past them.
        side = side[(hits[side] < PURITY * counts[side]) | (counts[side] < FEWEST_ROWS)]
        side = side[: np.searchsorted(counts[side].cumsum(), 2 * FEWEST_ROWS) + 1]
        rate = hits[side].sum() / max(counts[side].sum(), 1)
        if rate > NEXT_PUREST or rate ** counts[place] > 1e-4:
            return False
    return True


def _copies_the_target(name: str, column: pd.Series, truth: np.ndarray) -> str | None:
    if not is_number(column):
        return None
    values = column.to_numpy(float, na_value=np.nan)
    filled = ~np.isnan(values) & (values != 0)
    if filled.sum() < max(FEWEST_ROWS, SHARE_OF_CLASS * len(truth)):
        return None
    values, truth = values[filled], truth[filled]
    if len(np.unique(truth)) < FEWEST_ROWS or filled.all():
        return None
    ranks = pd.DataFrame({"column": values, "truth": truth}).corr(method="spearman").iloc[0, 1]
    if not abs(ranks) >= 0.999:
        return None
    return _(
        "'{column}' gives part of the target away. In the {rows} rows where it holds a value "
        "other than zero, it rises or falls exactly as the target does.",
        column=name,
        rows=int(filled.sum()),
    )
