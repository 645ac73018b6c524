"""Scored rows that lie far beyond anything that the model learned from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.sample_sizes import ROLES
from lacre.audit.subjects import Audited
from lacre.columns.text import is_date, is_number
from lacre.judging.drift import profile
from lacre.model.problems import TrainingRange
from lacre.study.language import N_, _

# Any long-tailed column has the odd record, which a large sample absorbs.
LEAST_SHARE = 0.01
# But one value is enough if it lies this many times the span of the learned values beyond them.
ABSURD_SPANS = 10

_REMEDY = N_(
    "Look for a typing mistake, a change of unit, or a code that belongs under `data.missing`. If "
    "the column grows over time, `derive` a ratio or a change from it, and use that instead."
)


@dataclass(frozen=True)
class ScoredRows:
    """The number and date features of one sample, and of the samples that the model learned."""

    sample: str
    rows: pd.DataFrame
    learned: list[pd.DataFrame]


@dataclass(frozen=True)
class FarValues:
    """The rows in which one column lies far beyond its learned range, from `low` to `high`."""

    column: str
    rows: np.ndarray
    farthest: object
    low: object
    high: object
    spans: float
    """How far beyond the range the farthest value lies, in widths of the range."""


@check("outside_training_range", about=Audited, remedy=_REMEDY)
def far_test_rows(seen: Audited) -> Iterator[Notice]:
    rows = seen.rows[[n for n in seen.features if is_number(seen.rows[n]) or is_date(seen.rows[n])]]
    yield from far_scored_rows(ScoredRows("test", rows[~seen.in_train], [rows[seen.in_train]]))


@check("outside_training_range", about=ScoredRows, remedy=_REMEDY)
def far_scored_rows(scored: ScoredRows) -> Iterator[Notice]:
    for found in far_values(scored):
        if found.rows.mean() >= LEAST_SHARE or found.spans >= ABSURD_SPANS:
            message = _(
                "In {count} of the {rows} rows of the {sample} sample, '{column}' lies far beyond "
                "the values that the model learned from. Predictions for such rows may be far off.",
                count=int(found.rows.sum()),
                rows=len(found.rows),
                sample=_(ROLES[scored.sample]),
                column=found.column,
            )
            yield Notice(message, [found.column])


def far_values(scored: ScoredRows) -> Iterator[FarValues]:
    rows = scored.rows
    if not len(rows) or not len(rows.columns):
        return
    ends = [end for part in scored.learned if len(part) for end in (part.min(), part.max())]
    for name, least, most in zip(rows, rows.min(), rows.max(), strict=True):
        known = [end[name] for end in ends if not pd.isna(end[name])]
        if not known or pd.isna(least):
            continue
        low, high = min(known), max(known)
        beyond = max(low - least, most - high)
        if low == high or beyond <= high - low:
            continue
        # The two ends say all that matters here, and are much quicker to profile than the rows.
        span = profile(pd.DataFrame({name: [low, high]}))[name].model_dump()
        value = least if low - least > most - high else most
        far = TrainingRange.of(span).far(rows[name])
        yield FarValues(name, far, value, low, high, beyond / (high - low))
