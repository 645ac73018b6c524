"""One entry of a result's `effects`."""

from pydantic import BaseModel


class RegressionTerm(BaseModel, frozen=True, defer_build=True):
    """A row of a regression table. What these rows cannot tell is None."""

    term: str
    estimate: float | None = None
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    reference: str | None = None
    """For a level of a category, the level that it is compared with."""


class MarginalEffect(RegressionTerm, frozen=True):
    """A term's average effect on the probability of one class."""

    outcome: str
