"""The stored explanations of a run."""

from typing import Literal

from lacre.judging.regression_term import MarginalEffect, RegressionTerm
from lacre.judging.result import AutoGain, Estimate, Record, WordEffect
from lacre.tasks.task import Method


class Importance(Record):
    metric: str
    rows: int
    loss: dict[str, float]
    """How much worse the metric gets when each column is shuffled, the largest first."""
    margin: dict[str, float] = {}
    """Half the width of each loss's 95% interval."""

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {
            name: Estimate(value=loss)
            if (half := self.margin.get(name)) is None
            else Estimate(value=loss, low=loss - half, high=loss + half)
            for name, loss in self.loss.items()
        }

    def greatest(self, count: int) -> dict[str, Estimate]:
        """Without those that are slight beside the first."""
        slight = max([0, *self.loss.values()]) / 10
        return {n: each for n, each in [*self.estimates.items()][:count] if self.loss[n] > slight}


class Coefficients(Record):
    terms: list[str]
    values: dict[str, list[float]]
    """For each class, or for the target, one value for each term."""
    standardised: bool = False
    """Only in format 1, which gave each number's value for one standard deviation."""
    candidate: str = ""
    scale: Literal["units", "log", "log_odds", "classes", "unknown"] = "unknown"
    references: list[str] = []
    """The terms that the other levels of their column are measured from."""
    spread: dict[str, float] = {}
    """The standard deviation of each term that is a number."""
    curved: list[str] = []
    """Columns that no single coefficient describes, such as dates and text."""


class EffectCurve(Record):
    """The average prediction when every row is given each of these values of one column."""

    column: str
    kind: Literal["number", "category", "date"]
    values: list[float] | list[str]
    predictions: dict[str, list[float]]
    """For the event, for each class, or for the target."""


class LearningCurve(Record):
    candidate: str
    metric: str
    rows: list[int]
    scores: list[Estimate]
    trend: Literal["rising", "flat", "unclear"]
    """What the last doubling of the rows did."""


class Explanations(Record):
    importance: Importance | None = None
    effect_curves: list[EffectCurve] = []
    coefficients: list[Coefficients] = []
    learning_curve: LearningCurve | None = None
    words: list[WordEffect] = []
    auto_gain: AutoGain | None = None
    seconds: float = 0.0
    """Of the fits behind those two."""

    def leading(self, count: int) -> list[str]:
        """The columns that the winner rests on most."""
        return list(self.importance.loss)[:count] if self.importance else []


class Regression(Record):
    """The regression that a study states under `effects`."""

    method: Method
    terms: list[RegressionTerm]
    rows: int
    incomplete: int
    """The rows left out for a blank in one of the formula's columns."""
    marginal: list[MarginalEffect] = []
    robust: bool = True
    """Whether the standard errors are a sandwich's, and not the model's own."""
    clusters: int | None = None
    r2: float | None = None
    collinear: list[str] = []
    separated: list[str] = []
    lone: list[str] = []
    """Terms that rest on a single row, and so have no standard error."""
    obstacle: str | None = None
    """Why nothing could be fitted."""


class ForecastPath(Record):
    """The forecasts from one origin, with their intervals."""

    times: list[float]
    values: list[float]
    low: list[float]
    high: list[float]


class SeriesExample(Record):
    name: str
    kind: Literal["largest", "worst"]
    mase: float | None
    dated: bool
    """Whether the times are seconds from 1970, and not a plain count."""
    times: list[float]
    periods: list[float]
    values: list[float]
    checked: ForecastPath | None
    """Made before the last values came, by a model that had not seen them."""
    future: ForecastPath | None
