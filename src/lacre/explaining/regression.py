"""The regression that a study states under `effects`, of the kind that suits its task."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.keys import group_hashes
from lacre.columns.target import Label, find_label, label_hint
from lacre.columns.text import as_text, cell_text, is_date, is_number
from lacre.columns.types import ColumnType
from lacre.explaining.likelihoods import cox, ordered_logit
from lacre.explaining.marginal_effects import marginal_effects
from lacre.explaining.records import Regression
from lacre.judging.formulas import ratio
from lacre.judging.regression_term import MarginalEffect, RegressionTerm
from lacre.study.formula import parse_formula
from lacre.study.language import _
from lacre.table.spells import in_full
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
    categories: list[str | None]
    """For a term that is a level, its column."""

    @property
    def sizes(self) -> np.ndarray:
        """To put the terms on one scale, so that one in billions hides no other from tests of rank."""
        return np.abs(self.matrix).max(axis=0) + ~self.matrix.any(axis=0)


def stated_regression(spec: TaskSpec, rows: pd.DataFrame) -> Regression:
    study, task, rows = spec.study, spec.task, in_full(spec.study, rows)
    assert study.effects is not None
    written = [name for name in spec.features.types if not study.is_automatic(name)]
    columns = formula_columns(study.effects, written)
    complete = rows[rows[columns].notna().all(axis=1)]
    found = Regression(
        method=task.regression, terms=[], rows=len(complete), incomplete=len(rows) - len(complete)
    )
    task = task.widened(complete[study.target])
    outcome, spells = task.truth(complete), task.spells(complete)
    if len(np.unique(outcome)) < 2 or (spells is not None and not spells[:, 1].any()):
        why = _("the target does not vary among the rows that have every column filled in")
        return found.model_copy(update={"obstacle": why})
    events = outcome if found.method == "logit" else None
    design = design_matrix(complete[columns], events, study.reference)
    kept = _independent(design.matrix / design.sizes)
    found = found.model_copy(
        update={"collinear": [name for place, name in enumerate(design.terms) if place not in kept]}
    )
    if len(complete) <= len(kept):
        why = _(
            "it has {terms} terms, and only {rows} rows have every column filled in",
            terms=len(design.terms),
            rows=len(complete),
        )
        return found.model_copy(update={"obstacle": why, "collinear": []})
    weight = complete[study.weight].to_numpy(float) if study.weight else np.ones(len(complete))
    units = group_hashes(complete, study.entity_columns) if study.entity_columns else None
    if units is not None:
        found = found.model_copy(update={"clusters": len(np.unique(units))})
    codes = np.unique(outcome).tolist() if task.label_kind == "category" else []
    labels = [cell_text(task.classes[code]) for code in codes]
    fit = _fitted if found.method in ("least_squares", "logit") else _likeliest
    outcome = outcome if spells is None else spells
    return fit(found, design, kept, outcome, labels, weight / weight.mean(), units)


def _likeliest(
    found: Regression,
    design: DesignMatrix,
    kept: np.ndarray,
    outcome: np.ndarray,
    labels: list[str],
    weight: np.ndarray,
    units: np.ndarray | None,
) -> Regression:
    """An ordered logit or a Cox model. Neither has an intercept."""
    kept = kept[1:]
    matrix = design.matrix[:, kept]
    if not len(kept):
        return found.model_copy(update={"obstacle": _("none of its columns varies")})
    centres, spreads = matrix.mean(axis=0), matrix.std(axis=0)
    standard = (matrix - centres) / spreads
    if found.method == "cox":
        fit = cox(standard, outcome, weight)
    else:
        fit = ordered_logit(standard, np.unique(outcome, return_inverse=True)[1], weight)
    cuts = [f"{low} | {high}" for low, high in pairwise(labels)]
    # Back to the columns' own units, where each cut point takes up what the centres stood for.
    back = np.diag(np.append(1 / spreads, np.ones(len(cuts))))
    back[len(kept) :, : len(kept)] = centres / spreads
    robust = units is not None or bool(np.ptp(weight))
    clusters = np.arange(len(matrix)) if units is None else pd.factorize(units)[0]
    covariance = fit.sandwich(clusters) if robust else fit.inverse
    params, covariance = back @ fit.params, back @ covariance @ back.T
    terms, references = [*design.terms, *cuts], [*design.references, *[None] * len(cuts)]
    places = np.append(kept, len(design.terms) + np.arange(len(cuts)))
    freedom = np.inf if units is None else clusters.max()
    figures = np.full((len(terms), 5), np.nan)
    figures[places] = _figures(params, np.sqrt(np.abs(np.diag(covariance))), freedom)
    runaway = np.abs(back @ fit.drift) * np.append(spreads, np.ones(len(cuts))) > 0.01
    figures[places[runaway]] = np.nan
    marginal = []
    if cuts and not runaway.any():
        marginal = _marginal(design, kept, params, covariance, weight, labels, freedom)
    return found.model_copy(
        update={
            "terms": [_term(*each) for each in zip(terms, references, figures, strict=True)][1:],
            "marginal": marginal,
            "robust": robust,
            "separated": [terms[place] for place in places[runaway]],
        }
    )


def _figures(estimates: np.ndarray, errors: np.ndarray, freedom: float) -> np.ndarray:
    """Each estimate with its standard error, the ends of its interval, and p."""
    from scipy.stats import t

    half, size = t.ppf(0.975, freedom) * errors, ratio(np.abs(estimates), errors)
    return np.column_stack(
        [estimates, errors, estimates - half, estimates + half, 2 * t.sf(size, freedom)]
    )


def _marginal(
    design: DesignMatrix,
    kept: np.ndarray,
    params: np.ndarray,
    covariance: np.ndarray,
    weight: np.ndarray,
    labels: list[str],
    freedom: float,
) -> list[MarginalEffect]:
    """Of two classes, the effects on the first only mirror those on the second."""
    categories = [design.categories[place] for place in kept]
    effects = marginal_effects(design.matrix[:, kept], categories, params, covariance, weight)
    return [
        MarginalEffect(
            **dict(_term(design.terms[place], design.references[place], figures)), outcome=label
        )
        for place, each in zip(kept, effects, strict=True)
        for label, figures in [*zip(labels, _figures(*each, freedom), strict=True)][
            len(labels) == 2 :
        ]
    ]


def _fitted(
    found: Regression,
    design: DesignMatrix,
    kept: np.ndarray,
    outcome: np.ndarray,
    labels: list[str],
    weight: np.ndarray,
    units: np.ndarray | None,
) -> Regression:
    """Least squares or a logit."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    sizes, sampling, marginal = design.sizes, weight, []
    matrix, names = design.matrix[:, kept] / sizes[kept], np.array(design.terms)[kept]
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
        errors = _with_robust_errors(model, clusters, logit)
        figures[kept[used], 1:] = np.column_stack([errors.bse, errors.conf_int(), errors.pvalues])
        if logit and not unknown.any():
            # A logit is an ordered logit whose one cut point is minus the intercept.
            turn = np.roll(np.diag(np.append(-1, 1 / sizes[kept[1:]])), -1, axis=0)
            params, covariance = turn @ fit.params, turn @ errors.cov_params() @ turn.T
            freedom = np.inf if clusters is None else clusters.max()
            marginal = _marginal(design, kept[1:], params, covariance, sampling, labels, freedom)
    figures[kept[unknown], 1:] = np.nan
    figures[:, :4] /= sizes[:, None]
    return found.model_copy(
        update={
            "terms": [
                _term(*each) for each in zip(design.terms, design.references, figures, strict=True)
            ],
            "marginal": marginal,
            "r2": None if logit else float(fit.rsquared),
            "separated": names[separated].tolist(),
            "lone": names[unknown & ~separated].tolist(),
        }
    )


def _with_robust_errors(model: Any, clusters: np.ndarray | None, logit: bool) -> Any:
    if clusters is None:
        return model.fit(cov_type="HC3", use_t=not logit)
    return model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)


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


def vet_columns(columns: pd.DataFrame, references: Mapping[str, Label]) -> None:
    for name, level in references.items():
        if name not in columns:
            raise StudyError(f"reference: '{name}' is not among the terms of effects.")
        if is_number(columns[name]) or is_date(columns[name]):
            raise StudyError(
                f"reference: '{name}' is no category; list it under features.categorical."
            )
        levels = as_text(columns[name][columns.notna().all(axis=1)]).unique()
        if len(levels) and find_label(level, levels) is None:
            raise StudyError(
                f"reference: no complete row has '{level}' in '{name}'. {label_hint(level, levels)}"
            )
    for name, cells in columns.items():
        if not (is_number(cells) or is_date(cells)) and cells.nunique() > MOST_LEVELS:
            raise StudyError(
                f"effects: '{name}' has {cells.nunique():,} different values, and each would be a "
                f"row of the table; {MOST_LEVELS} is the limit. Group them with recode, or leave "
                "the column out."
            )


def design_matrix(
    columns: pd.DataFrame, events: np.ndarray | None, chosen: Mapping[str, Label]
) -> DesignMatrix:
    """The design matrix of columns that have no blanks, with the `chosen` reference levels.

    `events` is the outcome, for a logit.
    """
    parts: list[tuple[str, str | None, np.ndarray]] = [(INTERCEPT, None, np.ones(len(columns)))]
    categories: list[str | None] = [None]
    for name, cells in columns.items():
        if is_number(cells):
            parts.append((name, None, cells.to_numpy(float)))
        elif is_date(cells):
            parts.append((name, None, years(cells)))
        else:
            text = as_text(cells)
            levels = ColumnType("category").relearned(text).apply(text).values.cat
            codes, names = levels.codes.to_numpy(), list(levels.categories)
            stated = find_label(chosen[name], names) if name in chosen else None
            first = _reference(codes, events) if stated is None else names.index(stated)
            parts += [
                (f"{name} = {level}", names[first], 1.0 * (codes == code))
                for code, level in enumerate(names)
                if code != first
            ] or [(name, None, np.ones(len(codes)))]
        categories += [part[1] and name for part in parts[len(categories) :]]
    terms, references, values = zip(*parts, strict=True)
    return DesignMatrix(np.column_stack(values), list(terms), list(references), categories)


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
