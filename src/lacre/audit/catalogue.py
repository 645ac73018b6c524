"""The catalogue of findings. A check joins it by standing, under `@check`, in any file of audit/."""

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


Look = Callable[[Subject], Iterable[Notice]]


@dataclass(frozen=True)
class AuditCheck:
    code: str
    about: type
    look: Look[Any]
    remedy: str
    holds: bool


_CHECKS: list[AuditCheck] = []


def check(
    code: str, *, about: type[Subject], remedy: str = "", holds: bool = False
) -> Callable[[Look[Subject]], Look[Subject]]:
    """Register a generator of notices about one kind of subject.

    `remedy` may be left out if every notice brings its own. With `holds`, the finding keeps the
    model from being promoted, unless it names columns and the model uses none of them.
    """

    def register(look: Look[Subject]) -> Look[Subject]:
        _CHECKS.append(AuditCheck(code, about, look, remedy, holds))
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
        )
        for subject in subjects
        for each in checks()
        if isinstance(subject, each.about)
        for notice in each.look(subject)
    ]


def holding(findings: Iterable[Finding], used: Collection[str]) -> list[Finding]:
    """The findings that keep a model, which reads the columns `used`, from being promoted."""
    codes = {each.code for each in checks() if each.holds}
    return [
        finding
        for finding in findings
        if finding.code in codes and (not finding.columns or set(finding.columns) & set(used))
    ]
