"""scikit-learn's estimators, as a study lists them and as the portfolio tunes them.

Each of its modules is imported when it is first needed, because all of them take a second.
"""

import importlib
import inspect
from typing import Any

import numpy as np

from lacre.learners.boosting import FOR_GROWING, Grown
from lacre.learners.learner import Params, refuse_unknown
from lacre.learners.request import FitRequest, Setting
from lacre.learners.text import text_linear
from lacre.model.forest import Forest
from lacre.model.linear import Linear
from lacre.tasks import FEWEST_CLASSES

LINEAR = {"LogisticRegression", "LinearDiscriminantAnalysis"}
LINEAR |= {"LinearRegression", "Ridge", "ElasticNet"}
TREES = {
    kind + task
    for kind in ("DecisionTree", "RandomForest", "ExtraTrees")
    for task in ("Classifier", "Regressor")
}
_PENALTIES = (100.0, 20.0, 4.0, 0.8, 0.15, 0.03)


def build(
    module: str, names: tuple[str, str], defaults: Params, task: str, params: Params, seed: int
) -> Any:
    """`names` are those of the classifier and of the regressor."""
    name = names[0] if FEWEST_CLASSES[task] else names[1]
    estimator = getattr(importlib.import_module(f"sklearn.{module}"), name)
    known = inspect.signature(estimator).parameters
    offered = {"random_state": seed, **defaults}
    if name == "LogisticRegression":
        offered.pop("alpha", None)  # that of the regressor, which is on another scale
        params = logistic_params(params)
    refuse_unknown(params, known, name)
    return estimator(**{key: offered[key] for key in offered if key in known} | params)


def logistic_params(params: Params) -> Params:
    """From version 1.10 on, scikit-learn wants `alpha`, which is one over `C`."""
    from sklearn.linear_model import LogisticRegression

    inverse = params.get("C")
    renamed = "alpha" in inspect.signature(LogisticRegression).parameters and "alpha" not in params
    if not (renamed and isinstance(inverse, int | float) and inverse > 0):
        return params
    return {key: params[key] for key in params if key != "C"} | {"alpha": 1 / inverse}


def build_svm(task: str, params: Params, seed: int) -> Any:
    from sklearn.base import is_classifier
    from sklearn.calibration import CalibratedClassifierCV

    svm = build("svm", ("SVC", "SVR"), {}, task, params, seed)
    # A margin is no probability; Platt scaling makes it one.
    return CalibratedClassifierCV(svm, cv=3, ensemble=False) if is_classifier(svm) else svm


def build_qda(task: str, params: Params, seed: int) -> Any:
    defaults: Params = {"tol": 1e-12}
    if not {"solver", "reg_param"} & set(params):
        # Without a trace of shrinkage, one category that a class never takes makes it singular.
        defaults |= {"solver": "eigen", "shrinkage": 0.001}
    names = ("QuadraticDiscriminantAnalysis", "")
    return build("discriminant_analysis", names, defaults, task, params, seed)


def as_data(model: Any) -> Linear | Forest | None:
    if type(model).__name__ in LINEAR:
        return Linear(np.array(model.coef_), np.array(model.intercept_))
    if type(model).__name__ not in TREES:
        return None
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    nodes = [
        {
            "left_child": tree.children_left,
            "right_child": tree.children_right,
            "feature": tree.feature,
            "threshold": tree.threshold,
            "missing_go_to_left": tree.missing_go_to_left,
        }
        for tree in trees
    ]
    return Forest.of(nodes, [tree.value for tree in trees])


def fit_histogram_booster(model: Any, request: FitRequest) -> Grown:
    """scikit-learn's booster cannot be interrupted, so under a deadline it grows in batches."""
    train, deadline, wanted = request.train, request.deadline.share(FOR_GROWING), model.max_iter
    model.set_params(warm_start=True, max_iter=min(wanted, 4) if deadline.limited else wanted)
    grown = 0
    while True:
        start = deadline.now()
        model.fit(train.matrix, train.truth, sample_weight=train.weight)
        if model.n_iter_ < model.max_iter or model.n_iter_ == wanted:
            return Grown(model)
        each, grown = max(deadline.now() - start, 1e-6) / (model.n_iter_ - grown), model.n_iter_
        more = int(min(wanted - grown, 3 * grown, deadline.left / each))
        if more < 1:
            return Grown(model, progress=grown / wanted)
        model.max_iter += more


def tuned_linear(request: FitRequest) -> tuple[Any, Setting]:
    """A penalised linear model, with the penalty that does best on the watched rows."""
    if request.ngrams or request.embedded:
        return text_linear(request)
    from sklearn.linear_model import LogisticRegression, Ridge

    model = LogisticRegression(warm_start=True, max_iter=100) if request.classes else Ridge()
    best: tuple[float, Any, float] = (np.inf, None, 0.0)
    for penalty in _PENALTIES if request.watch else [request.setting.get("penalty", 4.0)]:
        start = request.deadline.now()
        params = logistic_params({"C": 1 / penalty}) if request.classes else {"alpha": 5 * penalty}
        model.set_params(**params)
        model.fit(request.train.matrix, request.train.truth, request.train.weight)
        loss = request.loss(model) if request.watch else 0.0
        if best[1] is not None and not loss < best[0]:
            break
        best = (loss, as_data(model), penalty)
        if request.deadline.left < 2 * (request.deadline.now() - start):
            break
    return best[1], {"penalty": best[2]}


def tuned_extra_trees(request: FitRequest) -> tuple[Any, Setting]:
    """Extremely randomised trees, grown in batches until the deadline."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    forest = (ExtraTreesClassifier if request.classes else ExtraTreesRegressor)(
        n_estimators=2,
        max_features=0.5,
        min_samples_leaf=1 + request.rows // 8000,
        warm_start=True,
        random_state=request.seed,
        **({"criterion": "entropy"} if request.classes else {}),
    )
    most, start = 64 if request.watch else 96, request.deadline.now()
    while True:
        forest.fit(request.train.matrix, request.train.truth, request.train.weight)
        each = (request.deadline.now() - start) / forest.n_estimators
        more = int(
            min(
                most - forest.n_estimators,
                3 * forest.n_estimators,
                0.75 * request.deadline.left / each,
            )
        )
        if more < 1:
            return as_data(forest), {"trees": forest.n_estimators}
        forest.n_estimators += more
