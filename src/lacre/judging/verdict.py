"""The verdict: may this model become the champion?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lacre.judging.challenge import ChampionComparison, against_champion
from lacre.judging.comparison import beats_shuffles, compare
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.result import Estimate, Finding, Verdict
from lacre.judging.rulings import HOLD, PASS, REJECT, Ruling, both_scores, title
from lacre.judging.scored import Scored
from lacre.judging.signal import signal_in_words
from lacre.study.language import N_, _, percent
from lacre.study.sections.gate import Gate

_MET = N_("The {metric} is {value}, which meets the study's requirement of {bound}.")
_PERHAPS = N_(
    "The {metric} is {value}, on the right side of the study's requirement of {bound}. But its "
    "interval runs from {low} to {high}, so these rows do not show that it will meet the "
    "requirement on new rows."
)
_MISSED = N_(
    "The {metric} is {value}, which misses the study's requirement of {bound}. Its whole interval "
    "misses it too, so this is not bad luck."
)
_NEARLY = N_(
    "The {metric} is {value}, which misses the study's requirement of {bound}. Its interval "
    "reaches that far, so this may be bad luck."
)
_RULES = {
    "persistence": N_("`persistence`, which simply repeats each entity's last known target"),
    "seasonal_naive": N_("`seasonal_naive`, which simply repeats the target of a season earlier"),
}
_BEATS_RULE = N_("The model does better than {rule} ({scores}).")
_TIES_WITH_RULE = N_("The model does no better than {rule} ({scores}).")
_LOSES_TO_RULE = N_("The model does worse than {rule} ({scores}).")
_GIVE_IT_THE_VALUE = N_(
    "If the model does not have that value yet, list the target under `features.lags`."
)
_LET_LACRE_FIND_IT = N_(
    "To have Lacre build each series' lags, season and scale, write the horizon as a list, as in "
    "`forecast: {{ahead: [6]}}`."
)
_WORSE_LIST = N_(
    "The model's list is worse than that of `persistence`, which simply ranks the rows by each "
    "entity's last known target: {ours} of the selected rows were right, against {theirs}."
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
    rules: dict[str, Scored] = field(default_factory=dict)
    """In a panel, the forecasts of the simple rules."""
    series: bool = False
    """Whether numbers are forecast at several horizons. One guess for all series is no rival then."""
    one_horizon: bool = False
    """Whether they are forecast at a single one."""
    runner_up: Scored | None = None
    """If the baseline won, the best of the other candidates on the rows that chose."""
    outliers: str = ""
    """What the audit says of a few rows that decide the score, if there are such rows."""


def judge(evidence: Evidence, gate: Gate, promotion: str) -> Verdict:
    rulings = [
        *(
            (HOLD, _("The score cannot be trusted yet: {message}", message=finding.message))
            for finding in evidence.holding
        ),
        *_bounds(evidence, gate),
        *_merits(evidence, promotion),
        *([(PASS, evidence.outliers)] if evidence.outliers else []),
    ]
    if promotion == "never":
        reason = _("The study leaves promotion to you, since it says `gate.promote: never`.")
        rulings.append((HOLD, reason))
    rulings.sort(key=lambda ruling: -ruling[0])
    return Verdict(
        outcome=("promoted", "held", "rejected")[rulings[0][0]],
        reasons=list(dict.fromkeys(reason for _level, reason in rulings)),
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
        if evidence.runner_up:
            yield HOLD, signal_in_words(evidence.runner_up)
    else:
        if not evidence.series:
            level, reason = against_baseline(evidence.metric, evidence.scored, evidence.baseline)
            yield level, reason
            if level != PASS:
                yield level, evidence.outliers or signal_in_words(evidence.scored)
        elif np.isnan(evidence.metric.value(evidence.scored)):
            yield against_baseline(evidence.metric, evidence.scored, evidence.baseline)
        yield from against_rules(evidence)
        if evidence.contest:
            yield against_champion(evidence.metric, evidence.contest, promotion)


def _bounds(evidence: Evidence, gate: Gate) -> Iterator[Ruling]:
    for sign, bounds in ((1, gate.at_least), (-1, gate.at_most)):
        for name, bound in bounds.items():
            found, metric = evidence.estimates[name], title(METRICS[name], evidence.scored.task)
            words = {"metric": metric, "value": found.value, "bound": bound}
            worst, best = (found.low, found.high)[::sign]
            if found.value is None:
                message = _(
                    "The study's requirement on the {metric} cannot be checked, because {why}.",
                    why=found.reason,
                    **words,
                )
                yield HOLD, message
            elif sign * found.value >= sign * bound:
                sure = worst is None or sign * worst >= sign * bound
                yield PASS, _(_MET if sure else _PERHAPS, low=found.low, high=found.high, **words)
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
                scores=both_scores(metric, baseline, scored),
            )
    if not better:
        return HOLD, _(
            "These rows do not show that the model is better than the baseline ({scores}).",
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


def against_rules(evidence: Evidence) -> Iterator[Ruling]:
    """The model must beat each by the study's metric and, in a ranking, make as good a list."""
    metric, scored = evidence.metric, evidence.scored
    advice = (
        ""
        if evidence.series
        else _(_LET_LACRE_FIND_IT if evidence.one_horizon else _GIVE_IT_THE_VALUE)
    )
    for name, rule in sorted(evidence.rules.items(), key=lambda each: -metric.merit_of(each[1])):
        ours, theirs = metric.merit_of(scored), metric.merit_of(rule)
        if np.isfinite([ours, theirs]).all():
            words = {"rule": _(_RULES[name]), "scores": both_scores(metric, scored, rule)}
            if ours > theirs:
                yield PASS, _(_BEATS_RULE, **words)
            elif ours == theirs:
                yield HOLD, _(_TIES_WITH_RULE, **words)
            else:
                yield HOLD, f"{_(_LOSES_TO_RULE, **words)} {advice}".strip()
                advice = ""
    if (persistence := evidence.rules.get("persistence")) and not metric.needs_ranking:
        precision = METRICS["precision_at_top"]
        ours, theirs = precision.value(scored), precision.value(persistence)
        if theirs > ours:
            yield HOLD, _(_WORSE_LIST, ours=percent(ours), theirs=percent(theirs))
