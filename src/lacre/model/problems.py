"""Why a row's prediction cannot be trusted, and the column `problem` that says so."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from lacre.columns.names import fold
from lacre.columns.text import as_text, is_date

Cause = Literal["lookup", "expression", "misspelt", "unreadable", "unseen", "far", "blank"]
Wording = Mapping[Cause, str]
"""A sentence for each cause, with `{column}` and `{value}` to fill in."""
# A version that stored only its deciles gets a margin wide enough for a skewed column's tail.
_DECILE_SPANS = 20
_MOST_IN_A_ROW = 5
_LONGEST_VALUE = 60
_ALIKE = 0.6


@dataclass(frozen=True)
class Problem:
    """One cause, in one column."""

    column: str
    cause: Cause
    cells: pd.Series
    """What to show for each row that has the problem, by the row's position."""
    withholds: bool = False
    """Whether these rows get no prediction."""


@dataclass(frozen=True)
class TrainingRange:
    """What a feature held in the rows that the model learned from."""

    limits: tuple[float, float] | None
    """Beyond either end of the values by their whole span: for ages 20 to 80, -40 and 140."""
    had_blanks: bool

    @classmethod
    def of(cls, histogram: Mapping[str, Any]) -> "TrainingRange":
        """From a column of the profile that is stored with every version."""
        spans, ends = (1, histogram["span"]) if histogram.get("span") else (_DECILE_SPANS, None)
        ends = ends or histogram["edges"] or [0]
        margin = spans * (ends[-1] - ends[0])
        limits = (ends[0] - margin, ends[-1] + margin) if margin else None
        return cls(limits, histogram["counts"][-1] > 0)

    def far(self, column: pd.Series) -> np.ndarray:
        if self.limits is None:
            return np.zeros(len(column), dtype=bool)
        values = numeric(column)
        return column.notna().to_numpy() & ((values < self.limits[0]) | (values > self.limits[1]))


def numeric(column: pd.Series) -> np.ndarray:
    return column.to_numpy().astype("int64" if is_date(column) else "float64").astype(float)


def unfamiliar(
    typed: pd.DataFrame, ranges: Mapping[str, TrainingRange], known: Sequence[Problem]
) -> Iterator[Problem]:
    """Values far outside training, and blanks that are new to a column and not yet explained."""
    for name, column in typed.items():
        if (seen := ranges.get(name)) is None:
            continue
        if (far := seen.far(column)).any():
            yield Problem(name, "far", column[far])
        if not seen.had_blanks and (blank := column.isna().to_numpy(copy=True)).any():
            for problem in known:
                if problem.column == name or problem.withholds:
                    blank[problem.cells.index] = False
            if blank.any():
                yield Problem(name, "blank", column[blank])


def misspelt(
    raw: pd.DataFrame, inputs: Mapping[str, str], used: Collection[str]
) -> Iterator[Problem]:
    """A key that some records misspell becomes a second column, filled only where ours is blank.

    `inputs` has the column of `raw` for each of the model's inputs.
    """
    single = raw.loc[:, ~raw.columns.duplicated(keep=False)]
    others = {fold(name): name for name in single if name not in used}
    for name, own in inputs.items() if others else ():
        if not 0 < (blank := raw[own].isna()).sum() < len(raw):
            continue
        for near in difflib.get_close_matches(fold(name), others, len(others), _ALIKE):
            filled = raw[others[near]].notna()
            if filled.any() and blank[filled].all():
                yield Problem(name, "misspelt", pd.Series(others[near], raw.index[filled]))


def withheld(problems: Sequence[Problem], count: int) -> np.ndarray:
    """True for the rows that get no prediction."""
    rows = np.zeros(count, dtype=bool)
    for problem in problems:
        rows[problem.cells.index] |= problem.withholds
    return rows


def described(problems: Sequence[Problem], count: int, wording: Wording) -> pd.Series:
    """Each row's problems in words, or None. Unlike NaN, that is valid in an endpoint's JSON."""
    text, told = np.full(count, None, dtype=object), np.zeros(count, dtype=int)
    for problem in sorted(problems, key=lambda each: not each.withholds):
        cells = problem.cells[told[problem.cells.index] < _MOST_IN_A_ROW]
        codes, values = pd.factorize(as_text(cells).fillna("").str[:_LONGEST_VALUE])
        said = [wording[problem.cause].format(column=problem.column, value=v) for v in values]
        rows, words = cells.index.to_numpy(), np.array(said, dtype=object)[codes]
        more = told[rows] > 0
        words[more] = text[rows[more]] + "; " + words[more]
        text[rows] = words
        told[rows] += 1
    return pd.Series(text, dtype=object)
