"""XGBoost, as a study lists it."""

import inspect
from typing import Any

import xgboost
from xgboost.callback import TrainingCallback

from lacre.learners.boosting import FOR_GROWING, Grown
from lacre.learners.learner import Params, refuse_unknown
from lacre.learners.request import FitRequest
from lacre.model.boosters import XGBoostFile
from lacre.tasks import FEWEST_CLASSES


def build(task: str, params: Params, seed: int) -> Any:
    # XGBoost itself would only warn of a name that it does not know.
    native = ("eta", "lambda", "alpha", "huber_slope", "quantile_alpha", "tweedie_variance_power")
    refuse_unknown(params, [*inspect.signature(xgboost.XGBModel).parameters, *native], "XGBoost")
    kind = xgboost.XGBClassifier if FEWEST_CLASSES[task] else xgboost.XGBRegressor
    return kind(**{"n_jobs": 1, "verbosity": 0, "random_state": seed, **params})


def fit(model: Any, request: FitRequest) -> Grown:
    train, deadline = request.train, request.deadline.share(FOR_GROWING)

    class StopWhenDue(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return deadline.left <= 0

    kinds = ["c" if place < request.categories else "q" for place in range(train.matrix.shape[1])]
    model.set_params(enable_categorical=True, feature_types=kinds, callbacks=[StopWhenDue()])
    model.fit(train.matrix, train.truth, sample_weight=train.weight)
    model.callbacks = None  # the deadline is no part of what it learned
    progress = model.get_booster().num_boosted_rounds() / model.get_num_boosting_rounds()
    return Grown(model, progress)


def as_data(model: Any) -> XGBoostFile | None:
    if model.booster == "gblinear" or model.objective == "multi:softmax":
        return None
    return XGBoostFile(bytes(model.get_booster().save_raw("ubj")))
