"""95% intervals. docs/reference/method.md gives the reasoning and the measured coverage."""

import numpy as np
from scipy.special import ndtri

from lacre.judging.jackknife import ENOUGH_PERIODS, Jackknife, Spread
from lacre.judging.metrics import Metric
from lacre.judging.result import Estimate
from lacre.judging.scored import Scored
from lacre.study.language import _

Z = 1.959963984540054
ENOUGH_EVENTS = 100
ENOUGH_ENTITIES = 30


def wilson(share: float, count: float, z: float = Z) -> tuple[float, float]:
    centre = share + z * z / (2 * count)
    half = z * np.sqrt(max(share * (1 - share), 0) / count + z * z / (4 * count * count))
    shrink = 1 + z * z / count
    return max(0.0, (centre - half) / shrink), min(1.0, (centre + half) / shrink)


def estimate(metric: Metric, scored: Scored, jackknife: Jackknife, level: float = 0.95) -> Estimate:
    upper = (1 + level) / 2
    value = metric.value(scored)
    if not np.isfinite(value):
        return Estimate(value=None, reason=_(metric.undefined))
    trials = metric.trials(scored)
    independent = scored.weight is None and scored.entity is None
    spread = None
    if not (trials and independent) or jackknife.periods:
        spread = jackknife.spread_of(metric)
    if trials and independent and not (spread and spread.shocks):
        bounds, few = wilson(value, trials, float(ndtri(upper))), False
    elif found := _bounds(metric, value, spread, scored, trials, jackknife.units, upper):
        bounds, few = (
            found,
            scored.effective_rows < ENOUGH_EVENTS or jackknife.units < ENOUGH_ENTITIES,
        )
    else:
        return Estimate(value=value, approximate=True, reason=_("too few rows for an interval"))
    brief = (jackknife.periods or ENOUGH_PERIODS) < ENOUGH_PERIODS
    return Estimate(
        value=value,
        low=min(bounds[0], value),
        high=max(bounds[1], value),
        approximate=few or brief,
        reason=_("too few periods for a reliable interval") if brief else None,
    )


def _bounds(
    metric: Metric,
    value: float,
    spread: Spread | None,
    scored: Scored,
    trials: int | None,
    units: int,
    upper: float,
) -> tuple[float, float] | None:
    if metric.scale in ("unit", "signed_unit"):
        floor = 0.0 if metric.scale == "unit" else -1.0
        if spread is None:
            return floor, 1.0
        share = (value - floor) / (1 - floor)
        if not 1e-12 < share < 1 - 1e-12:
            # A perfect score shows no spread, yet a few rows do not prove perfection.
            count = min(trials or max(scored.effective_rows, 1), units)
            low, high = wilson(share, count, float(ndtri(upper)))
        elif not spread.error:
            return value, value
        else:
            # As many independent trials as would leave a proportion this uncertain.
            effective = share * (1 - share) / (spread.error / (1 - floor)) ** 2
            low, high = wilson(share, effective, spread.quantile(upper))
        return floor + low * (1 - floor), floor + high * (1 - floor)
    if spread is None:
        return None
    half = spread.quantile(upper) * spread.error
    size = 1 - value if metric.scale == "up_to_one" else value
    if metric.scale == "real" or size <= 0:
        return value - half, value + half
    factor = float(np.exp(min(half / size, 10)))
    if metric.scale == "up_to_one":
        return 1 - size * factor, 1 - size / factor
    return size / factor, size * factor
