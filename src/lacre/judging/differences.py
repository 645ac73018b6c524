"""By how much two models differ on the same rows."""

import numpy as np

from lacre.judging.jackknife import Jackknife
from lacre.judging.metrics import Metric
from lacre.judging.result import Estimate
from lacre.judging.scored import Scored
from lacre.study.language import _


def paired_difference(metric: Metric, ours: Scored, theirs: Scored) -> Estimate:
    """Our score minus theirs, with its 95% interval."""
    value = metric.value(ours) - metric.value(theirs)
    if not np.isfinite(value):
        return Estimate(value=None, reason=_(metric.undefined))
    jackknife = Jackknife(ours)
    spread = jackknife.spread(
        jackknife.replicates(metric, ours) - jackknife.replicates(metric, theirs)
    )
    if spread is None:
        return Estimate(value=value, approximate=True, reason=_("too few rows for an interval"))
    half = spread.quantile(0.975) * spread.error
    return Estimate(value=value, low=value - half, high=value + half)
