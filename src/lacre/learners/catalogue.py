"""Every learner that a study can list, as one record each. Libraries load on first use."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lacre.learners.learner import Inputs, Learner, Params, Tuning
from lacre.study.errors import StudyError, did_you_mean
from lacre.study.extensions import Catalogue

CLASSES, VALUES = ("binary", "multiclass"), ("regression",)
ANY = (*CLASSES, *VALUES)


def _from(module: str, function: str) -> Callable[..., Any]:
    """A function in another file of this package, imported when it is first called."""
    return lambda *given: getattr(importlib.import_module(f"lacre.learners.{module}"), function)(
        *given
    )


def _sklearn(
    module: str, classifier: str, regressor: str = "", /, **defaults: Any
) -> Callable[..., Any]:
    def build(task: str, params: Params, seed: int) -> Any:
        name = regressor if task == "regression" else classifier
        estimator = getattr(importlib.import_module(f"sklearn.{module}"), name)
        known = inspect.signature(estimator).parameters
        for key in params:
            if key not in known:
                raise StudyError(
                    f"'{key}' is not a parameter of {name}. {did_you_mean(key, known)}"
                )
        offered = {"random_state": seed, **defaults}
        return estimator(**{key: offered[key] for key in offered if key in known} | params)

    return build


def _svm(task: str, params: Params, seed: int) -> Any:
    from sklearn.calibration import CalibratedClassifierCV

    machine = _sklearn("svm", "SVC", "SVR")(task, params, seed)
    # A margin is no probability; Platt scaling makes it one.
    return (
        machine if task == "regression" else CalibratedClassifierCV(machine, cv=3, ensemble=False)
    )


def _qda(task: str, params: Params, seed: int) -> Any:
    # Without a trace of shrinkage, one category that a class never takes makes it singular.
    steady: Params = (
        {} if {"solver", "reg_param"} & set(params) else {"solver": "eigen", "shrinkage": 0.001}
    )
    build = _sklearn("discriminant_analysis", "QuadraticDiscriminantAnalysis", tol=1e-12, **steady)
    return build(task, params, seed)


def no_parameters(task: str, params: Params, seed: int) -> Any:
    raise StudyError("this learner takes no parameters.")


def _trees(module: str, kind: str) -> Callable[..., Any]:
    return _sklearn(module, f"{kind}Classifier", f"{kind}Regressor")


def _self_tuning(name: str, module: str, inputs: Inputs, **how: Any) -> Learner:
    """A learner that takes no params."""
    tuning = Tuning(_from(module, name), inputs, by_default=True, **how)
    return Learner(name, ANY, no_parameters, tuning=tuning)


def _booster_variant(name: str, library: str, share: float) -> Learner:
    learner = _self_tuning(name, "tuned_boosters", "native", share=share)
    return replace(learner, library=library, variant_of=library)


_LOGISTIC = ("linear_model", "LogisticRegression")
_DISCRIMINANT = ("discriminant_analysis", "LinearDiscriminantAnalysis")
_ELASTIC: Params = {"l1_ratio": 0.5, "solver": "saga", "alpha": 0.01, "max_iter": 2000}
_PENALISED = Tuning(
    _from("linear", "linear"),
    share=0.4,
    cells_per_second=6e5,
    most_rows=200_000,
    screens=False,
    random=False,
)

_BUILT_IN = [
    Learner("baseline", ANY, no_parameters),
    Learner("blend", ANY, no_parameters),
    Learner(
        "logistic", CLASSES, _sklearn(*_LOGISTIC, max_iter=2000), tuning=_PENALISED, additive=True
    ),
    Learner(
        "linear",
        ANY,
        _sklearn(*_LOGISTIC, "LinearRegression", max_iter=2000),
        "contrasts",
        tuning=_PENALISED,
        additive=True,
    ),
    Learner(
        "ridge", ANY, _sklearn(*_LOGISTIC, "Ridge", max_iter=2000), tuning=_PENALISED, additive=True
    ),
    Learner("elastic_net", ANY, _sklearn(*_LOGISTIC, "ElasticNet", **_ELASTIC), additive=True),
    Learner("lda", CLASSES, _sklearn(*_DISCRIMINANT), "contrasts", additive=True),
    Learner("qda", CLASSES, _qda, "contrasts", least_per_class=2),
    Learner("naive_bayes", CLASSES, _sklearn("naive_bayes", "GaussianNB")),
    Learner("knn", ANY, _sklearn("neighbors", "KNeighborsClassifier", "KNeighborsRegressor")),
    Learner("svm", ANY, _svm, scale_target=True, least_per_class=3),
    _self_tuning(
        "kernel",
        "kernel",
        "smooth",
        cells_per_second=4e5,
        most_rows=4_000,
        rows_within=lambda seconds: 2500 * seconds ** (1 / 2.5),
        random=False,
    ),
    _self_tuning(
        "gaussian_process",
        "curves",
        "straight",
        share=2.0,
        most_rows=12_000,
        rows_within=lambda seconds: 2000 + 4000 * seconds,
    ),
    _self_tuning("additive", "curves", "straight", share=0.4, most_rows=100_000, random=False),
    _booster_variant("lightgbm_shallow", "lightgbm", share=0.8),
    _booster_variant("lightgbm_deep", "lightgbm", share=1.6),
    _booster_variant("catboost_deep", "catboost", share=3.0),
    replace(
        _self_tuning("mlp_wide", "network", "smooth", share=3.0, most_rows=250_000),
        variant_of="mlp",
    ),
    Learner("decision_tree", ANY, _trees("tree", "DecisionTree"), "trees"),
    Learner("random_forest", ANY, _trees("ensemble", "RandomForest"), "trees"),
    Learner(
        "extra_trees",
        ANY,
        _trees("ensemble", "ExtraTrees"),
        "trees",
        tuning=Tuning(
            _from("forest", "extra_trees"),
            "trees",
            share=0.8,
            cells_per_second=4e5,
            most_rows=60_000,
        ),
    ),
    Learner(
        "hist_gradient_boosting",
        ANY,
        _trees("ensemble", "HistGradientBoosting"),
        "trees",
        fit=_from("plain_boosters", "fit_histogram_booster"),
    ),
    Learner(
        "lightgbm",
        ANY,
        _from("plain_boosters", "build_lightgbm"),
        "native",
        fit=_from("plain_boosters", "fit_lightgbm"),
        tuning=Tuning(
            _from("tuned_boosters", "lightgbm"),
            "native",
            share=1.6,
            cells_per_second=2e6,
            logs=False,
        ),
        library="lightgbm",
    ),
    Learner(
        "lightgbm_extra",
        ANY,
        _from("plain_boosters", "build_lightgbm_extra"),
        "native",
        fit=_from("plain_boosters", "fit_lightgbm"),
        tuning=Tuning(
            _from("tuned_boosters", "lightgbm_extra"),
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
        _from("plain_boosters", "build_catboost"),
        "native",
        fit=_from("plain_boosters", "fit_catboost"),
        tuning=Tuning(
            _from("tuned_boosters", "catboost"),
            "native",
            share=3.0,
            cells_per_second=8e5,
            most_rows=500_000,
        ),
        library="catboost",
    ),
    Learner(
        "xgboost",
        ANY,
        _from("plain_boosters", "build_xgboost"),
        "native",
        fit=_from("plain_boosters", "fit_xgboost"),
        library="xgboost",
    ),
    Learner(
        "mlp",
        ANY,
        _sklearn("neural_network", "MLPClassifier", "MLPRegressor", alpha=0.1, max_iter=300),
        scale_target=True,
        tuning=Tuning(_from("network", "mlp"), share=2.0, cells_per_second=6e5, most_rows=250_000),
    ),
]

LEARNERS = Catalogue[Learner]("learner", _BUILT_IN, replaceable=["xgboost"])
