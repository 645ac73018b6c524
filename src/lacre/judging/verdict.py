"""The verdict: may this model become the champion?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lacre.judging.challenge import ChampionComparison, against_champion
from lacre.judging.comparison import beats_shuffles, compare
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import Estimate, Finding, Verdict
from lacre.judging.rulings import HOLD, PASS, REJECT, Ruling, both_scores, title
from lacre.judging.scored import Scored
from lacre.study.language import N_, _
from lacre.study.sections.gate import Gate

__all__ = ["Evidence", "against_baseline", "against_persistence", "judge", "title"]

_MET = N_("The {metric} is {value}, which meets the study's requirement of {bound}.")
_MISSED = N_(
    "The {metric} is {value}, which misses the study's requirement of {bound}. Its whole interval "
    "misses it too, so this is not bad luck."
)
_NEARLY = N_(
    "The {metric} is {value}, which misses the study's requirement of {bound}. Its interval "
    "reaches that far, so this may be bad luck."
)


@dataclass(frozen=True)
class Evidence:
    metric: Metric
    scored: Scored
    estimates: dict[str, Estimate]
    baseline: Scored
    contest: ChampionComparison | None = None
    holding: tuple[Finding, ...] = ()
    """The findings that keep this model from being promoted."""
    baseline_won: bool = False
    in_sample: bool = False
    persistence: Scored | None = None
    """In a panel, the forecast that repeats each entity's last known target."""


def judge(evidence: Evidence, gate: Gate, promotion: str) -> Verdict:
    rulings = [
        *(
            (HOLD, _("The score cannot be trusted yet: {message}", message=finding.message))
            for finding in evidence.holding
        ),
        *_bounds(evidence.estimates, gate),
        *_merits(evidence, promotion),
    ]
    if promotion == "never":
        reason = _("The study leaves promotion to you, since it says `gate.promote: never`.")
        rulings.append((HOLD, reason))
    rulings.sort(key=lambda ruling: -ruling[0])
    return Verdict(
        outcome=("promoted", "held", "rejected")[rulings[0][0]],
        reasons=[reason for _level, reason in rulings],
        champion_version=evidence.contest.version if evidence.contest else None,
    )


def _merits(evidence: Evidence, promotion: str) -> Iterator[Ruling]:
    if evidence.in_sample:
        reason = _(
            "The scores are in-sample: they come from the rows that the model learned from, so "
            "they cannot promote it."
        )
        yield HOLD, reason
    elif evidence.baseline_won:
        reason = _(
            "The baseline won: no model did better than making the same guess for every row."
        )
        yield HOLD, reason
    else:
        yield against_baseline(evidence.metric, evidence.scored, evidence.baseline)
        if evidence.persistence:
            yield from against_persistence(evidence.metric, evidence.scored, evidence.persistence)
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
                    "The study's requirement on the {metric} cannot be checked, because {why}.",
                    why=found.reason,
                    **words,
                )
                yield HOLD, message
            elif sign * found.value >= sign * bound:
                yield PASS, _(_MET, **words)
            elif best is not None and sign * best < sign * bound:
                yield REJECT, _(_MISSED, **words)
            else:
                yield HOLD, _(_NEARLY, **words)


def against_baseline(metric: Metric, scored: Scored, baseline: Scored) -> Ruling:
    ours, theirs = metric.value(scored), metric.value(baseline)
    if np.isnan(ours):
        why = _(metric.undefined)
        return HOLD, _(
            "The {metric} cannot be judged, because {why}.", metric=title(metric), why=why
        )
    if np.isnan(theirs):
        # A constant guess has no precision or MCC, so chance is the only yardstick.
        better, scores = True, _("{metric} {ours}", metric=title(metric), ours=ours)
    else:
        comparison = compare(metric, scored, baseline)
        better, scores = comparison.better, both_scores(metric, scored, baseline)
        if comparison.worse:
            return REJECT, _(
                "The baseline is better than the model ({scores}), although the baseline makes "
                "the same guess for every row.",
                scores=scores,
            )
    if not better:
        return HOLD, _(
            "These rows do not show that the model is better than the baseline ({scores}): a "
            "difference this small could be chance. More rows or better features may settle it.",
            scores=scores,
        )
    if not beats_shuffles(metric, scored):
        return HOLD, _(
            "The model is ahead of the baseline ({scores}), but its predictions often do as well "
            "when they are shuffled among the rows. So it has not shown that it can tell one row "
            "from another.",
            scores=scores,
        )
    return PASS, _("The model is better than the baseline ({scores}).", scores=scores)


def against_persistence(metric: Metric, scored: Scored, persistence: Scored) -> Iterator[Ruling]:
    ours, theirs = metric.merit_of(scored), metric.merit_of(persistence)
    if not np.isfinite([ours, theirs]).all():
        return
    scores = both_scores(metric, scored, persistence)
    if theirs > ours:
        reason = _(
            "The model does worse than `persistence`, which simply repeats each entity's last "
            "known target ({scores}). If the model does not have that value yet, list the "
            "target under `features.lags`.",
            scores=scores,
        )
        yield HOLD, reason
    else:
        reason = _(
            "The model does at least as well as `persistence`, which simply repeats each entity's "
            "last known target ({scores}).",
            scores=scores,
        )
        yield PASS, reason
