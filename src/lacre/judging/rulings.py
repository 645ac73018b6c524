"""One reason in a verdict, and the words that such reasons share."""

from lacre.judging.metrics import Metric
from lacre.judging.scored import Scored
from lacre.study.language import N_, _
from lacre.tasks.task import Task

PASS, HOLD, REJECT = range(3)
Ruling = tuple[int, str]
_OWN_NAMES = {
    "baseline": N_("baseline"),
    "blend": N_("blend"),
    "persistence": N_("persistence"),
    "seasonal_naive": N_("seasonal naive"),
}


def is_averaged(metric: Metric, task: Task | None) -> bool:
    return bool(metric.by_class and task and task.classes_scored_apart)


def title(metric: Metric, task: Task | None = None) -> str:
    """With the task, the title says so if the score is an average over its classes."""
    name = _(metric.title) if metric.title else metric.name
    return _("class-averaged {metric}", metric=name) if is_averaged(metric, task) else name


def candidate_title(name: str) -> str:
    return _(_OWN_NAMES[name]) if name in _OWN_NAMES else name


def both_scores(metric: Metric, ours: Scored, theirs: Scored) -> str:
    """The two scores, which must come in the order in which the sentence names their owners."""
    return _(
        "{metric} {ours} against {theirs}",
        metric=title(metric, ours.task),
        ours=metric.value(ours),
        theirs=metric.value(theirs),
    )
