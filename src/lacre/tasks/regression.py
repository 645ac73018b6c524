"""Predicting a number."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.numbers import as_numbers
from lacre.columns.target import Target
from lacre.columns.text import is_number
from lacre.study.language import N_, _
from lacre.tasks.task import Centre, RankingWords, Scores, Task, rounded

if TYPE_CHECKING:
    from lacre.study.schema import Study

_LARGEST_VALUE = 1e60  # scores and their intervals take up to the fourth power of an error


class RegressionTask(Task):
    name = learned_as = "regression"
    title = N_("regression")
    keys = ("target_transform", "interval", "ranking", "effects")
    label_kind = "number"
    default_metric, skill_metric, suggested_metric = "rmse", "r2", "mae"
    headline = ("rmse", "mae", "r2")
    ranking_words = RankingWords(
        N_("Truly at the top"),
        N_("A hit is a selected row whose actual value is also among the top of its group."),
        N_(
            "Of the rows that the ranking selected, {precision} truly were among the top, where "
            "drawing lots would give {chance}. They include {recall} of the true top."
        ),
    )

    @classmethod
    def for_labels(cls, study: "Study", labels: pd.Series, earlier: Target | None) -> Self:
        if not is_number(labels):
            asked = f"metric '{study.metric}'" if study.metric and not study.task else cls.name
            found = listing(labels.unique(), 3)
            raise StudyError(f"{asked} needs a numeric target, but '{study.target}' holds {found}.")
        if abs(largest := labels.iloc[labels.abs().argmax()]) > _LARGEST_VALUE:
            raise StudyError(
                f"target '{study.target}' holds {largest:g}, which is too large to compute errors "
                "with. If it is a code, list it under data.missing; if it is real, derive the "
                "target in larger units or as a logarithm."
            )
        return cls.of(study.target)

    def encode(self, labels: pd.Series) -> np.ndarray:
        return as_numbers(labels).to_numpy()

    def is_known(self, truth: np.ndarray) -> np.ndarray:
        return ~np.isnan(truth)

    def stored_labels(self, labels: pd.Series, truth: np.ndarray) -> pd.Series:
        return as_numbers(labels)

    def outcomes(self, truth: np.ndarray) -> np.ndarray:
        return truth.astype(float)[:, None]

    def strata_edges(self, labels: pd.Series) -> list[float]:
        steps = np.linspace(0, 1, int(np.clip(len(labels) // 20, 1, 10)) + 1)[1:-1]
        return np.unique(np.quantile(labels, steps)).tolist()

    def strata(self, labels: pd.Series, edges: list[float]) -> np.ndarray:
        return np.searchsorted(edges, self.encode(labels)).astype(np.uint64)

    def groups(self, truth: np.ndarray) -> np.ndarray:
        return np.zeros(len(truth), dtype=int)

    def baseline(self, truth: np.ndarray, weight: np.ndarray | None, centre: Centre) -> np.ndarray:
        return np.array(centre(truth, weight))

    def persistence(
        self, guess: np.ndarray, before: np.ndarray, after: np.ndarray, weight: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        return lambda last: last

    def loss(self, truth: np.ndarray, predicted: np.ndarray, floor: float = 1e-15) -> np.ndarray:
        return (predicted - truth) ** 2

    def misses(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        return np.abs(predicted - truth)

    def decide(self, predicted: np.ndarray, threshold: float | None) -> np.ndarray:
        return predicted

    def prediction_columns(self, predicted: np.ndarray, threshold: float | None) -> pd.DataFrame:
        return pd.DataFrame({"prediction": predicted})

    def predicted_in(self, columns: pd.DataFrame) -> np.ndarray:
        return columns["prediction"].to_numpy()

    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return matrix[:, 0]

    @property
    def output_types(self) -> dict[str, type]:
        return dict.fromkeys(["prediction", "prediction_low", "prediction_high"], float)

    def bounds_in(self, columns: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return columns["prediction_low"].to_numpy(), columns["prediction_high"].to_numpy()

    def score(self, predicted: np.ndarray) -> np.ndarray:
        return predicted

    def error_columns(
        self, truth: np.ndarray, predicted: np.ndarray, threshold: float | None
    ) -> pd.DataFrame:
        return pd.DataFrame({"prediction": rounded(predicted, 6)})

    def effect_lines(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, list[float]]:
        return {self.target.name: predicted.tolist()}

    def effect_label(self) -> str:
        return _("Predicted {label}", label=self.target.name)

    def plain_score(self, rows: int, cells: dict[str, Any], ours: Scores, theirs: Scores) -> str:
        return _(
            "Over {rows} rows the model missed by {ours} on average; the baseline, by {theirs}.",
            rows=rows,
            ours=ours["mae"],
            theirs=theirs["mae"],
        )
