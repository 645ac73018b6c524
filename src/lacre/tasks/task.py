"""What every task does for the rest of Lacre."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import Label, Target, classes_in, label_key
from lacre.columns.text import cell_text
from lacre.columns.types import Kind
from lacre.study.language import _

if TYPE_CHECKING:
    from lacre.study.schema import Study

Centre = Callable[[np.ndarray, np.ndarray | None], float]
"""From values and their weights to the one number that a metric scores best."""
Method = Literal["least_squares", "logit", "ordered_logit", "cox"]
Scores = Mapping[str, float | None]


class RankingWords(NamedTuple):
    """How the report speaks of the rows that a ranking should select. None is translated yet."""

    wanted: str
    hit: str
    summary: str


@dataclass(frozen=True)
class Task(ABC):
    """A kind of question, asked of one target.

    `truth` is what `encode` returns, with one number for each row. `predicted` is what a model
    returns: a value for each row, or a probability for each row and class.
    """

    target: Target

    name: ClassVar[str]
    title: ClassVar[str]
    learned_as: ClassVar[str]
    """The task that a learner must take in order to serve this one."""
    keys: ClassVar[tuple[str, ...]] = ()
    """Of the study's keys that only some tasks take, those that this one does."""
    label_kind: ClassVar[Kind]
    default_metric: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]
    """The metrics of a table that has no room for all, the most telling first."""
    skill_metric: ClassVar[str]
    """The metric that has no unit and is 1 at best, so that one bar serves every study."""
    suggested_metric: ClassVar[str]
    """The one that `lacre init` offers in place of the default."""
    ranking_words: ClassVar[RankingWords]
    regression: ClassVar[Method] = "least_squares"
    """What `effects` fits, for a task that takes that key."""
    censored: ClassVar[bool] = False
    """Whether some rows say only that their target is at least so large."""

    @classmethod
    def of(cls, name: str, classes: Sequence[Label] = (), merged: Sequence[Label] = ()) -> Self:
        return cls(Target(name, cls.name, list(classes), list(merged)))

    @classmethod
    @abstractmethod
    def for_labels(cls, study: "Study", labels: pd.Series, earlier: Target | None) -> Self:
        """The task for these labels, unless they do not fit it. `earlier` is the last run's."""

    @classmethod
    def is_among(cls, names: Collection[str]) -> bool:
        """Whether a metric that lists these tasks applies: to this one, or to one that it extends."""
        return any(getattr(each, "name", None) in names for each in cls.__mro__)

    @property
    def classes(self) -> list[Label]:
        return self.target.classes

    @property
    def positive(self) -> Label | None:
        """The class that counts as the event, if one does."""
        return None

    @property
    def copies(self) -> int:
        """About how many rows a learner gets for each row of the table."""
        return 1

    def all_at_once(self) -> "Task":
        """The same question without steps, if it can be put so."""
        return self

    def asks_the_same(self, other: "Task") -> bool:
        """Whether a model of the other task answers this one's question."""
        same_column = label_key(other.target.name) == label_key(self.target.name)
        return same_column and other.name == self.name

    def is_opposite_of(self, other: "Task") -> bool:
        """Whether the questions differ only in that each takes the other's event for the rest."""
        return False

    # Encoding

    @abstractmethod
    def encode(self, labels: pd.Series) -> np.ndarray:
        """The target's cells as numbers."""

    def truth(self, rows: pd.DataFrame) -> np.ndarray:
        return self.encode(rows[self.target.name])

    def spells(self, rows: pd.DataFrame) -> np.ndarray | None:
        """If the task is `censored`: each row's exact duration, and 1 where it has ended."""
        return None

    def truth_of(self, spells: np.ndarray) -> np.ndarray:
        """The truth of such spells."""
        return self.encode(pd.Series(spells[:, 0]))

    @abstractmethod
    def is_known(self, truth: np.ndarray) -> np.ndarray:
        """True for the rows whose target can be scored."""

    @abstractmethod
    def stored_labels(self, labels: pd.Series, truth: np.ndarray) -> pd.Series:
        """The target's column as the samples store it."""

    @abstractmethod
    def outcomes(self, truth: np.ndarray) -> np.ndarray:
        """What a perfect model would predict, as a matrix with a row for each row."""

    def learned_from(self, rows: pd.DataFrame) -> Self:
        """The task as a model knows it that has seen only these rows."""
        return self

    def widened(self, labels: pd.Series) -> Self:
        """The task that can also score these labels, which the model may never have seen."""
        return self

    def require_contrast(self, truth: np.ndarray, labels: pd.Series) -> None:
        """Stop if the train sample, whose truth this is, has nothing to learn from."""
        if len(truth) < 5:
            raise StudyError(f"the train sample has only {len(truth)} rows; Lacre needs 5 there.")

    # Strata

    def strata_edges(self, labels: pd.Series) -> list[float]:
        """What the ledger keeps, so that a row stays in its stratum as the table changes."""
        return []

    @abstractmethod
    def strata(self, labels: pd.Series, edges: list[float]) -> np.ndarray:
        """A code for each row. Every sample gets its share of the rows of each code."""

    @abstractmethod
    def groups(self, truth: np.ndarray) -> np.ndarray:
        """A code from 0 for each row. A subsample should hold enough rows of each code."""

    def events(self, truth: np.ndarray) -> int | None:
        return None

    def effective_rows(self, truth: np.ndarray) -> int:
        """The count on which the precision of a score depends."""
        return len(truth)

    # Baselines and loss

    @abstractmethod
    def baseline(self, truth: np.ndarray, weight: np.ndarray | None, centre: Centre) -> np.ndarray:
        """The best prediction that ignores the features."""

    @abstractmethod
    def persistence(
        self, guess: np.ndarray, before: np.ndarray, after: np.ndarray, weight: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """How to predict a truth from the last one, given pairs of them and the baseline's guess."""

    @abstractmethod
    def loss(self, truth: np.ndarray, predicted: np.ndarray, floor: float = 1e-15) -> np.ndarray:
        """Each row's loss. No outcome counts as less likely than `floor`."""

    @abstractmethod
    def misses(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        """How wrong each row's prediction is, and 0 where it is right."""

    # Predictions

    @abstractmethod
    def decide(self, predicted: np.ndarray, threshold: float | None) -> np.ndarray:
        """One answer for each row, encoded as the truth is."""

    @abstractmethod
    def prediction_columns(self, predicted: np.ndarray, threshold: float | None) -> pd.DataFrame:
        """Predictions as users get them."""

    @abstractmethod
    def predicted_in(self, columns: pd.DataFrame) -> np.ndarray:
        """The way back from `prediction_columns`."""

    @abstractmethod
    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        """Predictions from a matrix that has a column for each class, or one for the values."""

    @property
    @abstractmethod
    def output_types(self) -> dict[str, type]:
        """The columns that a registered model returns for any study of this task."""

    def bounds_in(self, columns: pd.DataFrame) -> tuple[np.ndarray, np.ndarray] | None:
        """The ends of the prediction intervals, if the task has any."""
        return None

    def adopt(self, predicted: np.ndarray, source: "Task") -> np.ndarray:
        """The predictions of a model that knows the target as `source`, in this task's terms."""
        return predicted

    @abstractmethod
    def score(self, predicted: np.ndarray) -> np.ndarray:
        """One number for each row, which is highest for the rows that come first."""

    def sort_keys(self, predicted: np.ndarray) -> list[np.ndarray]:
        """The order of a file of predictions, for `numpy.lexsort`."""
        return [-self.score(predicted)]

    def ranked_by(self) -> str:
        """The sentence that says what the top of a list is."""
        return _(
            "The list puts first the rows with the highest predicted “{target}”.",
            target=self.target.name,
        )

    def hits(self, truth: np.ndarray, group: np.ndarray, places: np.ndarray) -> np.ndarray:
        """True for the rows that a ranking should select."""
        ranks = pd.Series(truth).groupby(group).rank(method="min", ascending=False)
        return ranks.to_numpy() <= places

    # Metrics

    def metric_input(self, predicted: np.ndarray) -> np.ndarray:
        """The predictions as the function of a user's `Metric` takes them."""
        return predicted

    def main_classes(self, truth: np.ndarray, weight: np.ndarray | None = None) -> list[int]:
        """The codes of the classes that curves and areas set against the rest."""
        return []

    def over_classes(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """One score from a column of scores for each class, of which so many are `present`."""
        total = np.nansum(values, axis=1)
        return np.divide(total, present, out=np.full(len(total), np.nan), where=present > 0)

    @property
    def classes_scored_apart(self) -> list[Label]:
        """Those that a scorecard gives scores of their own."""
        return []

    def confusion_cells(self, matrix: list[list[Any]]) -> dict[str, Any]:
        """A confusion matrix as a result holds it."""
        return {"labels": self.classes, "matrix": matrix}

    # Explanations and wording

    def class_title(self, label: Label) -> str:
        """A class in the user's own words."""
        return cell_text(label)

    def explained(self, predicted: np.ndarray) -> np.ndarray:
        """The predictions as the matrix that reasons are given for."""
        return predicted.reshape(len(predicted), -1)

    def explained_class(self, predicted: np.ndarray) -> np.ndarray:
        """For each row of a matrix of predictions, the column that its reasons are about."""
        return predicted.argmax(axis=1)

    @abstractmethod
    def error_columns(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> pd.DataFrame:
        """What the table of the worst errors shows beside each row's target."""

    @abstractmethod
    def effect_lines(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, list[float]]:
        """The lines of an effect curve, from its predictions and the truth that was learned."""

    @abstractmethod
    def effect_label(self) -> str:
        """The title of the axis along which those lines rise."""

    @abstractmethod
    def plain_score(self, rows: int, cells: dict[str, Any], ours: Scores, theirs: Scores) -> str:
        """A score beside the baseline's, as one would tell an editor. `cells` is its confusion."""

    def describe_target(self, events: int, rows: int) -> Iterator[str]:
        """What the report's opening says of the target's values."""
        yield from ()

    def starter_lines(self, quoted: Callable[[object], str]) -> Iterator[str]:
        """What `lacre init` writes below the task."""
        yield from ()


def task_named(name: str) -> type[Task]:
    module = import_module(f"{__package__}.{name}")
    return getattr(module, f"{name.title().replace('_', '')}Task")


def task_of(target: Target) -> Task:
    return task_named(target.task)(target)


def require_two_values(name: str, labels: pd.Series, distinct: int) -> None:
    if distinct < 2:
        only = listing(classes_in(labels))
        raise StudyError(
            f"target '{name}' has only one value, {only}; there is nothing to predict."
        )


def rounded(values: np.ndarray, digits: int) -> list[float]:
    """To so many significant digits, but never into the whole part."""
    return [float(f"{v:.0f}" if abs(v) >= 10**digits else f"{v:.{digits}g}") for v in values]
