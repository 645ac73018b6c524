"""Every learner that a study can list, as one record each. Libraries load on first use."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from lacre.study.errors import StudyError, did_you_mean
from lacre.study.extensions import Catalogue

Params = dict[str, Any]
CLASSES, VALUES = ("binary", "multiclass"), ("regression",)
ANY = (*CLASSES, *VALUES)


@dataclass(frozen=True)
class Learner:
    """A learner. Other packages publish one under the entry point group `lacre.learners`.

    `build(task, params, seed)` returns an unfitted scikit-learn estimator, with `predict_proba`
    if it classifies. It is given a matrix of numbers without blanks: standardised and one-hot
    with `inputs="scaled"`, unscaled with `inputs="trees"`.
    """

    name: str
    tasks: tuple[str, ...]
    build: Callable[[str, Params, int], Any]
    inputs: Literal["scaled", "contrasts", "trees", "native"] = "scaled"
    scale_target: bool = False
    """Whether a numeric target is standardised for it."""
    least_per_class: int = 1
    """The rows of a rarer class are repeated up to this many."""

    def vet(self, task: str, params: Params) -> None:
        """Refuse parameters that the estimator would refuse at its first fit."""
        try:
            estimator = self.build(task, params, 0)
            if self.inputs == "native":
                estimator.try_out()
            for part in (estimator, getattr(estimator, "estimator", None)):
                if hasattr(part, "_parameter_constraints"):
                    part._validate_params()  # type: ignore[union-attr]
        except (TypeError, ValueError) as error:
            raise StudyError(str(error).strip().splitlines()[0]) from None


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


def _lightgbm(task: str, params: Params, seed: int) -> Any:
    from lacre.learners.boosters import LightGBM

    return LightGBM(task, params, seed)


def _catboost(task: str, params: Params, seed: int) -> Any:
    from lacre.learners.boosters import CatBoost

    return CatBoost(task, params, seed)


def _no_estimator(task: str, params: Params, seed: int) -> Any:
    raise StudyError("the baseline takes no parameters.")


def _forest(name: str, kind: str) -> Learner:
    return Learner(
        name, ANY, _sklearn("ensemble", f"{kind}Classifier", f"{kind}Regressor"), "trees"
    )


_LOGISTIC = ("linear_model", "LogisticRegression")
_ELASTIC: Params = {"l1_ratio": 0.5, "solver": "saga", "alpha": 0.01, "max_iter": 2000}
_MLP = _sklearn("neural_network", "MLPClassifier", "MLPRegressor", alpha=0.1, max_iter=300)

LEARNERS = Catalogue[Learner](
    "learner",
    [
        Learner("baseline", ANY, _no_estimator),
        Learner("logistic", CLASSES, _sklearn(*_LOGISTIC, max_iter=2000)),
        Learner("linear", VALUES, _sklearn("linear_model", "", "LinearRegression"), "contrasts"),
        Learner("ridge", ANY, _sklearn(*_LOGISTIC, "Ridge", max_iter=2000)),
        Learner("elastic_net", ANY, _sklearn(*_LOGISTIC, "ElasticNet", **_ELASTIC)),
        Learner(
            "lda",
            CLASSES,
            _sklearn("discriminant_analysis", "LinearDiscriminantAnalysis"),
            "contrasts",
        ),
        Learner("qda", CLASSES, _qda, "contrasts", least_per_class=2),
        Learner("naive_bayes", CLASSES, _sklearn("naive_bayes", "GaussianNB")),
        Learner("knn", ANY, _sklearn("neighbors", "KNeighborsClassifier", "KNeighborsRegressor")),
        Learner("svm", ANY, _svm, scale_target=True, least_per_class=3),
        Learner(
            "decision_tree",
            ANY,
            _sklearn("tree", "DecisionTreeClassifier", "DecisionTreeRegressor"),
            "trees",
        ),
        _forest("random_forest", "RandomForest"),
        _forest("extra_trees", "ExtraTrees"),
        _forest("hist_gradient_boosting", "HistGradientBoosting"),
        Learner("lightgbm", ANY, _lightgbm, "native"),
        Learner("catboost", ANY, _catboost, "native"),
        Learner("mlp", ANY, _MLP, scale_target=True),
    ],
)
