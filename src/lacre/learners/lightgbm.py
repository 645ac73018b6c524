"""LightGBM, as a study lists it and as the portfolio tunes it."""

import inspect
from typing import Any

import lightgbm
import numpy as np
from lightgbm.basic import LightGBMError, _ConfigAliases
from lightgbm.callback import EarlyStopException

from lacre.learners.boosting import FASTEST, FOR_GROWING, USUAL_PATH, Grown, most_rounds, path_for
from lacre.learners.deadline import OutOfTime
from lacre.learners.learner import Params, refuse_unknown
from lacre.learners.request import FitRequest, Setting
from lacre.model.boosters import LightGBMFile
from lacre.tasks import FEWEST_CLASSES


def build(task: str, params: Params, seed: int) -> Any:
    # LightGBM itself would ignore a name that it does not know.
    aliases = [name for names in _ConfigAliases._get_all_param_aliases().values() for name in names]
    refuse_unknown(
        params, {*inspect.signature(lightgbm.LGBMModel).parameters, *aliases}, "LightGBM"
    )
    kind = lightgbm.LGBMClassifier if FEWEST_CLASSES[task] else lightgbm.LGBMRegressor
    quiet: Params = {"verbose": -1, "n_jobs": 1, "deterministic": True, "force_col_wise": True}
    return kind(**{**quiet, "random_state": seed, **params})


def build_extra(task: str, params: Params, seed: int) -> Any:
    return build(task, {"extra_trees": True, **params}, seed)


def build_pooled(task: str, params: Params, seed: int) -> Any:
    """Huber's loss with so low a bend is nearly the absolute error, and much quicker to fit."""
    usual = {
        "objective": "huber",
        "alpha": 0.2,
        "boost_from_average": False,
        "learning_rate": 0.25,
        "n_estimators": None,
        "num_leaves": 31,
        "min_child_samples": None,
        "colsample_bytree": 0.4,
        "max_bin": 63,
    }
    return build(task, usual | params, seed)


def fit_pooled(model: Any, request: FitRequest) -> Grown:
    """Few rows get few rounds, so that the forecast stays near what ETS and Theta expect."""
    sizes = {
        "n_estimators": int(np.clip(request.rows / 250, 1, 250)),
        "min_child_samples": int(np.clip(request.rows // 50, 20, 100)),
    }
    model.set_params(**{key: size for key, size in sizes.items() if getattr(model, key) is None})
    return fit(model, request)


def fit(model: Any, request: FitRequest) -> Grown:
    train, deadline, progress = request.train, request.deadline.share(FOR_GROWING), 1.0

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
    return Grown(model, progress)


def as_data(model: Any) -> LightGBMFile:
    return LightGBMFile(model.booster_.model_to_string().encode())


def tuned(request: FitRequest) -> tuple[LightGBMFile, Setting]:
    return _tuned(
        request, num_leaves=31, min_data_in_leaf=20, bagging_fraction=0.8, feature_fraction=0.5
    )


def tuned_extra(request: FitRequest) -> tuple[LightGBMFile, Setting]:
    return _tuned(
        request,
        extra_trees=True,
        num_leaves=48,
        min_data_in_leaf=3,
        bagging_fraction=0.9,
        feature_fraction=0.6,
    )


def tuned_shallow(request: FitRequest) -> tuple[LightGBMFile, Setting]:
    return _tuned(
        request,
        num_leaves=4,
        min_data_in_leaf=10,
        bagging_fraction=0.7,
        feature_fraction=0.3,
        lambda_l2=3,
    )


def tuned_deep(request: FitRequest) -> tuple[LightGBMFile, Setting]:
    return _tuned(
        request,
        num_leaves=127,
        min_data_in_leaf=10,
        bagging_fraction=0.7,
        feature_fraction_bynode=0.3,
        lambda_l2=10,
        cat_smooth=50,
        max_bin=511,
    )


def _tuned(request: FitRequest, **own: Any) -> tuple[LightGBMFile, Setting]:
    slowest = 0.03 if request.rows < 100_000 else 0.1
    rate = slowest if request.deadline.limited or request.rows < 5000 else max(slowest, 0.05)
    params = {
        "objective": "l1" if request.for_median else request.task,
        "num_class": request.classes if request.classes > 2 else 1,
        "learning_rate": rate,
        "bagging_freq": 1,
        "min_data_per_group": 20,
        "bin_construct_sample_cnt": 50_000,
        "seed": request.seed,
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbose": -1,
        **own,
    }
    params["min_data_in_leaf"] = min(own["min_data_in_leaf"], max(2, request.rows // 60))
    if request.rows < 50:
        params["bagging_fraction"] = 1.0
    train = lightgbm.Dataset(
        request.train.matrix,
        request.train.truth,
        weight=request.train.weight,
        categorical_feature=list(range(request.categories)),
        params=params,
    )
    booster = lightgbm.Booster(params, train)
    if request.watch:
        booster.add_valid(
            train.create_valid(request.watch.matrix, request.watch.truth, request.watch.weight), "w"
        )
    path, walked, start = path_for(request), 0.0, request.deadline.now()
    best, best_round, best_path = np.inf, 0, 0.0
    # Predicting the held-out rows afterwards takes time too.
    deadline = request.deadline.share(0.9 if request.watch else 0.97)
    for rounds in range(1, 1 + most_rounds(request, 3000)):
        booster.update()
        walked += rate
        loss = booster.eval_valid()[0][2] if request.watch else -rounds
        if loss < best:
            best, best_round, best_path = loss, rounds, walked
        if walked >= (path or best_path * 1.2 + 1.5) or deadline.left <= 0:
            break
        if deadline.limited and (rounds == 3 or rounds % 16 == 0):
            affordable = deadline.left * rounds / (request.deadline.now() - start)
            ahead = (path - walked) * 1.1 if path else max(USUAL_PATH - walked, walked / 2)
            rate = float(np.clip(ahead / affordable, slowest, FASTEST))
            booster.reset_parameter({"learning_rate": rate})
    if walked < min(path or np.inf, 2) / 2:
        raise OutOfTime
    kept = booster.model_to_string(num_iteration=best_round).encode()
    return LightGBMFile(kept, single=True), {"path": best_path}
