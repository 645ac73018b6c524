"""Every learner that a study can list, as one record each. Libraries load on first use."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lacre.columns.errors import StudyError
from lacre.learners.learner import Inputs, Learner, Params, Tuning, refuse_unknown
from lacre.study.extensions import Catalogue
from lacre.study.language import N_
from lacre.tasks import FEWEST_CLASSES

ANY = tuple(FEWEST_CLASSES)
CLASSES = tuple(task for task in ANY if FEWEST_CLASSES[task])
VALUES = tuple(task for task in ANY if task not in CLASSES)


def _from(module: str, function: str, *first: Any) -> Callable[..., Any]:
    """A function in another file of this package, imported when it is first called."""

    def call(*given: Any) -> Any:
        return getattr(importlib.import_module(f"lacre.learners.{module}"), function)(
            *first, *given
        )

    return call


def _sklearn(
    module: str, classifier: str, regressor: str = "", /, **defaults: Any
) -> Callable[..., Any]:
    return _from("scikit_learn", "build", module, (classifier, regressor), defaults)


def no_parameters(task: str, params: Params, seed: int) -> Any:
    raise StudyError("this learner takes no parameters.")


def _chronos_parameters(task: str, params: Params, seed: int) -> None:
    refuse_unknown(params, ("model", "revision"), "Chronos")


def _trees(module: str, kind: str) -> Callable[..., Any]:
    return _sklearn(module, f"{kind}Classifier", f"{kind}Regressor")


def _self_tuning(name: str, module: str, inputs: Inputs, meaning: str = "", **how: Any) -> Learner:
    """A learner that takes no params."""
    tuning = Tuning(_from(module, name), inputs, by_default=True, **how)
    return Learner(name, ANY, no_parameters, tuning=tuning, meaning=meaning)


def _booster_variant(library: str, variant: str, share: float) -> Learner:
    tuning = Tuning(_from(library, f"tuned_{variant}"), "native", share, by_default=True)
    name = f"{library}_{variant}"
    return Learner(name, ANY, no_parameters, tuning=tuning, library=library, variant_of=library)


_LOGISTIC = ("linear_model", "LogisticRegression")
_DISCRIMINANT = ("discriminant_analysis", "LinearDiscriminantAnalysis")
_ELASTIC: Params = {"l1_ratio": 0.5, "solver": "saga", "alpha": 0.01, "max_iter": 2000}
_PENALISED = Tuning(
    _from("scikit_learn", "tuned_linear"),
    share=0.4,
    cells_per_second=6e5,
    most_rows=200_000,
    screens=False,
    random=False,
    reads_ngrams=True,
)
_LINEAR: Params = {"tuning": _PENALISED, "additive": True, "reads_ngrams": True}
_BOOSTING = N_("Gradient boosting: many small decision trees, each correcting the ones before it.")

_BUILT_IN = [
    Learner("baseline", ANY, no_parameters, meaning=N_("The same guess for every row.")),
    Learner("blend", ANY, no_parameters, meaning=N_("A weighted average of other candidates.")),
    Learner(
        "logistic",
        CLASSES,
        _sklearn(*_LOGISTIC, max_iter=2000),
        meaning=N_(
            "Logistic regression: adds up a weight for each feature, and turns the sum into a"
            " probability."
        ),
        **_LINEAR,
    ),
    Learner(
        "linear",
        ANY,
        _sklearn(*_LOGISTIC, "LinearRegression", max_iter=2000),
        "contrasts",
        meaning=N_(
            "Linear regression, or logistic regression for classes: adds up a weight for each"
            " feature."
        ),
        **_LINEAR,
    ),
    Learner(
        "ridge",
        ANY,
        _sklearn(*_LOGISTIC, "Ridge", max_iter=2000),
        meaning=N_("A regression whose weights are pulled towards zero, which steadies them."),
        **_LINEAR,
    ),
    Learner(
        "elastic_net",
        ANY,
        _sklearn(*_LOGISTIC, "ElasticNet", **_ELASTIC),
        additive=True,
        meaning=N_("A regression that shrinks its weights, and sets the weakest to zero."),
    ),
    Learner(
        "lda",
        CLASSES,
        _sklearn(*_DISCRIMINANT),
        "contrasts",
        additive=True,
        meaning=N_(
            "Linear discriminant analysis: draws straight borders between the classes' "
            "average rows."
        ),
    ),
    Learner(
        "qda",
        CLASSES,
        _from("scikit_learn", "build_qda"),
        "contrasts",
        least_per_class=2,
        meaning=N_("Quadratic discriminant analysis: draws curved borders between the classes."),
    ),
    Learner(
        "naive_bayes",
        CLASSES,
        _sklearn("naive_bayes", "GaussianNB"),
        meaning=N_("Weighs each feature's evidence as if the features were unrelated."),
    ),
    Learner(
        "knn",
        ANY,
        _sklearn("neighbors", "KNeighborsClassifier", "KNeighborsRegressor"),
        meaning=N_("Nearest neighbours: answers as the most similar rows did."),
    ),
    Learner(
        "svm",
        ANY,
        _from("scikit_learn", "build_svm"),
        scale_target=True,
        least_per_class=3,
        meaning=N_("Support vector machine: draws a smooth border or curve by the hardest rows."),
    ),
    _self_tuning(
        "kernel",
        "kernel",
        "smooth",
        cells_per_second=4e5,
        most_rows=4_000,
        in_steps=False,
        rows_within=lambda seconds: 2500 * seconds ** (1 / 2.5),
        random=False,
        meaning=N_("A smooth fit in which similar rows get similar predictions."),
    ),
    _self_tuning(
        "gaussian_process",
        "curves",
        "straight",
        share=2.0,
        most_rows=12_000,
        rows_within=lambda seconds: 2000 + 4000 * seconds,
        meaning=N_("A smooth fit that learns how much each feature counts towards similarity."),
    ),
    _self_tuning(
        "additive",
        "curves",
        "straight",
        share=0.4,
        most_rows=100_000,
        random=False,
        meaning=N_("Adds up one smooth curve for each feature."),
    ),
    _self_tuning(
        "text_bayes",
        "text",
        "scaled",
        random=False,
        logs=False,
        reads_ngrams=True,
        meaning=N_("Weighs the words of a text by how often each class uses them."),
    ),
    _booster_variant("lightgbm", "shallow", share=0.8),
    _booster_variant("lightgbm", "deep", share=1.6),
    _booster_variant("catboost", "deep", share=3.0),
    replace(
        _self_tuning("mlp_wide", "network", "smooth", share=3.0, most_rows=250_000),
        variant_of="mlp",
    ),
    Learner(
        "decision_tree",
        ANY,
        _trees("tree", "DecisionTree"),
        "trees",
        meaning=N_("One tree of yes-or-no questions about the features."),
    ),
    Learner(
        "random_forest",
        ANY,
        _trees("ensemble", "RandomForest"),
        "trees",
        meaning=N_("The average of many decision trees, each grown on a random draw of the rows."),
    ),
    Learner(
        "extra_trees",
        ANY,
        _trees("ensemble", "ExtraTrees"),
        "trees",
        tuning=Tuning(
            _from("scikit_learn", "tuned_extra_trees"),
            "trees",
            in_steps=False,
            share=0.8,
            cells_per_second=4e5,
            most_rows=60_000,
        ),
        meaning=N_("The average of many decision trees whose questions are partly random."),
    ),
    Learner(
        "hist_gradient_boosting",
        ANY,
        _trees("ensemble", "HistGradientBoosting"),
        "trees",
        fit=_from("scikit_learn", "fit_histogram_booster"),
        meaning=_BOOSTING,
    ),
    Learner(
        "lightgbm",
        ANY,
        _from("lightgbm", "build"),
        "native",
        fit=_from("lightgbm", "fit"),
        tuning=Tuning(
            _from("lightgbm", "tuned"),
            "native",
            share=1.6,
            cells_per_second=2e6,
            logs=False,
        ),
        library="lightgbm",
        meaning=_BOOSTING,
    ),
    Learner(
        "lightgbm_extra",
        ANY,
        _from("lightgbm", "build_extra"),
        "native",
        fit=_from("lightgbm", "fit"),
        tuning=Tuning(
            _from("lightgbm", "tuned_extra"),
            "native",
            share=1.2,
            cells_per_second=1.5e6,
            by_default=True,
        ),
        library="lightgbm",
        variant_of="lightgbm",
    ),
    Learner(
        "catboost",
        ANY,
        _from("catboost", "build"),
        "native",
        fit=_from("catboost", "fit"),
        tuning=Tuning(
            _from("catboost", "tuned"),
            "native",
            share=3.0,
            cells_per_second=8e5,
            most_rows=500_000,
        ),
        library="catboost",
        meaning=_BOOSTING,
    ),
    Learner(
        "xgboost",
        ANY,
        _from("xgboost", "build"),
        "native",
        fit=_from("xgboost", "fit"),
        library="xgboost",
        meaning=_BOOSTING,
    ),
    Learner(
        "mlp",
        ANY,
        _sklearn("neural_network", "MLPClassifier", "MLPRegressor", alpha=0.1, max_iter=300),
        scale_target=True,
        tuning=Tuning(_from("network", "mlp"), share=2.0, cells_per_second=6e5, most_rows=250_000),
        meaning=N_("A neural network (multilayer perceptron): layers of weighted sums."),
    ),
    Learner(
        "pooled",
        VALUES,
        _from("lightgbm", "build_pooled"),
        "native",
        fit=_from("lightgbm", "fit_pooled"),
        library="lightgbm",
        meaning=N_("Gradient boosting that learns from all series at once, each on its own scale."),
    ),
    Learner(
        "ets",
        VALUES,
        no_parameters,
        ready_made=True,
        meaning=N_(
            "Exponential smoothing: follows each series' level, trend and season, with most "
            "weight on its latest values."
        ),
    ),
    Learner(
        "theta",
        VALUES,
        no_parameters,
        ready_made=True,
        meaning=N_("The Theta method: each series' recent level and season, with half its trend."),
    ),
    Learner(
        "chronos",
        VALUES,
        _chronos_parameters,
        ready_made=True,
        meaning=N_("Chronos-2, a neural network that has learned from millions of other series."),
    ),
]

LEARNERS = Catalogue[Learner]("learner", _BUILT_IN)
