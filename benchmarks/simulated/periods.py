"""How often the RMSE's interval covers the truth when all rows of a period share a shock."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from lacre.judging.jackknife import ENOUGH_PERIODS
from lacre.judging.metrics import METRICS
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.tasks.regression import RegressionTask
from simulated import Report

ROWS_A_PERIOD = 30
# The periods that are predicted, out of fold or in test, before validation in a table of 20 years.
EARLIER = 12
# The shock's size beside a row's own error, and how much of it lasts into the next period.
SHOCKS = {"No shock": (0, 0), "Small shocks": (0.5, 0), "Large shocks": (2, 0), "Lasting": (2, 0.6)}


def _sample(rng, periods, size, lasting):
    """The scored periods, and their history if Lacre would use one."""
    count = periods + EARLIER
    shocks = lfilter([(1 - lasting**2) ** 0.5], [1, -lasting], rng.normal(size=count + 20))[20:]
    period = np.repeat(np.arange(count), ROWS_A_PERIOD)
    errors = size * shocks[period] + rng.normal(size=len(period))
    history = Scored(RegressionTask.of("y"), errors, np.zeros(len(period)), period=period)
    return history.take(period >= EARLIER), history if periods < ENOUGH_PERIODS else None


def _coverage(samples, truth):
    found = [estimates(each, [METRICS["rmse"]], history)["rmse"] for each, history in samples]
    return np.mean([each.low <= truth <= each.high for each in found])


def measure(draws):
    report = Report(["Periods", *SHOCKS, "Large shocks, if periods are ignored"])
    rng, draws = np.random.default_rng(0), max(draws // 4, 1)
    for periods in (1, 2, 3, 5, 10, 20, 50):
        cells = []
        for name, (size, lasting) in SHOCKS.items():
            samples = (_sample(rng, periods, size, lasting) for _ in range(draws))
            covered = _coverage(samples, np.hypot(size, 1))
            cells.append(f"{covered:.0%}")
            enough = covered >= 0.88 - 2 * (0.1 / draws) ** 0.5
            report.require(enough, f"{periods} periods, {name}: covers {covered:.0%}")
        ignored = (
            (replace(_sample(rng, periods, 2, 0)[0], period=None), None) for _ in range(draws)
        )
        report.rows.append([str(periods), *cells, f"{_coverage(ignored, np.hypot(2, 1)):.0%}"])
    return report
