"""The verdict: may this model become the champion?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lacre.judging.comparison import beats_shuffles, compare
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import Estimate, Verdict
from lacre.judging.scored import Scored
from lacre.study.errors import listing
from lacre.study.language import _
from lacre.study.sections.gate import Gate

PASS, HOLD, REJECT = range(3)
Ruling = tuple[int, str]


@dataclass(frozen=True)
class ChampionComparison:
    """Challenger and champion on the rows that neither has seen, or the obstacle to that."""

    version: int
    challenger: Scored | None = None
    champion: Scored | None = None
    obstacle: str = ""


@dataclass(frozen=True)
class Evidence:
    metric: Metric
    scored: Scored
    estimates: dict[str, Estimate]
    baseline: Scored
    contest: ChampionComparison | None = None
    leaks: tuple[str, ...] = ()
    baseline_won: bool = False
    in_sample: bool = False


def judge(evidence: Evidence, gate: Gate, promotion: str) -> Verdict:
    rulings = [*_bounds(evidence.estimates, gate), *_merits(evidence, promotion)]
    if evidence.leaks:
        message = _(
            "The model rests on {columns}, which gives the target away. Exclude it, or list it "
            "under features.trusted if it is known before the outcome.",
            columns=listing(evidence.leaks),
        )
        rulings.insert(0, (HOLD, message))
    if promotion == "never":
        rulings.append((HOLD, _("The study never promotes by itself (gate.promote: never).")))
    rulings.sort(key=lambda ruling: -ruling[0])
    return Verdict(
        outcome=("promoted", "held", "rejected")[rulings[0][0]],
        reasons=[reason for _level, reason in rulings],
        champion_version=evidence.contest.version if evidence.contest else None,
    )


def title(metric: Metric) -> str:
    return _(metric.title) if metric.title else metric.name


def _merits(evidence: Evidence, promotion: str) -> Iterator[Ruling]:
    if evidence.in_sample:
        yield HOLD, _("The scores are in-sample (split.by: none), so they cannot promote a model.")
    elif evidence.baseline_won:
        yield HOLD, _("The baseline won: no candidate did better than ignoring the features.")
    else:
        yield against_baseline(evidence.metric, evidence.scored, evidence.baseline)
        if evidence.contest:
            yield against_champion(evidence.metric, evidence.contest, promotion)


def _bounds(estimates: dict[str, Estimate], gate: Gate) -> Iterator[Ruling]:
    for sign, bounds in ((1, gate.at_least), (-1, gate.at_most)):
        for name, bound in bounds.items():
            found = estimates[name]
            words = {"metric": title(METRICS[name]), "value": found.value, "bound": bound}
            best = found.high if sign > 0 else found.low
            if found.value is None:
                message = _(
                    "The gate on {metric} cannot be checked: {why}.", why=found.reason, **words
                )
                yield HOLD, message
            elif sign * found.value >= sign * bound:
                yield PASS, _("The {metric}, {value}, meets the gate's bound of {bound}.", **words)
            elif best is not None and sign * best < sign * bound:
                message = _(
                    "The {metric}, {value}, misses the gate's bound of {bound}, and so does its "
                    "whole interval.",
                    **words,
                )
                yield REJECT, message
            else:
                message = _(
                    "The {metric}, {value}, misses the gate's bound of {bound}, though its "
                    "interval reaches it.",
                    **words,
                )
                yield HOLD, message


def against_baseline(metric: Metric, scored: Scored, baseline: Scored) -> Ruling:
    ours, theirs = metric.value(scored), metric.value(baseline)
    if np.isnan(ours):
        why = _(metric.undefined)
        return HOLD, _("The {metric} cannot be judged: {why}.", metric=title(metric), why=why)
    if np.isnan(theirs):
        # A constant guess has no precision or MCC, so chance is the only yardstick.
        better, scores = True, _("{metric} {ours}", metric=title(metric), ours=ours)
    else:
        comparison = compare(metric, scored, baseline)
        better, scores = comparison.better, _scores(metric, scored, baseline)
        if comparison.worse:
            return REJECT, _("The baseline is better than the model ({scores}).", scores=scores)
    if not better:
        return HOLD, _(
            "These rows do not show that the model is better than the baseline ({scores}). More "
            "rows or better features would be needed.",
            scores=scores,
        )
    if not beats_shuffles(metric, scored):
        return HOLD, _(
            "The model does not beat 95% of shuffles of its own predictions ({scores}), so its "
            "lead may be chance.",
            scores=scores,
        )
    return PASS, _("The model is better than the baseline ({scores}).", scores=scores)


def against_champion(metric: Metric, contest: ChampionComparison, promotion: str) -> Ruling:
    version = str(contest.version)
    if contest.challenger is None or contest.champion is None:
        return HOLD, _(
            "The model cannot be compared with the champion, version {version}: {why}. "
            "`lacre promote` moves the champion by hand.",
            version=version,
            why=contest.obstacle,
        )
    comparison = compare(metric, contest.challenger, contest.champion)
    if not comparison.decidable:
        why = _("too few of the rows that neither has seen can be judged")
        return against_champion(
            metric, ChampionComparison(contest.version, obstacle=why), promotion
        )
    detail = _(
        "version {version}; {scores}, on {rows} rows that neither has seen",
        version=version,
        scores=_scores(metric, contest.challenger, contest.champion),
        rows=len(contest.champion.truth),
    )
    if comparison.better:
        return PASS, _("The model is better than the champion ({detail}).", detail=detail)
    if comparison.worse:
        return HOLD, _("The champion is better than the model ({detail}).", detail=detail)
    if promotion == "not_worse":
        return PASS, _("The champion is not better than the model ({detail}).", detail=detail)
    return HOLD, _(
        "These rows do not show that the model is better than the champion ({detail}).",
        detail=detail,
    )


def _scores(metric: Metric, ours: Scored, theirs: Scored) -> str:
    return _(
        "{metric} {ours} against {theirs}",
        metric=title(metric),
        ours=metric.value(ours),
        theirs=metric.value(theirs),
    )
