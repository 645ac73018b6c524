"""How often the RMSE's interval covers the truth when all rows of a period share a shock."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from lacre.judging.metrics import METRICS
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.tasks.regression import RegressionTask
from simulated import Report

ROWS_A_PERIOD = 30
# The shock's size beside a row's own error, and how much of it lasts into the next period.
SHOCKS = {"No shock": (0, 0), "Small shocks": (0.5, 0), "Large shocks": (2, 0), "Lasting": (2, 0.6)}


def _sample(rng, periods, size, lasting):
    shocks = lfilter([(1 - lasting**2) ** 0.5], [1, -lasting], rng.normal(size=periods + 20))[20:]
    period = np.repeat(np.arange(periods), ROWS_A_PERIOD)
    errors = size * shocks[period] + rng.normal(size=len(period))
    return Scored(RegressionTask.of("y"), errors, np.zeros(len(period)), period=period)


def _coverage(samples, truth):
    found = [estimates(each, [METRICS["rmse"]])["rmse"] for each in samples]
    return np.mean([each.low <= truth <= each.high for each in found]), found[0].approximate


def measure(draws):
    report = Report(["Periods", *SHOCKS, "Large shocks, if periods are ignored", "Marked"])
    rng, draws = np.random.default_rng(0), max(draws // 4, 1)
    for periods in (3, 5, 10, 20, 50):
        cells = []
        for name, (size, lasting) in SHOCKS.items():
            samples = [_sample(rng, periods, size, lasting) for _ in range(draws)]
            covered, marked = _coverage(samples, np.hypot(size, 1))
            cells.append(f"{covered:.0%}")
            enough = covered >= 0.88 - 2 * (0.1 / draws) ** 0.5
            report.require(enough or marked, f"{periods} periods, {name}: covers {covered:.0%}")
        ignored = (replace(_sample(rng, periods, 2, 0), period=None) for _ in range(draws))
        naive = _coverage(ignored, np.hypot(2, 1))[0]
        report.rows.append([str(periods), *cells, f"{naive:.0%}", "≈" if marked else ""])
    return report
