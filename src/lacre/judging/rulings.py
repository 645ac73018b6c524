"""One reason in a verdict, and the words that such reasons share."""

from lacre.judging.metrics import Metric
from lacre.judging.scored import Scored
from lacre.study.language import _

PASS, HOLD, REJECT = range(3)
Ruling = tuple[int, str]


def title(metric: Metric) -> str:
    return _(metric.title) if metric.title else metric.name


def both_scores(metric: Metric, ours: Scored, theirs: Scored) -> str:
    """The two scores, which must come in the order in which the sentence names their owners."""
    return _(
        "{metric} {ours} against {theirs}",
        metric=title(metric),
        ours=metric.value(ours),
        theirs=metric.value(theirs),
    )
