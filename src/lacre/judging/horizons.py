"""The scores of a forecast at each of its horizons."""

from collections.abc import Mapping

import numpy as np

from lacre.judging.metrics import Metric
from lacre.judging.result import HorizonScore
from lacre.judging.scorecards import coverage, estimates, scorecard
from lacre.judging.scored import Scored


def by_horizon(
    scored: Scored,
    ahead: np.ndarray,
    metrics: list[Metric],
    main: Metric,
    rules: Mapping[str, Scored],
    bounds: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[HorizonScore]:
    return [
        HorizonScore(
            **dict(scorecard(scored.part(rows), metrics, per_class=False)),
            **{name: estimates(rule.part(rows), [main]) for name, rule in rules.items()},
            ahead=int(horizon),
            coverage=bounds and coverage(scored.part(rows), *(end[rows] for end in bounds)),
        )
        for horizon in np.unique(ahead)
        for rows in [ahead == horizon]
    ]
