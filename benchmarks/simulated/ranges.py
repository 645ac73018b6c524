"""How often a regression's 90% prediction interval holds the true value, by fifth of prediction."""

import numpy as np
import pandas as pd

from lacre.audit.catalogue import findings_about
from lacre.audit.final_scores import FinalScores
from lacre.judging.result import ValidationScores
from lacre.judging.scored import Scored
from lacre.samples.training_rows import TrainingRows
from lacre.study.schema import Study
from lacre.tasks.regression import RegressionTask
from lacre.training.prediction_intervals import conformal_radius, fit_interval
from simulated import Report

TRAIN, FINAL = 2000, 500
# How errors grow with the prediction, how much they grow later on, and whether one width is used.
CASES = {
    "Errors of one size": (0, 1, False),
    "Errors that grow with the prediction": (1, 1, False),
    "The same, if every row got one width": (1, 1, True),
    "Errors that grow by half after training": (0, 1.5, False),
}


def _rows(rng, count, growth, scale=1):
    predicted = rng.uniform(1, 10, count)
    truth = predicted + scale * predicted**growth * 0.2 * rng.normal(size=count)
    return TrainingRows(pd.DataFrame({"x": predicted}), {"x": "number"}, truth), predicted


def _once(rng, growth, later, one_width):
    held, fitted = _rows(rng, TRAIN, growth)
    final, predicted = _rows(rng, FINAL, growth, later)
    half = conformal_radius(fitted - held.truth, None, 0.9)
    if not one_width:
        interval = fit_interval(held, fitted, 0, 0.9)
        sizes = interval.error_size.of(predicted, final.features) if interval.error_size else 1
        half = interval.radius * sizes
    inside = np.abs(final.truth - predicted) <= half
    scores = ValidationScores(rows=FINAL, metrics={}, looks=1, baseline={})
    bounds = predicted - half, predicted + half
    found = findings_about(
        FinalScores(
            Study(target="y"),
            scores,
            Scored(RegressionTask.of("y"), final.truth, predicted),
            bounds,
            [],
        )
    )
    fifths = inside[np.argsort(predicted)].reshape(5, -1).mean(axis=1)
    return [*fifths, any(each.code == "coverage_missed" for each in found)]


def measure(draws):
    report, rng = (
        Report(["Case", "Coverage, by fifth", "`coverage_missed`"]),
        np.random.default_rng(0),
    )
    for name, case in CASES.items():
        *fifths, found = np.mean([_once(rng, *case) for _ in range(max(draws // 40, 1))], axis=0)
        report.rows.append([name, f"{min(fifths):.0%} to {max(fifths):.0%}", f"{found:.0%}"])
        sound = case[1:] == (1, False)
        report.require(
            not sound or (min(fifths) >= 0.85 and max(fifths) <= 0.96), f"{name}: covers"
        )
        report.require(found <= 0.1 if sound else found >= 0.8, f"{name}: found in {found:.0%}")
    return report
