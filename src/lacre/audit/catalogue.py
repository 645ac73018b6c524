"""The catalogue of findings: every function in audit/ that is decorated with `@check`."""

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from lacre.judging.result import Finding
from lacre.study.language import _

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Notice:
    """What a check saw, already in the reader's language."""

    message: str
    columns: Sequence[str] = ()
    remedy: str | None = None
    """Replaces the check's usual remedy, for example to spell out the line to add to the study."""
    excused: bool = False
    """For a check that holds: the fault is there, but was shown not to matter."""


Look = Callable[[Subject], Iterable[Notice]]


@dataclass(frozen=True)
class AuditCheck:
    code: str
    about: type
    look: Look[Any]
    remedy: str
    holds: bool
    retells: bool


_CHECKS: list[AuditCheck] = []


def check(
    code: str, *, about: type[Subject], remedy: str = "", holds: bool = False, retells: bool = False
) -> Callable[[Look[Subject]], Look[Subject]]:
    """Register a generator of notices about one kind of subject.

    `remedy` may be left out if every notice brings its own. With `holds`, the finding keeps the
    model from being promoted, unless it names columns and the model uses none of them. With
    `retells`, it replaces the finding of the same code from an earlier stage.
    """

    def register(look: Look[Subject]) -> Look[Subject]:
        _CHECKS.append(AuditCheck(code, about, look, remedy, holds, retells))
        return look

    return register


def once_per_subject(work: Callable[[Subject], Answer]) -> Callable[[Subject], Answer]:
    """Share one computation among several checks, for as long as their subject lives."""
    answers: WeakKeyDictionary[Subject, Answer] = WeakKeyDictionary()

    @wraps(work)
    def remembered(subject: Subject) -> Answer:
        if subject not in answers:
            answers[subject] = work(subject)
        return answers[subject]

    return remembered


@cache
def _import_checks() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")


def checks() -> list[AuditCheck]:
    """Every check, those that hold first, in an order that does not depend on who imported what."""
    _import_checks()
    return sorted(_CHECKS, key=lambda each: (not each.holds, each.look.__module__))


def findings_about(*subjects: object) -> list[Finding]:
    """Run every check that is registered for the type of each subject."""
    return [
        Finding(
            code=each.code,
            columns=list(notice.columns),
            message=notice.message,
            remedy=notice.remedy or _(each.remedy),
            holds=each.holds and not notice.excused,
        )
        for subject in subjects
        for each in checks()
        if isinstance(subject, each.about)
        for notice in each.look(subject)
    ]


def holding(findings: Iterable[Finding], unused: Collection[str] = ()) -> list[Finding]:
    """The findings that keep a model from being promoted, given the features that it ignores."""
    return [
        finding
        for finding in findings
        # Runs that began before findings carried `holds` knew one such code.
        if (finding.holds or finding.code == "target_leak")
        and not (finding.columns and set(finding.columns) <= set(unused))
    ]


def will_be_retold(findings: Iterable[Finding]) -> bool:
    """Whether any of these findings has more to say once there is a winner."""
    return any(each.retells and each.code == f.code for f in findings for each in checks())


def merged(*stages: Iterable[Finding]) -> list[Finding]:
    """A run's findings, stage by stage. A later one of a retold code replaces the earlier."""
    retold = {each.code for each in checks() if each.retells}
    found: list[Finding] = []
    for stage in map(list, stages):
        again = retold & {finding.code for finding in stage}
        found = [finding for finding in found if finding.code not in again] + stage
    return sorted(found, key=lambda finding: not finding.holds)
