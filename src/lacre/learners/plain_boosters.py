"""Boosters with the parameters that a study gives them. Short of time, they stop early."""

import inspect
from collections.abc import Collection
from typing import Any

from lacre.learners.deadline import Deadline
from lacre.learners.learner import Params
from lacre.learners.request import EncodedRows, FitRequest
from lacre.model.boosters import FittedBooster, FittedCatBoost, with_categories
from lacre.study.errors import StudyError, did_you_mean

# Storing the trees and predicting with them take the rest of the time.
_FOR_GROWING = 0.7


def _refuse_unknown(params: Params, known: Collection[str], library: str) -> None:
    for key in sorted(set(params) - set(known)):
        raise StudyError(f"'{key}' is not a parameter of {library}. {did_you_mean(key, known)}")


def build_lightgbm(task: str, params: Params, seed: int) -> Any:
    import lightgbm
    from lightgbm.basic import _ConfigAliases

    # LightGBM itself would ignore a name that it does not know.
    aliases = [name for names in _ConfigAliases._get_all_param_aliases().values() for name in names]
    _refuse_unknown(
        params, {*inspect.signature(lightgbm.LGBMModel).parameters, *aliases}, "LightGBM"
    )
    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    quiet: Params = {"verbose": -1, "n_jobs": 1, "deterministic": True, "force_col_wise": True}
    return kind(**{**quiet, "random_state": seed, **params})


def build_lightgbm_extra(task: str, params: Params, seed: int) -> Any:
    return build_lightgbm(task, {"extra_trees": True, **params}, seed)


def fit_lightgbm(model: Any, request: FitRequest) -> FittedBooster:
    from lightgbm.basic import LightGBMError
    from lightgbm.callback import EarlyStopException

    train, deadline, progress = request.train, request.deadline.share(_FOR_GROWING), 1.0

    def stop_when_due(state: Any) -> None:
        nonlocal progress
        if deadline.left <= 0:
            progress = (state.iteration + 1) / state.end_iteration
            raise EarlyStopException(state.iteration, [])

    try:
        model.fit(
            train.matrix,
            train.truth,
            train.weight,
            categorical_feature=[*range(request.categories)],
            callbacks=[stop_when_due],
        )
    except LightGBMError as error:
        raise ValueError(str(error)) from error
    return FittedBooster(model, request.categories, progress)


def build_catboost(task: str, params: Params, seed: int) -> Any:
    import catboost

    kind = catboost.CatBoostRegressor if task == "regression" else catboost.CatBoostClassifier
    _refuse_unknown(params, inspect.signature(kind).parameters, "CatBoost")
    quiet = {"allow_writing_files": False, "thread_count": 1}
    seeded = {} if {"random_seed", "random_state"} & set(params) else {"random_seed": seed}
    return kind(**{**quiet, **seeded, **params})


class CatBoostTimer:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.stopped = deadline, False
        self.ticks: list[float] = []

    def after_iteration(self, info: object) -> bool:
        self.ticks.append(self.deadline.now())
        # Wrapping up takes a part of the time spent, which it passes over once more.
        self.stopped = self.deadline.left <= 0.08 * (self.ticks[-1] - self.ticks[0])
        return not self.stopped


def catboost_pool(rows: EncodedRows, categories: int) -> Any:
    from catboost import Pool

    matrix = with_categories(rows.matrix, categories)
    return Pool(matrix, rows.truth, [*range(categories)], weight=rows.weight, thread_count=1)


def grow_catboost(model: Any, request: FitRequest, timer: CatBoostTimer, **more: Any) -> None:
    from catboost import CatBoostError

    try:
        pool = catboost_pool(request.train, request.categories)
        model.fit(pool, verbose=False, callbacks=[timer], **more)
    except CatBoostError as error:
        raise ValueError(str(error).split(": ", 1)[-1]) from error


def fit_catboost(model: Any, request: FitRequest) -> FittedCatBoost:
    timer = CatBoostTimer(request.deadline.share(0.9))
    grow_catboost(model, request, timer)
    given = model.get_params()
    names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    wanted = next((given[name] for name in names if name in given), 1000)
    progress = len(timer.ticks) / wanted if timer.stopped else 1.0
    return FittedCatBoost(model, request.categories, progress)


def build_xgboost(task: str, params: Params, seed: int) -> Any:
    import xgboost

    # XGBoost itself would only warn of a name that it does not know.
    native = ("eta", "lambda", "alpha", "huber_slope", "quantile_alpha", "tweedie_variance_power")
    _refuse_unknown(params, [*inspect.signature(xgboost.XGBModel).parameters, *native], "XGBoost")
    kind = xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier
    return kind(**{"n_jobs": 1, "verbosity": 0, "random_state": seed, **params})


def fit_xgboost(model: Any, request: FitRequest) -> FittedBooster:
    from xgboost.callback import TrainingCallback

    train, deadline = request.train, request.deadline.share(_FOR_GROWING)

    class StopWhenDue(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return deadline.left <= 0

    kinds = ["c" if place < request.categories else "q" for place in range(train.matrix.shape[1])]
    model.set_params(enable_categorical=True, feature_types=kinds, callbacks=[StopWhenDue()])
    model.fit(train.matrix, train.truth, sample_weight=train.weight)
    model.callbacks = None  # it would be pickled with the model
    progress = model.get_booster().num_boosted_rounds() / model.get_num_boosting_rounds()
    return FittedBooster(model, request.categories, progress)


def fit_histogram_booster(model: Any, request: FitRequest) -> FittedBooster:
    """scikit-learn's booster cannot be interrupted, so under a deadline it grows in batches."""
    train, deadline, wanted = request.train, request.deadline.share(_FOR_GROWING), model.max_iter
    model.set_params(warm_start=True, max_iter=min(wanted, 4) if deadline.limited else wanted)
    grown = 0
    while True:
        start = deadline.now()
        model.fit(train.matrix, train.truth, sample_weight=train.weight)
        if model.n_iter_ < model.max_iter or model.n_iter_ == wanted:
            return FittedBooster(model)
        each, grown = max(deadline.now() - start, 1e-6) / (model.n_iter_ - grown), model.n_iter_
        more = int(min(wanted - grown, 3 * grown, deadline.left / each))
        if more < 1:
            return FittedBooster(model, progress=grown / wanted)
        model.max_iter += more
