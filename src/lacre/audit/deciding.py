"""Findings about turning scores into a decision: rankings, thresholds and calibration."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.audit.catalogue import Notice, check
from lacre.audit.study_lines import splitting_by, yaml_list
from lacre.judging.comparison import compare
from lacre.judging.metrics import METRICS, Metric
from lacre.judging.rulings import candidate_title
from lacre.judging.scored import Scored
from lacre.model.ranking import Competition
from lacre.study.language import N_, _
from lacre.study.schema import Study

# Below this ROC AUC, a model that is better than chance is still of little use for a watch list.
RANKS_WELL = 0.65


@dataclass(frozen=True)
class RankedSamples:
    """The groups of a ranking, beside the sample that each row was dealt to."""

    study: Study
    competition: Competition
    sample: np.ndarray
    period: np.ndarray | None


@dataclass(frozen=True)
class Decisions:
    """A model and the baseline, on the same held-out rows."""

    study: Study
    metric: Metric
    candidate: str
    scored: Scored
    baseline: Scored


@check(
    "ranking_groups_cut",
    about=RankedSamples,
    holds=True,
    remedy=N_("Name the groups under ranking.per and split by them, or give top as a share."),
)
def groups_cut(dealt: RankedSamples) -> Iterator[Notice]:
    ranking, rivals = dealt.study.ranking, dealt.competition
    assert ranking is not None
    cut = pd.Series(dealt.sample).groupby(rivals.group).nunique() > 1
    if not cut.any():
        return
    if ranking.per:
        message = _(
            "The split cuts {count} of the ranking's {groups} groups, such as “{example}”, across "
            "samples. Their rows compete with only a part of their real rivals, so precision and "
            "recall at the top do not describe a whole group.",
            count=int(cut.sum()),
            groups=len(cut),
            example=rivals.labels[cut.idxmax()],
        )
        line = (
            splitting_by("group", ranking.per)
            if dealt.period is None
            else f"ranking: {{per: {yaml_list([*ranking.per, *dealt.study.split.column])}}}"
        )
        remedy = _("Keep each group whole with `{line}`.", line=line)
        named = [dealt.study.metric, *dealt.study.gate.at_least, *dealt.study.gate.at_most]
        decides = any(name and METRICS[name].needs_ranking for name in named)
        harmless = not decides or isinstance(ranking.top, float)
        yield Notice(message, ranking.per, remedy, excused=harmless)
    elif dealt.period is None and not isinstance(ranking.top, float):
        yield Notice(
            _(
                "The ranking treats all rows as one group, and the split cuts that group into "
                "samples. Each sample fills all the places from its own few rows, so precision "
                "and recall at the top do not describe the whole table."
            ),
            excused=True,
        )


@check(
    "ranking_pools_periods",
    about=RankedSamples,
    remedy=N_("Say how often a list is drawn up, as in `split: {{period: day}}`."),
)
def periods_pooled(dealt: RankedSamples) -> Iterator[Notice]:
    study = dealt.study
    if (
        dealt.period is None
        or not study.ranking
        or study.ranking.per
        or len(dealt.competition.labels) > 1
    ):
        return
    last = dealt.sample == dealt.sample[np.argmax(dealt.period)]
    if (periods := len(np.unique(dealt.period[last]))) > 1:
        message = _(
            "The final score takes the top rows from {periods} periods at once. A list that is "
            "drawn up in each period would score differently, and often worse.",
            periods=periods,
        )
        yield Notice(message, study.split.column)


def _good_auc(judged: Decisions) -> float | None:
    """The ROC AUC, if it is both useful and beyond chance."""
    auc = METRICS["roc_auc"]
    value = auc.value(judged.scored)
    good = value >= RANKS_WELL and compare(auc, judged.scored, judged.baseline).better
    return value if good else None


@check("flags_nothing", about=Decisions)
def flags_nothing(judged: Decisions) -> Iterator[Notice]:
    scored = judged.scored
    if scored.threshold is None or judged.study.ranking or scored.labels.any():
        return
    if auc := _good_auc(judged):
        message = _(
            "'{name}' ranks the rows well (ROC AUC {auc}) but flags none of them: its highest "
            "probability is {highest}, and the threshold is {threshold}.",
            name=candidate_title(judged.candidate),
            auc=auc,
            highest=float(scored.score.max()),
            threshold=scored.threshold,
        )
        remedy = _(
            "For a watch list, use `{ranking}`. To flag rows one by one, use `{threshold}`.",
            ranking="ranking: {top: 10}",
            threshold="threshold: {min_recall: 0.5}",
        )
        yield Notice(message, remedy=remedy)


@check("poor_calibration", about=Decisions)
def poor_calibration(judged: Decisions) -> Iterator[Notice]:
    scored, metric = judged.scored, judged.metric
    if scored.task.positive is None or not metric.row_loss:
        return
    if metric.merit_of(scored) > metric.merit_of(judged.baseline) or not (auc := _good_auc(judged)):
        return
    message = _(
        "'{name}' ranks the rows well (ROC AUC {auc}), and loses to the baseline only by its "
        "calibration: its probabilities are too high, too low or too sure. They average "
        "{predicted}, and the share of events is {observed}.",
        name=candidate_title(judged.candidate),
        auc=auc,
        predicted=float(np.average(scored.score, weights=scored.weights)),
        observed=float(np.average(scored.truth, weights=scored.weights)),
    )
    remedy = _(
        "If you need the order of the rows and not the probabilities, use `{line}`.",
        line=f"metric: {'precision_at_top' if judged.study.ranking else 'roc_auc'}",
    )
    yield Notice(message, remedy=remedy)
