"""What the tasks share that predict a probability for each class."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import UNSEEN_CLASS, Label, Target, class_codes, classes_in
from lacre.columns.text import as_text, cell_text
from lacre.columns.types import Kind
from lacre.tasks.task import Centre, Task, require_two_values, rounded

if TYPE_CHECKING:
    from lacre.study.schema import Study


class ClassificationTask(Task):
    """The truth is a class's place in `classes`, and -1 for a label that is not among them."""

    label_kind: ClassVar[Kind] = "category"
    default_metric, skill_metric, suggested_metric = "log_loss", "roc_auc", "roc_auc"

    @classmethod
    def for_labels(cls, study: "Study", labels: pd.Series, earlier: Target | None) -> Self:
        counts = classes_in(labels)
        require_two_values(study.target, labels, len(counts))
        return cls.for_classes(study, counts, earlier)

    @classmethod
    @abstractmethod
    def for_classes(cls, study: "Study", counts: dict[Label, int], earlier: Target | None) -> Self:
        """The task for these classes, each given with its number of rows."""

    @property
    def probability_columns(self) -> list[str]:
        return [f"probability_{cell_text(label)}" for label in self.classes]

    def encode(self, labels: pd.Series) -> np.ndarray:
        return class_codes(labels, self.classes)

    def decode(self, codes: np.ndarray) -> pd.Series:
        return pd.Series(self.classes).take(codes).reset_index(drop=True)

    def is_known(self, truth: np.ndarray) -> np.ndarray:
        return truth >= 0

    def stored_labels(self, labels: pd.Series, truth: np.ndarray) -> pd.Series:
        """Each class has one spelling."""
        known = self.decode(truth.clip(0))
        if (truth >= 0).all():
            return known
        if known.dtype == "str":
            return known.where(truth >= 0, as_text(labels))
        return labels if (labels % 1).any() else labels.astype(int)

    def outcomes(self, truth: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[truth]

    def require_contrast(self, truth: np.ndarray, labels: pd.Series) -> None:
        super().require_contrast(truth, labels)
        enough = self.decode(np.flatnonzero(np.bincount(truth) >= 2)).tolist()
        if len(enough) < 2:
            scarce = [label for label in classes_in(labels) if label not in enough]
            raise StudyError(
                f"the train sample needs at least 2 rows each of two classes of '{self.target.name}', "
                f"and has fewer of {listing(scarce)}. With the default shares, that takes 3 such "
                "rows in all."
            )

    def strata(self, labels: pd.Series, edges: list[float]) -> np.ndarray:
        return self.encode(labels).astype(np.uint64)

    def groups(self, truth: np.ndarray) -> np.ndarray:
        return truth

    def effective_rows(self, truth: np.ndarray) -> int:
        """Those of the rarest class that is there."""
        return int(np.unique(truth, return_counts=True)[1].min())

    def baseline(self, truth: np.ndarray, weight: np.ndarray | None, centre: Centre) -> np.ndarray:
        shares = np.bincount(truth, weight, len(self.classes))
        shares = np.maximum(shares / shares.sum(), UNSEEN_CLASS * (shares == 0))
        return shares / shares.sum()

    def persistence(
        self, guess: np.ndarray, before: np.ndarray, after: np.ndarray, weight: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """How often each class followed the last one."""
        # Each count starts from one row: half of it says that the class stays, which is all there
        # is to go by after a single period, and half keeps any other class from being ruled out.
        follows = (np.eye(len(guess)) + guess) / 2
        np.add.at(follows, (before, after), weight)
        follows /= follows.sum(axis=1, keepdims=True)
        return lambda last: follows[last]

    def likelihood(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The probability that each row's prediction gave to what happened."""
        return predicted[np.arange(len(truth)), truth]

    def likelihoods(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The probabilities that a blend makes greatest, with a row for each row."""
        return self.likelihood(truth, predicted)[:, None]

    def loss(self, truth: np.ndarray, predicted: np.ndarray, floor: float = 1e-15) -> np.ndarray:
        return -np.log(np.maximum(self.likelihood(truth, predicted), floor))

    def misses(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        wrong = self.decide(predicted, threshold) != truth
        return (1 - self.likelihood(truth, predicted)) * wrong

    def decide(self, predicted: np.ndarray, threshold: float | None) -> np.ndarray:
        return predicted.argmax(axis=1)

    def prediction_columns(self, predicted: np.ndarray, threshold: float | None) -> pd.DataFrame:
        frame = pd.DataFrame(predicted, columns=self.probability_columns)
        frame.insert(0, "prediction", self.decode(self.decide(predicted, threshold)))
        return frame

    def predicted_in(self, columns: pd.DataFrame) -> np.ndarray:
        return columns[self.probability_columns].to_numpy()

    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return matrix

    @property
    def output_types(self) -> dict[str, type]:
        return {"prediction": type(self.classes[0])} | dict.fromkeys(
            self.probability_columns, float
        )

    def score(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[:, -1]

    def main_classes(self, truth: np.ndarray, weight: np.ndarray | None = None) -> list[int]:
        return np.flatnonzero(np.bincount(truth, weight)).tolist()

    def error_columns(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> pd.DataFrame:
        named = self.prediction_columns(predicted, threshold)[["prediction"]]
        return named.assign(probability=rounded(self.likelihood(truth, predicted), 4))

    def effect_lines(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, list[float]]:
        codes = self.main_classes(truth)
        return {cell_text(self.classes[code]): predicted[:, code].tolist() for code in codes}
