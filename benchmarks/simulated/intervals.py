"""How often the intervals cover the truth, and how often one verdict promotes by luck."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit, softmax

from lacre.judging.challenge import ChampionComparison, against_champion
from lacre.judging.metrics import metrics_for
from lacre.judging.rulings import PASS
from lacre.judging.scorecards import estimates
from lacre.judging.scored import Scored
from lacre.judging.verdict import against_baseline
from lacre.tasks.binary import YES_OR_NO
from lacre.tasks.multiclass import MulticlassTask
from lacre.tasks.regression import RegressionTask
from simulated import Report


def _units(rng, rows, size):
    """Entities, and a maker of standard normals of which half the variance is the entity's."""
    entity = np.arange(rows) // size

    def normal():
        shared = rng.normal(size=entity[-1] + 1)[entity]
        return (shared + rng.normal(size=rows)) / 2**0.5

    return (entity if size > 1 else None), normal


def binary(rng, rows, rate, size=1, skill=1.0):
    """The truth, and two equally good models of it."""
    entity, normal = _units(rng, rows, size)
    risk = normal()
    centre = logit(rate) * (1 + np.pi * 1.5**2 / 8) ** 0.5 + (0.12 if rate < 0.1 else 0)
    truth = (rng.random(rows) < expit(centre + 1.5 * risk)).astype(int)
    models = [expit(centre + 1.3 * skill * risk + 0.6 * normal()) for _ in range(2)]
    return [
        Scored(YES_OR_NO, truth, np.column_stack([1 - p, p]), rate, None, entity) for p in models
    ]


def multiclass(rng, rows, skill=1.0):
    risk = rng.normal(size=(rows, 3))
    truth = (risk + rng.gumbel(size=risk.shape)).argmax(axis=1)
    return [
        Scored(
            MulticlassTask.of("y", range(risk.shape[1])),
            truth,
            softmax(skill * risk + 0.5 * rng.normal(size=risk.shape), axis=1),
        )
        for _ in range(2)
    ]


def regression(rng, rows, size=1, skill=1.0):
    entity, normal = _units(rng, rows, size)
    signal = normal()
    truth = 20 + 2 * signal + normal()
    return [
        Scored(
            RegressionTask.of("y"),
            truth,
            20 + 2 * skill * signal + 0.5 * normal(),
            None,
            None,
            entity,
        )
        for _ in range(2)
    ]


# Each case: its sampler, and whether it has the 100 events from which coverage is claimed.
CASES = {
    "plain, 100 events": (partial(binary, rows=340, rate=0.3), True),
    "grouped, 100 events": (partial(binary, rows=500, rate=0.2, size=5), True),
    "rare, 100 events": (partial(binary, rows=2000, rate=0.05), True),
    "rare, 20 events": (partial(binary, rows=1000, rate=0.02), False),
    "3 classes": (partial(multiclass, rows=300), True),
    "regression": (partial(regression, rows=100), True),
    "grouped regression": (partial(regression, rows=500, size=5), True),
}


def baseline_of(scored, fallen):
    """A constant from earlier rows; if the rate has `fallen`, those had three times the odds."""
    guess = scored.predicted.mean(axis=0)
    if fallen:
        guess = guess * [1, 3] / (guess @ [1, 3])
    return replace(scored, predicted=np.broadcast_to(guess, scored.predicted.shape))


def simulate(name, draws):
    sampler, rng = CASES[name][0], np.random.default_rng(list(CASES).index(name))
    population = sampler(rng, rows=3_000_000)[0]
    metrics = metrics_for(population.task)
    truth = {metric.name: metric.value(population) for metric in metrics}
    kinds = ["covered", "noise", "equal"] + ["fallen"] * (population.task.name == "binary")
    rates = {kind: dict.fromkeys(truth, 0.0) for kind in kinds}
    for _ in range(draws):
        ours, twin = sampler(rng)
        noise = sampler(rng, skill=0)[0]
        for key, found in estimates(ours, metrics).items():
            rates["covered"][key] += (
                found.low is not None and found.low <= truth[key] <= found.high
            ) / draws
        for metric in metrics:
            rulings = {
                "equal": against_champion(metric, ChampionComparison(1, ours, twin), "better")
            }
            for kind in {"noise", "fallen"} & set(kinds):
                rulings[kind] = against_baseline(
                    metric, noise, baseline_of(noise, kind == "fallen")
                )
            for kind, (ruling, _reason) in rulings.items():
                rates[kind][metric.name] += (ruling == PASS) / draws
    return rates


def measure(draws):
    report = Report(
        [
            "Case",
            "Coverage",
            "Lowest for",
            "Noise promoted",
            "With a fallen rate",
            "Equal challenger",
        ]
    )
    # Three standard errors, since several hundred rates are checked.
    slack = 3 * (0.05 * 0.95 / draws) ** 0.5
    for name, (_sampler, enough) in CASES.items():
        rates = simulate(name, draws)
        covered = rates.pop("covered")
        worst = {kind: f"{max(each.values()):.1%}" for kind, each in rates.items()}
        span = f"{min(covered.values()):.1%} to {max(covered.values()):.1%}"
        lowest = f"`{min(covered, key=covered.get)}`"
        report.rows.append(
            [name, span, lowest, worst["noise"], worst.get("fallen", ""), worst["equal"]]
        )
        for key, rate in covered.items():
            near = abs(rate - 0.95) <= max(0.03, slack)
            report.require(near or not enough, f"{name}: {key} covers {rate:.1%}")
        for kind, each in rates.items():
            for key, rate in each.items():
                report.require(rate <= 0.05 + slack, f"{name}: {kind} on {key}: {rate:.1%}")
    return report
