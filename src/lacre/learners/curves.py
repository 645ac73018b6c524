"""An additive model, with a curve for each column, and a Gaussian process built on top of one."""

from itertools import pairwise

import numpy as np
from scipy import linalg

from lacre.learners.evidence import Terms, fit_by_evidence
from lacre.learners.relevance import relevance_of_columns
from lacre.learners.request import FitRequest, Setting
from lacre.model.curves import Curves, Surface
from lacre.model.encoder import squash
from lacre.model.network import PiecewiseLinearEncoder

_MOST_RAMPS = 400
_MOST_CENTRES = 600
_SWITCHES, _LINES, _BENDS, _SURFACE = range(4)


def additive(request: FitRequest) -> tuple[Curves, Setting]:
    ramps, terms = _curve_terms(request.train.matrix)
    return Curves(ramps, None, *fit_by_evidence(terms, request)), {"terms": len(terms.group)}


def gaussian_process(request: FitRequest) -> tuple[Curves, Setting]:
    """The surface rests on a sample of the rows, which is Nyström's approximation."""
    matrix, rng = request.train.matrix, np.random.default_rng(request.seed)
    centres = int(_MOST_CENTRES * np.clip(request.deadline.left, 0.03, 1) ** 0.5)
    relevance = relevance_of_columns(request, rng)
    distinct = np.unique(matrix[rng.permutation(request.rows)[:5000]], axis=0)
    chosen = distinct[rng.permutation(len(distinct))[:centres]].astype(float)
    surface = Surface(relevance, (squash(chosen) * relevance).astype(np.float32))
    among = surface.likeness(chosen) + 1e-5 * np.eye(len(chosen))
    whitening = linalg.lapack.dtrtri(linalg.cholesky(among))[0]
    ramps, curves = _curve_terms(matrix)
    terms = Terms(
        np.hstack([curves.matrix, surface.likeness(matrix) @ whitening], dtype=np.float32),
        np.append(curves.group, np.full(len(chosen), len(curves.family))),
        np.append(curves.family, _SURFACE),
    )
    coefficients, intercept = fit_by_evidence(terms, request)
    coefficients[-len(chosen) :] = whitening @ coefficients[-len(chosen) :]
    return Curves(ramps, surface, coefficients, intercept), {"terms": len(terms.group)}


def _curve_terms(matrix: np.ndarray) -> tuple[PiecewiseLinearEncoder, Terms]:
    """Each column's straight line, which carries a trend on, and ramps that let it bend."""
    some = matrix[:: len(matrix) // 5000 + 1]
    levels = 1 + np.count_nonzero(np.diff(np.sort(some, axis=0), axis=0), axis=0)
    curved = np.flatnonzero(levels > 2)
    bins = min(_MOST_RAMPS // max(len(curved), 1), int(len(matrix) ** 0.4), 32)
    found = [
        (column, *edges)
        for column in (curved if bins > 1 else ())
        for edges in pairwise(_knots(some[:, column], bins))
    ]
    columns, low, high = np.array(found, np.float32).reshape(-1, 3).T
    ramps = PiecewiseLinearEncoder(columns.astype(int), low, high)
    bent, curve = np.unique(ramps.columns, return_inverse=True)
    group = np.append(np.arange(len(levels)), len(levels) + curve)
    family = np.append(np.where(levels > 2, _LINES, _SWITCHES), np.full(len(bent), _BENDS))
    return ramps, Terms(ramps.add_to(matrix), group, family)


def _knots(values: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles; where many rows share a value, those of the distinct values fill the gaps."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1), method="nearest"))
    spare = np.linspace(0, 1, bins + 3 - len(knots))
    return np.union1d(knots, np.quantile(np.unique(values), spare, method="nearest"))
