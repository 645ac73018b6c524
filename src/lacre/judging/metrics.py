"""Every metric, as one record each. Parsing a DAG imports this, so it needs NumPy alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lacre.columns.series_names import SCALED_METRIC
from lacre.judging import formulas as f
from lacre.judging import spells
from lacre.study.extensions import Catalogue
from lacre.study.language import N_

if TYPE_CHECKING:
    from lacre.judging.scored import Scored
    from lacre.tasks.task import Centre, Task

# The range of a metric, which decides the scale on which its interval is symmetric.
Scale = Literal["unit", "signed_unit", "positive", "up_to_one", "real"]
BINARY, CLASSES, VALUES = ("binary",), ("binary", "multiclass"), ("regression",)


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
    _: KW_ONLY
    meaning: str = ""
    """What it measures, for a reader who first meets it in the report."""
    best_constant: Centre = f.mean
    """For a target of numbers: the guess that scores best on them, which the baseline makes."""
    row_loss: f.RowLoss | None = None
    """Each row's part of the error, if the metric rests on their mean."""
    outlier_prone: bool = False
    """Whether the losses of a few rows can outweigh those of all the others."""
    power: int = 2
    """For a target of numbers: the power of the errors whose sum a blend makes least."""
    best_at_zero: bool = False
    never_negative: bool = False
    """Whether it needs targets and predictions of 0 or more."""
    favours_commonest: bool = False
    """Whether always naming the commonest class can score well."""
    needs_ranking: bool = False
    for_series: bool = False
    """Whether other studies get it only if they name it."""
    by_class: bool = False
    """Whether, among three or more classes, it is the mean of each class's own score."""
    trials: Callable[[Scored], int | None] = lambda scored: None
    """The denominator, where the metric is a plain proportion."""
    formula: f.Formula | None = None
    """In place of `function`: the metric under many weightings of the rows at once."""
    of_confusion: Callable[[np.ndarray, Task], np.ndarray] | None = None
    """In place of `function`: the metric of each of many confusion matrices."""

    def values(self, scored: Scored, weights: np.ndarray) -> np.ndarray:
        """The metric under each row of weights."""
        if self.formula:
            return self.formula(scored, weights)
        if self.of_confusion:
            return self.of_confusion(scored.confusion(weights), scored.task)
        assert self.function is not None
        labels = self.uses == "labels"
        predicted = scored.labels if labels else scored.task.metric_input(scored.predicted)
        return np.array(
            [self.function(scored.truth[w > 0], predicted[w > 0], w[w > 0]) for w in weights], float
        )

    def value(self, scored: Scored) -> float:
        return float(self.values(scored, scored.weights[None])[0])

    def merit(self, values: np.ndarray) -> np.ndarray:
        """Values turned so that more is better."""
        if self.best_at_zero:
            return -np.abs(values)
        return values if self.higher_is_better else -values

    def merit_of(self, scored: Scored) -> float:
        """The metric turned so that more is better, with an undefined value as the worst."""
        merit = float(self.merit(np.array(self.value(scored))))
        return -np.inf if np.isnan(merit) else merit


def _built_in(name: str, tasks: tuple[str, ...], title: str, meaning: str, **fields: Any) -> Metric:
    usual: dict[str, Any] = {"higher_is_better": True, "scale": "unit", "undefined": _NO_ROWS}
    return Metric(name, tasks, title=title, meaning=meaning, **usual | fields)


def _of_labels(*about: Any, of_confusion: Any, **fields: Any) -> Metric:
    return _built_in(*about, uses="labels", of_confusion=of_confusion, **fields)


def _of_errors(*about: Any, row_loss: f.RowLoss, **fields: Any) -> Metric:
    usual: dict[str, Any] = {"higher_is_better": False, "scale": "positive"}
    fields.setdefault("formula", f.mean_of(row_loss))
    return _built_in(*about, row_loss=row_loss, **usual | fields)


_NO_ROWS = N_("there are no rows")
_ONE_CLASS = N_("the rows hold only one class")
_NO_EVENTS = N_("the rows hold no event")
_FOR_SERIES: dict[str, Any] = {
    "higher_is_better": False,
    "scale": "positive",
    "best_constant": f.median,
    "power": 1,
    "for_series": True,
}

METRICS = Catalogue[Metric](
    "metric",
    [
        _of_labels(
            "accuracy",
            CLASSES,
            N_("accuracy"),
            N_("The share of rows that were put in the right class. Higher is better."),
            of_confusion=f.accuracy,
            favours_commonest=True,
            trials=lambda scored: len(scored.truth),
        ),
        _of_labels(
            "balanced_accuracy",
            CLASSES,
            N_("balanced accuracy"),
            N_(
                "The share of each class that was named correctly, averaged so that a rare class "
                "counts as much as a common one. Higher is better."
            ),
            of_confusion=f.balanced_accuracy,
            undefined=_ONE_CLASS,
        ),
        _of_labels(
            "precision",
            CLASSES,
            N_("precision"),
            N_("Of the rows that the model flagged, the share that was right. Higher is better."),
            of_confusion=f.precision,
            by_class=True,
            undefined=N_("no row was predicted positive"),
            trials=lambda scored: scored.task.events(scored.labels),
        ),
        _of_labels(
            "recall",
            CLASSES,
            N_("recall"),
            N_("Of the real events, the share that the model caught. Higher is better."),
            of_confusion=f.recall,
            by_class=True,
            undefined=_NO_EVENTS,
            trials=lambda scored: scored.task.events(scored.truth),
        ),
        _of_labels(
            "specificity",
            BINARY,
            N_("specificity"),
            N_(
                "Of the rows without the event, the share that was left unflagged. Higher is "
                "better."
            ),
            of_confusion=f.specificity,
            undefined=N_("every row is an event"),
            trials=lambda scored: int((scored.truth == 0).sum()),
        ),
        _of_labels(
            "f1",
            CLASSES,
            N_("F1"),
            N_("One number for precision and recall together. It is high only when both are."),
            of_confusion=f.f1,
            by_class=True,
            undefined=N_("no row is positive or was predicted positive"),
        ),
        _of_labels(
            "mcc",
            CLASSES,
            N_("MCC"),
            N_(
                "How closely the predicted classes follow the real ones: 0 is chance and 1 is "
                "perfect."
            ),
            of_confusion=f.mcc,
            undefined=N_("the rows or the predictions hold only one class"),
            scale="signed_unit",
        ),
        _built_in(
            "roc_auc",
            CLASSES,
            N_("ROC AUC"),
            N_(
                "The chance that a row with the event gets a higher probability than a row "
                "without it. Guessing gives 0.5, and 1 is perfect."
            ),
            formula=f.roc_auc,
            by_class=True,
            undefined=_ONE_CLASS,
        ),
        _built_in(
            "average_precision",
            BINARY,
            N_("average precision"),
            N_(
                "How near the top the events come when the rows are sorted by probability. "
                "Guessing gives the share of events, and 1 is perfect."
            ),
            formula=f.average_precision,
            undefined=_NO_EVENTS,
        ),
        _of_errors(
            "log_loss",
            CLASSES,
            N_("log loss"),
            N_(
                "A penalty for wrong probabilities, which is heaviest when the model is both sure"
                " and wrong. Lower is better, and 0 is perfect."
            ),
            row_loss=f.log_losses,
            outlier_prone=True,
        ),
        _of_errors(
            "brier",
            BINARY,
            N_("Brier score"),
            N_(
                "The average squared gap between the probability and what happened. Lower is "
                "better."
            ),
            row_loss=f.squared_errors,
            scale="unit",
        ),
        _of_errors(
            "rps",
            ("ordinal",),
            N_("ranked probability score"),
            N_(
                "A penalty for wrong probabilities that grows with their distance on the scale "
                "from the real class. Lower is better, and 0 is perfect."
            ),
            row_loss=f.ranked_probability_scores,
            scale="unit",
        ),
        _of_errors(
            "integrated_brier",
            ("survival",),
            N_("integrated Brier score"),
            N_(
                "The squared gap between the probability that a spell is still open and whether it "
                "is, averaged over time. Lower is better, and 0 is perfect."
            ),
            row_loss=spells.brier_losses,
            undefined=N_("the spells were not watched for long enough"),
        ),
        _built_in(
            "concordance",
            ("survival",),
            N_("concordance"),
            N_(
                "The chance that, of two spells, the one that ends first has the higher risk. "
                "Guessing gives 0.5, and 1 is perfect."
            ),
            formula=spells.concordance,
            undefined=N_("no spell was seen to end before another"),
        ),
        _of_errors(
            "mse",
            VALUES,
            N_("MSE"),
            N_("The average of the squared errors. Lower is better."),
            row_loss=f.squared_errors,
            outlier_prone=True,
        ),
        _of_errors(
            "rmse",
            VALUES,
            N_("RMSE"),
            N_(
                "The typical size of an error, in the target's own units, with large errors "
                "counting extra. Lower is better."
            ),
            row_loss=f.squared_errors,
            formula=f.mean_of(f.squared_errors, root=True),
            outlier_prone=True,
        ),
        _of_errors(
            "mae",
            VALUES,
            N_("MAE"),
            N_("The average size of an error, in the target's own units. Lower is better."),
            row_loss=f.absolute_errors,
            best_constant=f.median,
            power=1,
        ),
        _built_in(
            "mean_error",
            VALUES,
            N_("mean error"),
            N_(
                "The prediction minus the actual value, on average. Above 0, the model predicts "
                "too much."
            ),
            higher_is_better=False,
            formula=f.mean_of(f.errors),
            scale="real",
            best_at_zero=True,
        ),
        _of_errors(
            "r2",
            VALUES,
            N_("R²"),
            N_(
                "The share of the target's variation that the model accounts for. Guessing the "
                "average gives 0, and 1 is perfect."
            ),
            row_loss=f.squared_errors,
            formula=f.r2,
            higher_is_better=True,
            scale="up_to_one",
            undefined=N_("the target does not vary"),
            outlier_prone=True,
        ),
        _of_errors(
            "rmsle",
            VALUES,
            N_("RMSLE"),
            N_(
                "The typical error as a ratio: 0.7 means that predictions are off by a factor of "
                "about two. Lower is better."
            ),
            row_loss=f.squared_log_errors,
            formula=f.rmsle,
            undefined=N_("a target is -1 or less"),
            best_constant=f.mean_in_logs,
            never_negative=True,
        ),
        _built_in(
            SCALED_METRIC,
            VALUES,
            N_("MASE"),
            N_(
                "The average error, as a multiple of how much each series used to change from one "
                "season to the next. Small and large series count alike. Lower is better."
            ),
            formula=f.mase,
            undefined=N_("no series had changed before"),
            **_FOR_SERIES,
        ),
        _built_in(
            "wape",
            VALUES,
            N_("WAPE"),
            N_(
                "The sum of the errors' sizes, as a share of the sum of the true values. Large "
                "series count most. Lower is better."
            ),
            formula=f.wape,
            undefined=N_("every true value is zero"),
            **_FOR_SERIES,
        ),
        _built_in(
            "precision_at_top",
            (*BINARY, *VALUES),
            N_("precision at the top"),
            N_("Of the rows selected in each group, the share that was right. Higher is better."),
            formula=f.precision_at_top,
            undefined=N_("no row was selected"),
            trials=lambda scored: (
                round(scored.selection.selected.sum()) if scored.selection else None
            ),
            needs_ranking=True,
        ),
        _built_in(
            "recall_at_top",
            (*BINARY, *VALUES),
            N_("recall at the top"),
            N_("Of the real events, the share that was among the selected rows. Higher is better."),
            formula=f.recall_at_top,
            undefined=_NO_EVENTS,
            trials=lambda scored: int(scored.selection.hit.sum()) if scored.selection else None,
            needs_ranking=True,
        ),
    ],
)
RANKING_METRICS = tuple(name for name, each in METRICS.built_in.items() if each.needs_ranking)


def metrics_for(
    task: Task | type[Task],
    named: tuple[str, ...] = (),
    *,
    ranking: bool = False,
    series: bool = False,
) -> list[Metric]:
    """Lacre's metrics for the task, and any others that the study names."""
    own = [
        metric.name
        for metric in METRICS.built_in.values()
        if task.is_among(metric.tasks) and (ranking or not metric.needs_ranking)
        if series or not metric.for_series
    ]
    return [METRICS[name] for name in dict.fromkeys([*own, *named])]
