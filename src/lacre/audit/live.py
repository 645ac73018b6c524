"""Findings about a model in use."""

from collections.abc import Iterator
from dataclasses import dataclass

from lacre.audit.catalogue import Notice, check, findings_about
from lacre.judging.live import Monitoring, PeriodLive, VersionLive
from lacre.judging.metrics import METRICS
from lacre.judging.result import Finding
from lacre.judging.rulings import title
from lacre.study.language import N_, _


@dataclass(frozen=True)
class FarRows:
    rows: int
    outside: dict[str, int]
    first: dict[str, int]
    """For each column, the number of the first such row, counted from 1."""


@dataclass(frozen=True)
class UnpredictedRows:
    rows: int
    count: int
    first_problem: str


@dataclass(frozen=True)
class LiveRecord:
    version: VersionLive
    periods: list[PeriodLive]


@check(
    "no_prediction",
    about=UnpredictedRows,
    remedy=N_(
        "Correct the values that the column `problem` names, or add the missing rows to the "
        "study's sources."
    ),
)
def unpredicted_rows(facts: UnpredictedRows) -> Iterator[Notice]:
    if facts.count:
        message = _(
            "{count} of {rows} rows got no prediction, because a step failed that never failed in "
            "training. The first says: {problem}.",
            count=facts.count,
            rows=facts.rows,
            problem=facts.first_problem,
        )
        yield Notice(message)


@check(
    "outside_training_range",
    about=FarRows,
    remedy=N_(
        "Look for a typing mistake or a change of unit. The predictions for these rows, and their "
        "intervals, may be far off."
    ),
)
def far_rows(facts: FarRows) -> Iterator[Notice]:
    for name, count in facts.outside.items():
        message = _(
            "'{column}' lies far beyond the values that the model learned from in {count} of "
            "{rows} rows; the first is row {first}.",
            column=name,
            count=count,
            rows=facts.rows,
            first=facts.first[name],
        )
        yield Notice(message, [name])


@check(
    "decayed",
    about=LiveRecord,
    remedy=N_(
        "Look at the drift by column for a fault in the new rows. If they are right, run the study "
        "again, so that a model learns from them."
    ),
)
def decayed(record: LiveRecord) -> Iterator[Notice]:
    version = record.version
    latest = [each for each in record.periods if each.version == version.version][-1:]
    scores: list[VersionLive | PeriodLive] = [version, *latest]
    worse = next((each for each in scores if each.decayed), None)
    if worse is None or version.final is None:
        return
    message = _(
        "The {metric} of version {version} is {live} on {rows} rows whose target arrived later, "
        "against a final score of {final}. That is worse by more than chance explains.",
        metric=title(METRICS[version.metric]),
        version=str(version.version),
        live=worse.metrics[version.metric].value,
        rows=worse.rows,
        final=version.final.value,
    )
    if isinstance(worse, PeriodLive):
        message += " " + _("These are the latest rows, of {period}.", period=str(worse.period))
    yield Notice(message)


def decay_of(monitoring: Monitoring, version: int | None) -> Finding | None:
    """The one answer that the alert, the report and the Studies page give about a version."""
    judged = [each for each in monitoring.versions if each.version == version][-1:]
    findings = findings_about(LiveRecord(judged[0], monitoring.periods)) if judged else []
    return next((each for each in findings if each.code == "decayed"), None)
