"""Predicting one of several classes that have no order."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.fingerprints import cell_hashes
from lacre.columns.target import UNSEEN_CLASS, Label, Target, classes_in
from lacre.columns.text import cell_text
from lacre.study.language import N_, _, percent
from lacre.tasks.classification import ClassificationTask
from lacre.tasks.task import Scores, Task

if TYPE_CHECKING:
    from lacre.study.schema import Study

MOST_CLASSES = 100


class MulticlassTask(ClassificationTask):
    name = learned_as = "multiclass"
    title = N_("multiclass classification")
    headline = ("accuracy", "balanced_accuracy", "f1", "roc_auc")

    @classmethod
    def for_classes(cls, study: "Study", counts: dict[Label, int], earlier: Target | None) -> Self:
        if len(counts) > MOST_CLASSES:
            raise StudyError(
                f"target '{study.target}' has {len(counts):,} different values, such as "
                f"{listing(counts, 3)}; Lacre takes {MOST_CLASSES} classes at most. If they are "
                "amounts, list the words among them under data.missing and set task: regression."
            )
        return cls.of(study.target, list(counts))

    def learned_from(self, rows: pd.DataFrame) -> Self:
        return self.of(self.target.name, list(classes_in(rows[self.target.name])))

    def widened(self, labels: pd.Series) -> Self:
        unseen = classes_in(labels[self.encode(labels) < 0])
        return self.of(self.target.name, [*self.classes, *unseen])

    def strata(self, labels: pd.Series, edges: list[float]) -> np.ndarray:
        """By the label itself, since a class's code changes when another class appears."""
        return cell_hashes(labels)

    def adopt(self, predicted: np.ndarray, source: Task) -> np.ndarray:
        if source.classes == self.classes:
            return predicted
        theirs = source.encode(pd.Series(self.classes))
        predicted = np.where(theirs >= 0, predicted[:, theirs], UNSEEN_CLASS)
        return predicted / predicted.sum(axis=1, keepdims=True)

    def sort_keys(self, predicted: np.ndarray) -> list[np.ndarray]:
        """Class by class, and the surest predictions first. Rows without one come last."""
        return [-predicted.max(axis=1), predicted.argmax(axis=1), np.isnan(predicted[:, 0])]

    @property
    def classes_scored_apart(self) -> list[Label]:
        return self.classes

    def effect_label(self) -> str:
        return _("Probability")

    def plain_score(self, rows: int, cells: dict[str, Any], ours: Scores, theirs: Scores) -> str:
        return _(
            "The model named the right class for {share} of {rows} rows; the baseline, for {theirs}.",
            share=percent(ours["accuracy"] or 0),
            rows=rows,
            theirs=percent(theirs["accuracy"] or 0),
        )

    def starter_lines(self, quoted: Callable[[object], str]) -> Iterator[str]:
        yield f"# Classes: {quoted([cell_text(label) for label in self.classes[:20]])}"
        yield "# To set some against the rest, remove task and list them under positive."
