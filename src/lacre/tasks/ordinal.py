"""Predicting one of several classes that have an order, as the answers on a scale do."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import UNSEEN_CLASS, Label, Target, class_codes, classes_in
from lacre.study.language import N_, _
from lacre.tasks.multiclass import MulticlassTask
from lacre.tasks.stepwise import StepwiseTask
from lacre.tasks.task import Task

if TYPE_CHECKING:
    from lacre.study.schema import Study


class OrdinalTask(StepwiseTask, MulticlassTask):
    """Each step asks whether a row lies above one of the classes."""

    name = "ordinal"
    title = N_("ordered classes")
    keys = ("classes", "effects")
    default_metric, suggested_metric = "rps", "log_loss"
    headline = ("rps", "log_loss", "accuracy", "roc_auc")
    regression = "ordered_logit"

    @classmethod
    def for_classes(cls, study: "Study", counts: dict[Label, int], earlier: Target | None) -> Self:
        found = super().for_classes(study, counts, earlier)
        if not study.classes:
            if any(isinstance(label, str) for label in counts):
                raise StudyError(
                    f"target '{study.target}' holds {listing(counts, 20)}, and nothing shows their "
                    "order. List them under classes, from the lowest to the highest."
                )
            return found
        places = class_codes(pd.Series(found.classes), study.classes)
        if unplaced := [label for label, place in zip(counts, places, strict=True) if place < 0]:
            raise StudyError(
                f"target '{study.target}' holds {listing(unplaced)}, which has no place in the "
                f"order {listing(study.classes, 20)}. Give it one under classes or, if it is no "
                "answer, list it under data.missing."
            )
        return cls.of(study.target, [found.classes[code] for code in np.argsort(places)])

    @property
    def _ascending_numbers(self) -> bool:
        numbers = [label for label in self.classes if not isinstance(label, str)]
        return sorted(numbers) == self.classes

    def learned_from(self, rows: pd.DataFrame) -> Self:
        """Only numbers can find their place again, so any other order is kept whole."""
        return super().learned_from(rows) if self._ascending_numbers else self

    def widened(self, labels: pd.Series) -> Self:
        if not self._ascending_numbers:
            return self
        every = pd.concat([pd.Series(self.classes), labels])
        return self.of(self.target.name, list(classes_in(every)))

    def all_at_once(self) -> Task:
        return MulticlassTask.of(self.target.name, self.classes)

    def asks_the_same(self, other: Task) -> bool:
        """A model that took the classes for unordered ones can be scored on their order too."""
        return super().asks_the_same(other) or self.all_at_once().asks_the_same(other)

    def answers(self, truth: np.ndarray) -> np.ndarray:
        return truth[:, None] > np.arange(self.steps)

    def from_steps(self, chances: np.ndarray) -> np.ndarray:
        # A learner may put a higher step above a lower one. Sorting them never adds to the error.
        above = -np.sort(-chances, axis=1)
        shares = np.maximum(-np.diff(above, prepend=1, append=0), UNSEEN_CLASS)
        return shares / shares.sum(axis=1, keepdims=True)

    def likelihoods(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Of each step's answer, so that a near miss costs less than a far one."""
        up_to = predicted.cumsum(axis=1)[:, :-1].clip(0, 1)
        return np.where(self.answers(truth), 1 - up_to, up_to)

    def misses(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        wrong = self.decide(predicted, threshold) != truth
        return ((1 - self.likelihoods(truth, predicted)) ** 2).mean(axis=1) * wrong

    def score(self, predicted: np.ndarray) -> np.ndarray:
        """The expected place on the scale."""
        return predicted @ np.arange(len(self.classes))

    def sort_keys(self, predicted: np.ndarray) -> list[np.ndarray]:
        return [-self.score(predicted)]

    def describe_target(self, events: int, rows: int) -> Iterator[str]:
        labels = listing(self.classes, 20)
        yield _("From the lowest to the highest, the classes are {labels}.", labels=labels)

    def starter_lines(self, quoted: Callable[[object], str]) -> Iterator[str]:
        yield f"classes: {quoted(self.classes)}"
