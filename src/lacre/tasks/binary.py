"""Predicting whether an event happens."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import (
    MERGED,
    Label,
    Target,
    affirmative,
    find_label,
    label_hint,
    label_key,
)
from lacre.columns.text import cell_text
from lacre.study.language import N_, _, percent
from lacre.tasks.classification import ClassificationTask
from lacre.tasks.task import RankingWords, Scores, Task, task_of

if TYPE_CHECKING:
    from lacre.study.schema import Study


class BinaryTask(ClassificationTask):
    """The positive class, which is the event, has the code 1."""

    name = learned_as = "binary"
    title = N_("binary classification")
    keys = ("threshold", "positive", "ranking", "effects")
    regression = "logit"
    headline = ("roc_auc", "average_precision", "recall", "precision", "accuracy")
    ranking_words = RankingWords(
        N_("Events"),
        N_("A hit is a selected row that had the event."),
        N_(
            "Of the rows that the ranking selected, {precision} had the event, where drawing lots "
            "would give {chance}. They include {recall} of all the events."
        ),
    )

    @classmethod
    def for_classes(cls, study: "Study", counts: dict[Label, int], earlier: Target | None) -> Self:
        name = study.target
        if study.positive:
            found = [find_label(value, counts) for value in study.positive]
            present = {label for label in found if label is not None}
            if not present:
                hint = label_hint(study.positive[0], counts)
                raise StudyError(
                    f"positive '{study.positive[0]}' is not a value of '{name}'. {hint}"
                )
            if len(present) == len(counts):
                raise StudyError(
                    f"positive names every class of '{name}'; none is left for 'other'."
                )
            if len(found) > 1 or len(counts) > 2:
                # An absent label stays on the list, so that it counts when it first appears.
                stated = zip(study.positive, found, strict=True)
                return cls.of(name, MERGED, [s if f is None else f for s, f in stated])
            positive = found[0]
        elif len(counts) > 2:
            raise StudyError(
                f"the task is binary, but target '{name}' has {len(counts)} classes: {listing(counts)}. "
                "Name the positive ones under positive, or set task: multiclass."
            )
        elif (positive := affirmative(counts)) is None:
            before = task_of(earlier).positive if earlier and not earlier.merged else None
            positive = None if before is None else find_label(before, counts)
            if positive is None:
                positive = min(reversed(counts), key=counts.__getitem__)
        return cls.of(name, sorted(counts, key=lambda label: label == positive))

    @property
    def positive(self) -> Label:
        return self.classes[1]

    def asks_the_same(self, other: Task) -> bool:
        def events(task: Task) -> set[str]:
            return {label_key(label) for label in task.target.merged or task.classes[1:]}

        return super().asks_the_same(other) and events(other) == events(self)

    def is_opposite_of(self, other: Task) -> bool:
        alike = super().asks_the_same(other)
        return alike and other.encode(pd.Series(self.classes)).tolist() == [1, 0]

    def events(self, truth: np.ndarray) -> int:
        return int(truth.sum())

    def effective_rows(self, truth: np.ndarray) -> int:
        return int(np.bincount(truth, minlength=2).min())

    def decide(self, predicted: np.ndarray, threshold: float | None) -> np.ndarray:
        return (predicted[:, 1] >= (0.5 if threshold is None else threshold)).astype(int)

    def adopt(self, predicted: np.ndarray, source: Task) -> np.ndarray:
        return predicted[:, ::-1] if self.is_opposite_of(source) else predicted

    def ranked_by(self) -> str:
        return _(
            "The list puts first the rows in which “{target}” is likeliest to be “{event}”.",
            target=self.target.name,
            event=self.quoted_event,
        )

    def hits(self, truth: np.ndarray, group: np.ndarray, places: np.ndarray) -> np.ndarray:
        return truth == 1

    def metric_input(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[:, 1]

    def main_classes(self, truth: np.ndarray, weight: np.ndarray | None = None) -> list[int]:
        return [1]

    def over_classes(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        return values[:, 1]

    def confusion_cells(self, matrix: list[list[Any]]) -> dict[str, Any]:
        (tn, fp), (fn, tp) = matrix
        return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

    def class_title(self, label: Label) -> str:
        if not self.target.merged or label not in MERGED:
            return cell_text(label)
        if label != self.positive:
            return _("any other")
        return f" {_('or')} ".join(map(cell_text, self.target.merged))

    @property
    def quoted_event(self) -> str:
        """The event, for a sentence that puts it between quotation marks."""
        return f"” {_('or')} “".join(map(cell_text, self.target.merged or [self.positive]))

    def explained_class(self, predicted: np.ndarray) -> np.ndarray:
        return np.ones(len(predicted), dtype=int)

    def effect_label(self) -> str:
        event = f"{self.target.name} = {self.class_title(self.positive)}"
        return _("Probability of {label}", label=event)

    def plain_score(self, rows: int, cells: dict[str, Any], ours: Scores, theirs: Scores) -> str:
        text = _(
            "The model caught {caught} of {events} events, with {alarms} false alarms among "
            "{others} other rows.",
            caught=round(cells["tp"]),
            events=round(cells["tp"] + cells["fn"]),
            alarms=round(cells["fp"]),
            others=round(cells["fp"] + cells["tn"]),
        )
        if not cells["tp"] + cells["fp"]:
            text += " " + _("No probability reached the threshold, which the study can lower.")
        return text + (" " + _("These counts are weighted.")) * isinstance(cells["tp"], float)

    def describe_target(self, events: int, rows: int) -> Iterator[str]:
        yield _(
            "A row counts as an event when its value is “{positive}”, as in {share} of the rows.",
            positive=self.quoted_event,
            share=percent(events / rows),
        )
        if self.target.merged:
            yield _("Files of predictions mark such a row `positive`, and any other row `other`.")

    def starter_lines(self, quoted: Callable[[object], str]) -> Iterator[str]:
        yield f"positive: {quoted(self.positive)}  # the class that counts as the event"


YES_OR_NO = BinaryTask.of("", [False, True])
"""For a question that Lacre asks itself, such as whether a row is in one class of many."""
