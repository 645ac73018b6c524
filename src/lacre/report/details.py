"""What the report shows beyond the result."""

from collections.abc import Sequence
from dataclasses import dataclass

from lacre.explaining.records import (
    Coefficients,
    Explanations,
    Importance,
    Regression,
    SeriesExample,
)
from lacre.judging.curves import Curves
from lacre.study.schema import Study

ROW_NUMBER = "(row number)"
"""The key, among the worst errors, of a row's number in its source."""


@dataclass(frozen=True)
class Details:
    study: Study
    curves: Curves
    """On the rows that the verdict rests on."""
    worst: list[dict[str, str]]
    explanations: Explanations | None = None
    regression: Regression | None = None
    importance: Importance | None = None
    coefficients: Coefficients | None = None
    """`importance` and `coefficients` are all that a run of format 1 stored."""
    series: Sequence[SeriesExample] = ()

    @property
    def explained(self) -> Explanations:
        return self.explanations or Explanations(
            importance=self.importance, coefficients=list(filter(None, [self.coefficients]))
        )
