"""What goes into building a study's table, and what comes out."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lacre.columns.target import Target
from lacre.model.row_steps import RowSteps


@dataclass(frozen=True)
class Sources:
    """A study's rows as they were read, and the table of each entry of `data.join`."""

    rows: pd.DataFrame
    joined: list[pd.DataFrame] = field(default_factory=list)
    first_reading: pd.DataFrame | None = None
    """The rows as the first release read them, if otherwise. Its ledgers know them in that form."""


@dataclass(frozen=True)
class UnmatchedRows:
    """Rows that take part, for which a join found nothing."""

    key: str
    by: list[str]
    columns: list[str]
    count: int
    among: int
    examples: list[str]


@dataclass(frozen=True)
class UnmatchedValues:
    """Values that the study names under `key`, and that no row holds."""

    key: str
    column: str
    values: list[str]
    known: list[str]


@dataclass(frozen=True)
class FailedExpression:
    key: str
    why: str
    blanks: int


@dataclass(frozen=True)
class DelayedHistory:
    """Lags and history that end earlier than asked, because later targets were not yet known."""

    columns: list[str]
    periods: int


Remark = UnmatchedRows | UnmatchedValues | FailedExpression | DelayedHistory


@dataclass(frozen=True)
class Built:
    """Every row of the source, in its place, with the columns that the study builds."""

    rows: pd.DataFrame
    """Recoded, and with the target that is to be predicted."""
    inputs: pd.DataFrame
    """As a model takes them: not recoded, and with today's value in the target's column."""
    raw: pd.DataFrame
    labels: pd.Series
    """The target as numbers, truth values or text; blank where there is none."""
    today: pd.Series
    """The same, before a forecast replaces each row's value by a later one."""
    event: Target | None
    """The target's classes, where `forecast.within` has had to decide them already."""
    wanted: np.ndarray
    """True for the rows that the study's filters let through."""
    copies: np.ndarray
    """True for the rows that `clean.drop_duplicates` leaves out."""
    steps: RowSteps | None
    from_target: list[str]
    beside_target: list[str]
    operands: list[str]
    """The columns that expressions read."""
    remarks: list[Remark]
