"""What the report shows beyond the result."""

from dataclasses import dataclass

from lacre.explaining.importance import Coefficients, Importance
from lacre.judging.curves import Curves
from lacre.study.schema import Study


@dataclass(frozen=True)
class Details:
    study: Study
    curves: Curves
    """On the rows that the verdict rests on."""
    importance: Importance | None
    coefficients: Coefficients | None
    worst: list[dict[str, str]]
