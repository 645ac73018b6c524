"""The one record that describes a learner."""

import importlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from lacre.columns.errors import StudyError, did_you_mean

if TYPE_CHECKING:
    from lacre.learners.request import FitRequest, Setting

Params = dict[str, Any]
Inputs = Literal["scaled", "contrasts", "trees", "native", "smooth", "squashed", "straight"]


@dataclass(frozen=True)
class Tuning:
    """How a learner finds its own settings, by watching a held-out fold and a deadline."""

    fit: "Callable[[FitRequest], tuple[Any, Setting]]"
    """Returns the fitted estimator, and the setting that would give it again."""
    inputs: Inputs = "smooth"
    share: float = 1.0
    """Its weight in the time for training, where a plain fit has 1."""
    cells_per_second: float = 5e5
    """How much of a table it can make use of. Of a larger one, it gets a sample of the rows."""
    most_rows: int = 10**9
    """The most that it is ever given."""
    rows_within: Callable[[float], float] | None = None
    """The rows that it can learn from in so many seconds, if time grows faster than the rows."""
    screens: bool = True
    """Whether, of a very wide table, it gets only the most promising columns."""
    logs: bool = True
    """Whether it learns the logarithm of a skewed, positive target."""
    random: bool = True
    """Whether fits with different seeds differ, and so are worth averaging."""
    in_steps: bool = True
    """Whether it learns ordered classes step by step. One that averages a row's neighbours gains
    nothing by that, and would see fewer of them in its time."""
    by_default: bool = False
    """Whether a listed model with no params is tuned without `tune: true`."""
    reads_ngrams: bool = False
    """Whether it takes free text as a sparse matrix. The others get a linear model's opinion."""


@dataclass(frozen=True)
class Learner:
    """A learner. Other packages publish one under the entry point group `lacre.learners`.

    `build(task, params, seed)` returns an unfitted scikit-learn estimator, with `predict_proba`
    if it classifies. It is given a matrix of numbers without blanks: standardised and one-hot
    with `inputs="scaled"`, unscaled with `inputs="trees"`. With `inputs="native"`, blanks stay
    and the first columns are category codes.
    """

    name: str
    tasks: tuple[str, ...]
    build: Callable[[str, Params, int], Any]
    inputs: Inputs = "scaled"
    scale_target: bool = False
    """Whether a numeric target is standardised for it."""
    least_per_class: int = 1
    """The rows of a rarer class are repeated up to this many."""
    fit: "Callable[[Any, FitRequest], Any] | None" = None
    """Fits what `build` made, stopping by the request's deadline, and returns what predicts.

    Without it the estimator's own `fit` is called, in a process that is ended if time runs out.
    """
    tuning: Tuning | None = None
    library: str = "sklearn"
    """The module that it needs. It is imported before the budget's clock starts."""
    additive: bool = False
    """Whether it adds up one straight line for each column, and so can use nothing else."""
    variant_of: str | None = None
    """The learner that the leaderboard names, if this one is that one with other defaults."""
    reads_ngrams: bool = False
    """As in `Tuning`. Without params, it is then fitted with a penalty that suits the text."""
    ready_made: bool = False
    """Whether it forecasts each series from its own history, which is done as the table is built."""
    meaning: str = ""
    """How it predicts, for a reader who first meets its name in the report."""

    def load(self) -> None:
        importlib.import_module(self.library)


def refuse_unknown(params: Params, known: Collection[str], library: str) -> None:
    for key in sorted(set(params) - set(known)):
        raise StudyError(f"'{key}' is not a parameter of {library}. {did_you_mean(key, known)}")
