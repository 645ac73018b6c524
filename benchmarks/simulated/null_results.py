"""How often `equivalence` gives each outcome, for a logistic model that is fitted in every draw."""

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression

from lacre.judging.equivalence import Learning, measured_signal, outcome_of
from lacre.judging.scored import Scored
from lacre.tasks.binary import YES_OR_NO
from simulated import Report

BOUND = 0.6
# The rows learned from, the rows scored, the features and the share of events.
DESIGNS = [(330, 370, 20, 0.35), (1800, 200, 10, 0.5), (9000, 1000, 5, 0.1), (2000, 2000, 1, 0.5)]


def _rows(rng, count, features, share, auc):
    """The best possible model has this AUC, and every feature holds an equal part of it."""
    truth = (rng.random(count) < share).astype(int)
    step = np.sqrt(2 / features) * ndtri(auc)
    return rng.normal(size=(count, features)) + step * truth[:, None], truth


def _outcome(rng, learned, scored, features, share, auc):
    model = LogisticRegression().fit(*_rows(rng, learned, features, share, auc))
    rows, truth = _rows(rng, scored, features, share, auc)
    held = Scored(YES_OR_NO, truth, model.predict_proba(rows), 0.5)
    return outcome_of(measured_signal(held, Learning(learned, features)), BOUND)


def measure(draws):
    header = ["Rows learned from", "Rows scored", "Features", "Events"]
    header += ["At the bound: `absent`", "No signal: `absent`", "No signal: `present`"]
    report, rng, draws = Report(header), np.random.default_rng(0), max(draws // 4, 1)
    allowed = 0.05 + 2 * np.sqrt(0.05 * 0.95 / draws)
    for design in DESIGNS:
        at_bound, none = (
            np.array([_outcome(rng, *design, auc) for _ in range(draws)]) for auc in (BOUND, 0.5)
        )
        rates = [
            (at_bound == "absent").mean(),
            *((none == o).mean() for o in ("absent", "present")),
        ]
        sizes = [f"{size:,}" for size in design[:3]]
        report.rows.append([*sizes, f"{design[3]:.0%}", *(f"{rate:.1%}" for rate in rates)])
        report.require(rates[0] <= allowed, f"{design}: absent at the bound in {rates[0]:.1%}")
        report.require(rates[2] <= allowed, f"{design}: present without signal in {rates[2]:.1%}")
    return report
