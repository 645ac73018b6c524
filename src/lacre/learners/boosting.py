"""What the boosters share.

Short of time, a listed booster stops early. A tuned one finds its own length by watching a
held-out fold. Its setting is a path length, the learning rate summed over the rounds, and short of
time it walks the same path in fewer, longer steps.
"""

from dataclasses import dataclass
from typing import Any

from lacre.learners.request import FitRequest

# Storing the trees and predicting with them take the rest of the time.
FOR_GROWING = 0.7
USUAL_PATH = 30.0
FASTEST = 0.35


@dataclass(frozen=True)
class Grown:
    estimator: Any
    progress: float = 1.0
    """The share of its rounds that it had time for."""


def path_for(request: FitRequest) -> float | None:
    return None if request.watch else request.setting["path"] * request.growth**0.6


def most_rounds(request: FitRequest, limit: int) -> int:
    """On a few rows that are easy to tell apart, the watched loss would creep down for ever."""
    return min(limit, 200 + 2 * request.rows)
