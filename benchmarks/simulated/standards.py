"""Whether the champion's standard holds: under `not_worse`, against persistence, after a leak."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from lacre import Study
from lacre.audit.catalogue import findings_about, holding
from lacre.columns.target import Target
from lacre.columns.types import Schema
from lacre.judging.challenge import Anchor, ChampionComparison, against_champion, beats_anchor
from lacre.judging.metrics import METRICS
from lacre.judging.rulings import PASS
from lacre.judging.verdict import Evidence, judge
from lacre.study.sections.gate import Gate
from lacre.training.simple_rules import simple_rules
from lacre.training.task_spec import TaskSpec
from simulated import Report
from simulated.auditing import audited, forest_scores
from simulated.challenges import METRIC, ROWS, WEEKS, world
from simulated.faults import fee
from simulated.intervals import baseline_of


def _slide(rng, anchored, step, renewed=False):
    """The last champion's noise, and the share promoted, when each challenger adds a `step`."""
    model = world(rng, ROWS * (WEEKS if renewed else 1))
    noise, promoted, shortfalls = 0.6, 0, []
    champion = best = model(noise)
    for week in range(WEEKS):
        rows, challenger = np.arange(ROWS) + renewed * week * ROWS, model(noise + step)
        ours, first = challenger.take(rows), best.take(rows)
        anchor = Anchor(1, ours, first, baseline_of(first, False), Gate().margin, (*shortfalls,))
        contest = ChampionComparison(
            2, ours, champion.take(rows), anchor=anchor if anchored else None
        )
        shortfalls.append(anchor.shortfall(METRIC))
        if against_champion(METRIC, contest, "not_worse")[0] == PASS:
            champion, noise, promoted = challenger, noise + step, promoted + 1
            if beats_anchor(METRIC, contest):
                best, shortfalls = challenger, []
    return noise, promoted / WEEKS


@cache
def _true_auc(noise):
    return METRICS["roc_auc"].value(world(np.random.default_rng(0), 200_000)(noise))


def _panel(rng, drift):
    """Whether a model that lacks last year's value is promoted: without persistence, and with it."""
    entities, years = 40, 20
    trait, seen = rng.normal(0, 5, (entities, 1)), rng.normal(0, 2, (entities, years))
    hidden = drift * rng.normal(0.2, 1, (entities, years)).cumsum(axis=1)
    target = trait + (1 - drift) * seen + hidden + 0.3 * rng.normal(size=seen.shape)
    rows = pd.DataFrame(target).stack().rename_axis(["unit", "year"]).rename("y").reset_index()
    study = Study(target="y", entity="unit", split={"by": "time", "column": "year"})
    spec = TaskSpec(study, Target("y", "regression"), Schema({}))
    past, final = np.flatnonzero(rows["year"] < 17), np.flatnonzero(rows["year"] >= 17)
    ours = spec.scored(rows.iloc[final], (trait + (1 - drift) * seen).ravel()[final], None)
    guess = replace(ours, predicted=np.full(len(final), rows["y"][past].mean()))
    evidence = Evidence(spec.metric, ours, {}, guess)
    both = evidence, replace(evidence, rules=simple_rules(spec, rows, past, final))
    return [judge(each, Gate(), "better").outcome == "promoted" for each in both]


def _repair(rng):
    """Whether the model without the leak replaces the one with it: by score alone, and in Lacre."""
    leaky = audited(fee(rng), rng)
    repaired = replace(leaky, features=[name for name in leaky.features if name != "fee"])
    contest = ChampionComparison(1, forest_scores(repaired), forest_scores(leaky))
    flaw = " ".join(each.message for each in holding(findings_about(leaky)))
    both = contest, replace(contest, flaw=flaw)
    return [against_champion(METRIC, each, "better")[0] == PASS for each in both]


def measure(draws):
    report, rng = Report(["Case", "Without the rule", "In Lacre"]), np.random.default_rng(0)
    times = range(max(draws // 10, 1))
    start = _true_auc(0.6)
    for renewed, case in {
        False: f"`not_worse`, each challenger a little worse: ROC AUC after a year, from {start:.3f}",
        True: "The same, with new validation rows every week",
    }.items():
        free, anchored = (
            np.mean([_true_auc(_slide(rng, each, 0.05, renewed)[0]) for _ in times])
            for each in (False, True)
        )
        report.rows.append([case, f"{free:.3f}", f"{anchored:.3f}"])
        report.require(start - anchored <= 0.02, f"{case}: {anchored:.3f}")
    cases = {
        "`not_worse`, each challenger as good: promoted": (
            lambda: [_slide(rng, each, 0)[1] for each in (False, True)],
            (0.55, 1),
        ),
        "A trending panel, and a model without last year's value: promoted": (
            lambda: _panel(rng, 1),
            (0, 0.05),
        ),
        "A panel without a trend, and a good model: promoted": (lambda: _panel(rng, 0), (0.95, 1)),
        "The repair of a champion that rests on a leak: promoted": (
            lambda: _repair(rng),
            (0.95, 1),
        ),
    }
    for name, (once, (least, most)) in cases.items():
        without, now = np.mean([once() for _ in times], axis=0)
        report.rows.append([name, f"{without:.0%}", f"{now:.0%}"])
        report.require(least <= now <= most, f"{name}: {now:.0%}")
    return report
