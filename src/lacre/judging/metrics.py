"""Every metric, as one record each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from lacre.judging import formulas as f
from lacre.study.extensions import Catalogue
from lacre.study.language import N_

if TYPE_CHECKING:
    from lacre.judging.scored import Scored

# The range of a metric, which decides the scale on which its interval is symmetric.
Scale = Literal["unit", "signed_unit", "positive", "up_to_one", "real"]
BINARY, CLASSES, REGRESSION = ("binary",), ("binary", "multiclass"), ("regression",)
RANKING_METRICS = ("precision_at_top", "recall_at_top")


@dataclass(frozen=True)
class Metric:
    """A metric. Other packages publish one under the entry point group `lacre.metrics`.

    `function(truth, predicted, weight)` returns a number, or NaN where it is undefined. Classes
    are codes from 0, and the positive class is 1. With `uses="labels"`, `predicted` holds codes;
    otherwise it holds values, the positive class's probability, or a column for each class.
    """

    name: str
    tasks: tuple[str, ...]
    higher_is_better: bool
    function: Callable[[np.ndarray, np.ndarray, np.ndarray], float] | None = None
    uses: Literal["labels", "scores"] = "scores"
    scale: Scale = "real"
    title: str = ""
    undefined: str = N_("the metric is not defined for these rows")

    def values(self, scored: "Scored", weights: np.ndarray) -> np.ndarray:
        """The metric under each row of weights."""
        assert self.function is not None
        predicted = scored.labels if self.uses == "labels" else scored.predicted
        if scored.task == "binary" and self.uses == "scores":
            predicted = predicted[:, 1]
        return np.array(
            [self.function(scored.truth[w > 0], predicted[w > 0], w[w > 0]) for w in weights], float
        )

    def value(self, scored: "Scored") -> float:
        return float(self.values(scored, scored.weights[None])[0])

    def merit(self, values: np.ndarray) -> np.ndarray:
        """Values turned so that more is better."""
        if self.name == "mean_error":
            return -np.abs(values)
        return values if self.higher_is_better else -values

    def merit_of(self, scored: "Scored") -> float:
        """For ranking: an undefined value comes last."""
        merit = float(self.merit(np.array(self.value(scored))))
        return -np.inf if np.isnan(merit) else merit


@dataclass(frozen=True)
class Vectorised(Metric):
    formula: Callable[["Scored", np.ndarray], np.ndarray] = field(kw_only=True)

    def values(self, scored: "Scored", weights: np.ndarray) -> np.ndarray:
        return self.formula(scored, weights)


@dataclass(frozen=True)
class FromConfusion(Metric):
    formula: Callable[[np.ndarray, bool], np.ndarray] = field(kw_only=True)

    def values(self, scored: "Scored", weights: np.ndarray) -> np.ndarray:
        return self.formula(scored.confusion(weights), scored.task == "binary")


def _labels(
    formula: Callable[[np.ndarray, bool], np.ndarray],
    title: str,
    undefined: str,
    tasks: tuple[str, ...] = CLASSES,
    scale: Scale = "unit",
) -> Metric:
    name = formula.__name__
    return FromConfusion(
        name, tasks, True, None, "labels", scale, title, undefined, formula=formula
    )


def _scores(
    name: str,
    formula: Callable[["Scored", np.ndarray], np.ndarray],
    title: str,
    tasks: tuple[str, ...] = REGRESSION,
    scale: Scale = "positive",
    undefined: str = N_("there are no rows"),
    higher: bool = False,
) -> Metric:
    return Vectorised(name, tasks, higher, None, "scores", scale, title, undefined, formula=formula)


def _at_top(
    formula: Callable[["Scored", np.ndarray], np.ndarray], title: str, undefined: str
) -> Metric:
    tasks = (*BINARY, *REGRESSION)
    return _scores(formula.__name__, formula, title, tasks, "unit", undefined, higher=True)


_ONE_CLASS = N_("the rows hold only one class")
_NO_EVENTS = N_("the rows hold no event")
_NO_CONTRAST = N_("the rows or the predictions hold only one class")
_ALL_EQUAL = N_("the target does not vary")
_NEGATIVE = N_("a target is -1 or less")

METRICS = Catalogue[Metric](
    "metric",
    [
        _labels(f.accuracy, N_("accuracy"), N_("there are no rows")),
        _labels(f.balanced_accuracy, N_("balanced accuracy"), _ONE_CLASS),
        _labels(f.precision, N_("precision"), N_("no row was predicted positive")),
        _labels(f.recall, N_("recall"), _NO_EVENTS),
        _labels(f.specificity, N_("specificity"), N_("every row is an event"), BINARY),
        _labels(f.f1, N_("F1"), N_("no row is positive or was predicted positive")),
        _labels(f.mcc, N_("MCC"), _NO_CONTRAST, scale="signed_unit"),
        _scores("roc_auc", f.roc_auc, N_("ROC AUC"), CLASSES, "unit", _ONE_CLASS, higher=True),
        _scores(
            "average_precision",
            f.average_precision,
            N_("average precision"),
            BINARY,
            "unit",
            _NO_EVENTS,
            higher=True,
        ),
        _scores("log_loss", f.log_loss, N_("log loss"), CLASSES),
        _scores("brier", f.brier, N_("Brier score"), BINARY, "unit"),
        _scores("mse", f.of_errors(np.square), N_("MSE")),
        _scores("rmse", f.of_errors(np.square, root=True), N_("RMSE")),
        _scores("mae", f.of_errors(np.abs), N_("MAE")),
        _scores("mean_error", f.of_errors(np.positive), N_("mean error"), scale="real"),
        _scores("r2", f.r2, N_("R²"), scale="up_to_one", undefined=_ALL_EQUAL, higher=True),
        _scores("rmsle", f.rmsle, N_("RMSLE"), undefined=_NEGATIVE),
        _at_top(f.precision_at_top, N_("precision at the top"), N_("no row was selected")),
        _at_top(f.recall_at_top, N_("recall at the top"), _NO_EVENTS),
    ],
)


def metrics_for(task: str, named: tuple[str, ...] = (), *, ranking: bool = False) -> list[Metric]:
    """Lacre's metrics for the task, and any others that the study names."""
    own = [
        metric.name
        for metric in METRICS.built_in.values()
        if task in metric.tasks and (ranking or metric.name not in RANKING_METRICS)
    ]
    return [METRICS[name] for name in dict.fromkeys([*own, *named])]


def default_metric(task: str) -> str:
    return "rmse" if task == "regression" else "log_loss"
