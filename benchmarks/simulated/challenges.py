"""A year of weekly challengers: how often luck promotes one, and what guarding against it costs."""

from functools import partial

import numpy as np
from scipy.special import expit

from lacre.judging.challenge import ChampionComparison, against_champion, wear_of
from lacre.judging.metrics import METRICS
from lacre.judging.rulings import PASS
from lacre.judging.scored import Scored
from lacre.tasks.binary import YES_OR_NO
from simulated import Report

WEEKS, ROWS, METRIC = 52, 400, METRICS["log_loss"]
# The validation rows of each week.
SAMPLES = {
    "The same rows every week": lambda week: np.arange(ROWS),
    "The rows double over the year": lambda week: np.arange(ROWS + ROWS * week // WEEKS),
    "A tenth of the rows is replaced each week": lambda week: np.arange(ROWS) + week * ROWS // 10,
}


def world(rng, rows):
    """A maker of models of one truth, each blurred by noise of its own."""
    risk = 1.7 * rng.normal(size=rows)
    truth = (rng.random(rows) < expit(risk)).astype(int)

    def model(noise):
        chance = expit((risk + noise * rng.normal(size=rows)) / (1 + noise**2 / 1.7**2))
        return Scored(YES_OR_NO, truth, np.column_stack([1 - chance, chance]), 0.5)

    return model


def _wins(challenger, champion, wear):
    contest = ChampionComparison(1, challenger, champion, wear=wear)
    return against_champion(METRIC, contest, "better")[0] == PASS


def _year(rng, weeks, wear):
    """Whether some equal challenger is promoted: at 5% a try, and by Lacre's rule."""
    model = world(rng, weeks[-1][-1] + 1)
    champion, unguarded = model(0.8), False
    for rows, worn in zip(weeks, wear, strict=True):
        challenger, holder = model(0.8).take(rows), champion.take(rows)
        ahead = METRIC.merit_of(challenger) > METRIC.merit_of(holder)
        if ahead and _wins(challenger, holder, 0):
            unguarded = True
            if _wins(challenger, holder, worn):
                return True, True
    return unguarded, False


def measure(draws):
    report = Report(["Case", "At 5% a try", "In Lacre"])
    rng, years = np.random.default_rng(0), max(draws // 5, 1)
    for name, rows_of in SAMPLES.items():
        weeks = [rows_of(week) for week in range(WEEKS)]
        wear = [wear_of(rows, weeks[:week]) for week, rows in enumerate(weeks)]
        before, now = np.mean([_year(rng, weeks, wear) for _ in range(years)], axis=0)
        report.rows.append([f"Years with a lucky promotion. {name}", f"{before:.0%}", f"{now:.0%}"])
        report.require(now <= 0.1 + 2 * (0.09 / years) ** 0.5, f"{name}: {now:.0%} of years")
    pairs = [partial(_wins, m(0.5), m(1.2)) for m in (world(rng, ROWS) for _ in range(years))]
    first = np.mean([wins(0) for wins in pairs])
    for place in (2, 5, 20):
        power = np.mean([wins(place - 1) for wins in pairs])
        case = f"A truly better model is promoted, as try {place} on the same rows"
        report.rows.append([case, f"{first:.0%}", f"{power:.0%}"])
    return report
