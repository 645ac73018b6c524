"""The time column as one axis, and the cut-offs along it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.dates import as_dates
from lacre.columns.fingerprints import row_hashes
from lacre.columns.numbers import as_numbers
from lacre.columns.text import as_text, cell_text
from lacre.columns.types import ColumnType, Spelling, decide_type
from lacre.columns.values import blank_out
from lacre.study.errors import StudyError, listing
from lacre.study.schema import Study
from lacre.table.calendar import Calendar, infer_calendar

_EPOCH = pd.Timestamp(0)


@dataclass(frozen=True)
class Timeline:
    name: str
    moments: np.ndarray
    """Each row's number, or its date in seconds; NaN where it has none."""
    dated: bool

    @classmethod
    def of(cls, study: Study, table: pd.DataFrame) -> "Timeline":
        name = study.time_column
        assert name is not None
        column = blank_out(table[name], study.missing_in(name))
        kind = decide_type(column).kind
        if kind == "date":
            return cls(name, (as_dates(column) - _EPOCH).dt.total_seconds().to_numpy(), True)
        numbers = as_numbers(column)
        if numbers.count() < 0.9 * column.count():
            found = listing(as_text(column).dropna().unique(), 3)
            raise StudyError(f"split.column '{name}' must hold numbers or dates, not {found}.")
        return cls(name, numbers.to_numpy(), False)

    def read(self, times: pd.Series, spelling: Spelling) -> np.ndarray:
        """Other rows' times, on this axis."""
        typed = ColumnType("date" if self.dated else "number").apply(times, spelling).values
        return ((typed - _EPOCH).dt.total_seconds() if self.dated else typed).to_numpy()

    def moment(self, key: str, period: float | str) -> float:
        """A period that the study names, on this axis."""
        text = cell_text(period)
        if self.dated:
            date = as_dates(pd.Series([f"{text}-01" if len(text) == 4 else text], dtype="str"))
            moment = (date - _EPOCH).dt.total_seconds().iloc[0]
        else:
            moment = as_numbers(pd.Series([text], dtype="str")).iloc[0]
        if np.isnan(moment):
            kind = "a date such as 2020-12-31" if self.dated else "a number"
            raise StudyError(f"{key} '{period}' must be {kind}, like the values of '{self.name}'.")
        return float(moment)

    def label(self, moment: float) -> int | float | str:
        if self.dated:
            return cell_text(_EPOCH + pd.Timedelta(seconds=moment))
        return int(moment) if moment % 1 == 0 else float(moment)

    @property
    def span(self) -> str:
        first, last = self.label(np.nanmin(self.moments)), self.label(np.nanmax(self.moments))
        return f"'{self.name}' runs from {first} to {last}"


def calendar_of(study: Study, rows: pd.DataFrame, line: Timeline) -> Calendar:
    """What one period is, going by these rows."""
    timed = ~np.isnan(line.moments)
    if not timed.any():
        raise StudyError(f"no row that takes part has a time in '{line.name}'.")
    named = study.entity and all(name in rows for name in study.entity)
    entities = row_hashes(rows, study.entity)[timed] if named else None
    return infer_calendar(line.moments[timed], line.dated, entities)


def periods_of(study: Study, rows: pd.DataFrame) -> np.ndarray:
    """Each row's period, numbered so that the next period is 1 more. Every row has a time."""
    line = Timeline.of(study, rows)
    return calendar_of(study, rows, line).periods(line.moments).astype(np.int64)


def known_at(study: Study, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the first of the rows' moments at which its target is known; else infinity.

    A fit that predicts moment m may learn from the rows before m whose `known_at` is m or less.
    """
    moments = Timeline.of(study, rows).moments
    if not study.horizon or not len(rows):
        return moments
    periods = periods_of(study, rows)
    times, first = np.unique(moments, return_index=True)
    return np.append(times, np.inf)[np.searchsorted(periods[first], periods + study.horizon)]


def last_known(study: Study, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the position of its entity's latest earlier row with a known target, or -1."""
    if not len(rows):
        return np.empty(0, dtype=int)
    table = pd.DataFrame(
        {
            "entity": row_hashes(rows, study.entity),
            "moment": Timeline.of(study, rows).moments,
            "known": known_at(study, rows),
            "position": np.arange(len(rows)),
        }
    ).sort_values("moment", kind="stable")
    found = pd.merge_asof(
        table[["entity", "moment"]],
        table[["entity", "known", "position"]],
        left_on="moment",
        right_on="known",
        by="entity",
        allow_exact_matches=bool(study.horizon),
    )
    return found["position"].fillna(-1).to_numpy(int)[np.argsort(table["position"].to_numpy())]


def cut_offs(study: Study, line: Timeline, earlier: list[float | None]) -> list[float | None]:
    """Where test and validation begin. Computed ones never fall before `earlier` ones."""
    split, sizes = study.split, study.split.sizes
    test, final = (
        None if period is None else line.moment(f"split.{key}", period)
        for key, period in (
            ("test_from", split.test_from),
            ("validation_from", split.validation_from),
        )
    )
    if test is not None:
        if final is not None and final <= test:
            raise StudyError("split.validation_from must come after split.test_from.")
        return [test, final]
    periods, counts = np.unique(line.moments, return_counts=True)
    before = counts.cumsum() - counts
    needed = 3 if sizes.validation or final is not None else 2
    if len(periods) < needed:
        raise StudyError(f"this time split needs {needed} periods, but {line.span}.")

    def nearest(rows: float, first: int, last: int, floor: float | None) -> float:
        cut = periods[first + np.abs(before[first:last] - rows).argmin()]
        return float(cut if floor is None else max(cut, floor))

    if final is None and sizes.validation:
        final = nearest(counts.sum() * (1 - sizes.validation), 2, len(periods), earlier[1])
    end = len(periods) if final is None else int(np.searchsorted(periods, final))
    if end < 2:
        raise StudyError(f"train and test need a period each before validation, but {line.span}.")
    share = sizes.train / (sizes.train + sizes.test)
    return [nearest(counts[:end].sum() * share, 1, end, earlier[0]), final]
