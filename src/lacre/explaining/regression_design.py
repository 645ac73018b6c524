"""The columns of a stated regression, as a matrix with a name for each term."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.types import ColumnType
from lacre.study.errors import StudyError
from lacre.study.formula import parse_formula

INTERCEPT = "(intercept)"
MOST_LEVELS = 250


@dataclass(frozen=True)
class DesignMatrix:
    matrix: np.ndarray
    terms: list[str]
    references: list[str | None]


def formula_columns(effects: str, features: list[str]) -> list[str]:
    """The columns that the formula names, where `.` stands for the study's features."""
    formula = parse_formula(effects)
    named = features if formula.include is None else formula.include
    return [name for name in dict.fromkeys(named) if name not in formula.exclude]


def vet_columns(columns: pd.DataFrame) -> None:
    for name, cells in columns.items():
        if not (is_number(cells) or is_date(cells)) and cells.nunique() > MOST_LEVELS:
            raise StudyError(
                f"effects: '{name}' has {cells.nunique():,} different values, and each would be a "
                f"row of the table; {MOST_LEVELS} is the limit. Group them with recode, or leave "
                "the column out."
            )


def design_matrix(columns: pd.DataFrame, events: np.ndarray | None) -> DesignMatrix:
    """The design matrix of columns that have no blanks. `events` is the outcome, for a logit."""
    parts: list[tuple[str, str | None, np.ndarray]] = [(INTERCEPT, None, np.ones(len(columns)))]
    for name, cells in columns.items():
        if is_number(cells):
            parts.append((name, None, cells.to_numpy(float)))
        elif is_date(cells):
            parts.append((name, None, years(cells)))
        else:
            text = as_text(cells)
            levels = ColumnType("category").relearned(text).apply(text).values.cat
            codes, names = levels.codes.to_numpy(), list(levels.categories)
            first = _reference(codes, events)
            parts += [
                (f"{name} = {level}", names[first], 1.0 * (codes == code))
                for code, level in enumerate(names)
                if code != first
            ] or [(name, None, np.ones(len(codes)))]
    terms, references, values = zip(*parts, strict=True)
    return DesignMatrix(np.column_stack(values), list(terms), list(references))


def years(dates: pd.Series) -> np.ndarray:
    """A date as a year with a fraction, such as 2022.75."""
    return 1970 + (dates.to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(31_556_952, "s")


def _reference(codes: np.ndarray, events: np.ndarray | None) -> int:
    """The first level, as in R; but nothing can be compared with one that has a single row or
    a single outcome."""
    sizes = np.bincount(codes)
    if events is None:
        return int(np.argmax(sizes > 1))
    hits = np.bincount(codes, events)
    return int(np.argmax((hits > 0) & (hits < sizes)))
