"""Which task a study asks for, by what it states or else by its labels."""

from dataclasses import dataclass

import pandas as pd

from lacre.columns.target import Target, classes_in
from lacre.columns.text import is_number
from lacre.study.schema import Study
from lacre.tasks.binary import BinaryTask
from lacre.tasks.multiclass import MOST_CLASSES
from lacre.tasks.task import Task, require_two_values, task_named

_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class TaskChoice:
    study: Study
    allowed: tuple[str, ...] = ("binary", "multiclass", "regression")
    """The tasks that the study's metric fits. Any other than these three must be stated."""

    @property
    def stated(self) -> str | None:
        # By now an event has been told apart, so what `within` is left with is a sum.
        summed = self.study.forecast and self.study.forecast.within
        return self._named or ("regression" if summed else None)

    @property
    def _named(self) -> str | None:
        if self.study.task:
            return self.study.task
        if self.study.positive:
            return "binary"
        if self.study.event or self.allowed == ("survival",):
            return "survival"
        if self.study.classes or self.allowed == ("ordinal",):
            return "ordinal"
        summed = self.study.outcome and not self.study.outcome.any and "regression" in self.allowed
        amounts = self.study.target_transform or self.allowed == ("regression",) or summed
        return "regression" if amounts else None

    @property
    def wants_classes(self) -> bool:
        return self.study.task == "binary" or "regression" not in self.allowed

    def takes_for_classes(self, distinct: int) -> bool:
        """Whether so many numbers, with a bound such as "<1" among them, are classes."""
        if self._named:
            return task_named(self._named).label_kind == "category"
        return distinct <= _MOST_NUMBERED_CLASSES

    def task_for(self, labels: pd.Series, earlier: Target | None) -> type[Task]:
        return task_named(self.stated or self._inferred(labels, earlier))

    def event_in(self, labels: pd.Series, earlier: Target | None) -> Target | None:
        numbers, positive = is_number(labels), self.study.positive
        amounts = self._named in ("regression", "survival")
        if numbers and not positive and (labels.nunique() > 2 or amounts):
            return None
        counts = classes_in(labels)
        if not numbers:
            require_two_values(self.study.target, labels, len(counts))
        if len(counts) != 2 and not positive:
            return None
        return BinaryTask.for_classes(self.study, counts, earlier).target

    def _inferred(self, labels: pd.Series, earlier: Target | None) -> str:
        distinct = labels.nunique() if is_number(labels) else len(classes_in(labels))
        if earlier and earlier.task in self.allowed and not earlier.merged:
            # Classes that a corrected file has turned into two, or into amounts, are classes no more.
            amounts = is_number(labels) and (distinct > MOST_CLASSES or (labels % 1).any())
            if earlier.task != "multiclass" or not (distinct == 2 or amounts):
                return earlier.task
        if distinct == 2:
            return "binary"
        if not is_number(labels):
            return "multiclass"
        if self.study.by_horizon and "regression" in self.allowed:
            return "regression"
        most = _MOST_NUMBERED_CLASSES if "regression" in self.allowed else MOST_CLASSES
        few = distinct <= min(most, len(labels) / 3) and not (labels % 1).any()
        return "multiclass" if few else "regression"
