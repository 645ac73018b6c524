"""What reasons are measured from: the average prediction, and each column's usual values.

A version stores this summary and no training row, so it gives away nobody's record.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from lacre.columns.types import Kind
from lacre.judging.result import Record
from lacre.model.design import design
from lacre.model.model import Model
from lacre.model.predictors import Predictor, predict_in_parts

_ROWS = 5000
_BINS = 24
_LEVELS = 200
_TEXTS = 12
_TINY = 1e-15


class Marginal(Record):
    """One column's values as predictors take them, with dates as numbers and blanks as None."""

    values: list[float | str | None]
    shares: list[float]

    @classmethod
    def counted(cls, values: list[float | str | None], counts: list[int]) -> "Marginal":
        return cls(values=values, shares=[count / sum(counts) for count in counts])


class Averages(Record):
    """Each list has a value for each class, or one for the target."""

    prediction: list[float]
    linked: list[float]
    log_odds: bool


class Background(Record):
    columns: dict[str, Marginal]
    averages: Averages | None = None
    """None for a version of format 1, which did not store them."""


@dataclass(frozen=True)
class Link:
    """A model's output on the scale where its columns come nearest to adding up: log-odds for
    most classifiers, and the learned scale for a regression. Arrays have a column for each class."""

    model: Model
    log_odds: bool

    def predict(self, predictor: Predictor, features: pd.DataFrame) -> np.ndarray:
        return self.linked(self.model.task.explained(predict_in_parts(predictor, features)))

    def linked(self, output: np.ndarray) -> np.ndarray:
        if not self.log_odds:
            return output
        # The other classes are summed, since 1 - p loses its digits where p is near 1.
        others = output @ (1 - np.eye(output.shape[1]))
        return np.log(np.maximum(output, _TINY) / np.maximum(others, _TINY))

    def in_units(self, linked: np.ndarray) -> np.ndarray:
        return expit(linked) if self.log_odds else self.model.scale.to_units(linked)


def averages(model: Model, features: pd.DataFrame) -> Averages:
    output = model.task.explained(predict_in_parts(model.predictor, features))
    # A tree or a forest can be certain, and certainty has no log-odds.
    link = Link(model, bool(model.target.classes) and bool(np.mean(output <= 0) < 0.001))
    return Averages(
        prediction=model.scale.to_units(output).mean(axis=0).tolist(),
        linked=link.linked(output).mean(axis=0).tolist(),
        log_odds=link.log_odds,
    )


def background_of(model: Model, rows: pd.DataFrame) -> Background:
    """The background of a model, computed from the typed rows that it learned from."""
    some = np.sort(np.random.default_rng(0).permutation(len(rows))[:_ROWS])
    features, kinds = design(model.features, rows.iloc[some]), model.features.kinds
    columns = {
        name: _marginal(kind, as_plain(kind, features[name])) for name, kind in kinds.items()
    }
    return Background(columns=columns, averages=averages(model, features))


def as_plain(kind: Kind, column: pd.Series) -> np.ndarray:
    """A predictor's column as numbers, or as text."""
    if kind == "date":
        return np.where(column.isna(), np.nan, column.to_numpy("datetime64[us]").astype(np.int64))
    return column.to_numpy(object if kind == "text" else float)


def as_feature(kind: Kind, plain: np.ndarray) -> pd.Series:
    """The way back from `as_plain`."""
    if kind == "date":
        stamps = np.nan_to_num(plain).astype(np.int64).astype("datetime64[us]")
        return pd.Series(stamps).mask(np.isnan(plain))
    return pd.Series(plain, dtype={"text": "str", "category": np.int32, "number": float}[kind])


def _marginal(kind: Kind, plain: np.ndarray) -> Marginal:
    if kind in ("category", "text"):
        counts = pd.Series(plain).value_counts().head(_LEVELS if kind == "category" else _TEXTS)
        return Marginal.counted(counts.index.tolist(), counts.tolist())
    present = np.sort(plain[~np.isnan(plain)])
    values, sizes = (each.tolist() for each in np.unique(present, return_counts=True))
    if len(values) > _BINS:
        # The means of equal bins keep the column's own mean, on which a linear model's reasons rest.
        edges = np.arange(_BINS + 1) * len(present) // _BINS
        means = np.add.reduceat(present, edges[:-1]) / np.diff(edges)
        values, sizes = [present[0], present[-1], *means.tolist()], [0, 0, *np.diff(edges).tolist()]
    return Marginal.counted([*values, None], [*sizes, len(plain) - len(present)])
