"""The regression that a study states under `effects`: least squares or logit, with robust errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.keys import group_hashes
from lacre.columns.text import as_text, is_date, is_number
from lacre.columns.types import ColumnType
from lacre.explaining.records import Regression
from lacre.judging.regression_term import RegressionTerm
from lacre.study.formula import parse_formula
from lacre.study.language import _
from lacre.training.task_spec import TaskSpec

_ALIASED = 1e-7
# Log-odds that a fit reaches where it runs off to infinity. Rows that are this certain for honest
# reasons weigh less than a millionth, so setting them aside changes nothing.
_CERTAIN = 16


@dataclass(frozen=True)
class DesignMatrix:
    matrix: np.ndarray
    terms: list[str]
    references: list[str | None]


def stated_regression(spec: TaskSpec, rows: pd.DataFrame) -> Regression:
    study, logit = spec.study, spec.task.positive is not None
    assert study.effects is not None
    columns = formula_columns(study.effects, list(spec.features.types))
    complete = rows[rows[columns].notna().all(axis=1)]
    found = Regression(
        method="logit" if logit else "least_squares",
        terms=[],
        rows=len(complete),
        incomplete=len(rows) - len(complete),
    )
    outcome = spec.task.truth(complete).astype(float)
    if len(np.unique(outcome)) < 2:
        why = _("the target does not vary among the rows that have every column filled in")
        return found.model_copy(update={"obstacle": why})
    design = design_matrix(complete[columns], outcome if logit else None)
    weight = complete[study.weight].to_numpy(float) if study.weight else np.ones(len(complete))
    units = group_hashes(complete, study.entity_columns) if study.entity_columns else None
    return _fitted(found, design, outcome, weight / weight.mean(), units)


def _fitted(
    found: Regression,
    design: DesignMatrix,
    outcome: np.ndarray,
    weight: np.ndarray,
    units: np.ndarray | None,
) -> Regression:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    # On one scale, so that a column in billions hides no other from the tests of rank.
    sizes = np.abs(design.matrix).max(axis=0) + ~design.matrix.any(axis=0)
    kept = _independent(design.matrix / sizes)
    matrix, names = design.matrix[:, kept] / sizes[kept], np.array(design.terms)[kept]
    if len(matrix) <= len(kept):
        why = _(
            "it has {terms} terms, and only {rows} rows have every column filled in",
            terms=len(design.terms),
            rows=len(matrix),
        )
        return found.model_copy(update={"obstacle": why})
    logit, telling = found.method == "logit", np.ones(len(matrix), dtype=bool)
    if logit:
        fit = GLM(outcome, matrix, Binomial(), var_weights=weight).fit(maxiter=40, tol=1e-10)
        log_odds = matrix @ fit.params
        telling = log_odds * (2 * outcome - 1) < _CERTAIN
        # statsmodels gives HC0 when a logit is asked for HC3. The last least-squares step of the
        # fit has the same estimates, and its HC3 is the logit's, as R's sandwich computes it.
        variance = np.maximum(fit.mu * (1 - fit.mu), 1e-12)
        outcome, weight = log_odds + (outcome - fit.mu) / variance, weight * variance
    else:
        fit = WLS(outcome, matrix, weight).fit()
    separated = _unidentified(matrix[telling])
    rows = np.flatnonzero(telling | ~separated.any())
    rows = rows[_leverage(matrix[rows]) < 1 - 1e-9]
    unknown = _unidentified(matrix[rows])
    clusters = None if units is None else pd.factorize(units[rows])[0]
    figures = np.full((len(design.terms), 5), np.nan)
    figures[kept, 0] = np.where(separated, np.nan, fit.params)
    if not unknown.all() and (clusters is None or clusters.max() > 0):
        used = _independent(matrix[rows])
        model = WLS(outcome[rows], matrix[rows][:, used], weight[rows])
        figures[kept[used], 1:] = _uncertainty(model, clusters, logit)
    figures[kept[unknown], 1:] = np.nan
    figures[:, :4] /= sizes[:, None]
    return found.model_copy(
        update={
            "terms": [
                _term(*each) for each in zip(design.terms, design.references, figures, strict=True)
            ],
            "clusters": None if units is None else len(np.unique(units)),
            "r2": None if logit else float(fit.rsquared),
            "collinear": [name for place, name in enumerate(design.terms) if place not in kept],
            "separated": names[separated].tolist(),
            "lone": names[unknown & ~separated].tolist(),
        }
    )


def _uncertainty(model: Any, clusters: np.ndarray | None, logit: bool) -> np.ndarray:
    """The standard error, the ends of the interval and p, for each term."""
    if clusters is None:
        fit = model.fit(cov_type="HC3", use_t=not logit)
    else:
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
    return np.column_stack([fit.bse, fit.conf_int(), fit.pvalues])


def _term(term: str, reference: str | None, figures: np.ndarray) -> RegressionTerm:
    fields = ("estimate", "standard_error", "low", "high", "p")
    known = {name: float(x) for name, x in zip(fields, figures, strict=True) if np.isfinite(x)}
    return RegressionTerm(term=term, reference=reference, **known)


def _independent(matrix: np.ndarray) -> np.ndarray:
    """The columns that are linearly independent of those before them, as R would keep them."""
    triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
    kept, basis = [], np.empty((len(triangle), 0))
    for place, column in enumerate(triangle.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > _ALIASED * np.linalg.norm(column):
            kept.append(place)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return np.array(kept, dtype=int)


def _unidentified(matrix: np.ndarray) -> np.ndarray:
    """True for each coefficient that could change without changing the fit of these rows."""
    from scipy.linalg import null_space

    if not len(matrix):
        return np.ones(matrix.shape[1], dtype=bool)
    free = null_space(np.linalg.qr(matrix, mode="r"), rcond=1e-11)
    return np.linalg.norm(free, axis=1) > 1e-6


def _leverage(matrix: np.ndarray) -> np.ndarray:
    """Each row's leverage. It is 1 for a row that has a term to itself, whose error is thus unknown."""
    from scipy.linalg import orth

    return (orth(matrix, rcond=1e-11) ** 2).sum(axis=1) if len(matrix) else np.empty(0)


INTERCEPT = "(intercept)"
MOST_LEVELS = 250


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
