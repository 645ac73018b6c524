"""Boosters that find their own length by watching a held-out fold.

A setting is a path length: the learning rate summed over the rounds. Short of time, a booster
walks the same path in fewer, longer steps.
"""

from typing import Any

import numpy as np

from lacre.learners.deadline import OutOfTime
from lacre.learners.plain_boosters import (
    CatBoostTimer,
    build_catboost,
    catboost_pool,
    grow_catboost,
)
from lacre.learners.request import FitRequest, Setting
from lacre.model.boosters import BoostedTrees, FittedCatBoost

_USUAL_PATH = 30.0
_FASTEST = 0.35


def _path(request: FitRequest) -> float | None:
    return None if request.watch else request.setting["path"] * request.growth**0.6


def _most_rounds(request: FitRequest, limit: int) -> int:
    """On a few rows that are easy to tell apart, the watched loss would creep down for ever."""
    return min(limit, 200 + 2 * request.rows)


def lightgbm(request: FitRequest) -> tuple[BoostedTrees, Setting]:
    return _lightgbm(
        request, num_leaves=31, min_data_in_leaf=20, bagging_fraction=0.8, feature_fraction=0.5
    )


def lightgbm_extra(request: FitRequest) -> tuple[BoostedTrees, Setting]:
    return _lightgbm(
        request,
        extra_trees=True,
        num_leaves=48,
        min_data_in_leaf=3,
        bagging_fraction=0.9,
        feature_fraction=0.6,
    )


def lightgbm_shallow(request: FitRequest) -> tuple[BoostedTrees, Setting]:
    return _lightgbm(
        request,
        num_leaves=4,
        min_data_in_leaf=10,
        bagging_fraction=0.7,
        feature_fraction=0.3,
        lambda_l2=3,
    )


def lightgbm_deep(request: FitRequest) -> tuple[BoostedTrees, Setting]:
    return _lightgbm(
        request,
        num_leaves=127,
        min_data_in_leaf=10,
        bagging_fraction=0.7,
        feature_fraction_bynode=0.3,
        lambda_l2=10,
        cat_smooth=50,
        max_bin=511,
    )


def _lightgbm(request: FitRequest, **own: Any) -> tuple[BoostedTrees, Setting]:
    import lightgbm

    slowest = 0.03 if request.rows < 100_000 else 0.1
    rate = slowest if request.deadline.limited or request.rows < 5000 else max(slowest, 0.05)
    params = {
        "objective": request.task,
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
    path, walked, start = _path(request), 0.0, request.deadline.now()
    best, best_round, best_path = np.inf, 0, 0.0
    # Predicting the held-out rows afterwards takes time too.
    deadline = request.deadline.share(0.9 if request.watch else 0.97)
    for rounds in range(1, 1 + _most_rounds(request, 3000)):
        booster.update()
        walked += rate
        loss = booster.eval_valid()[0][2] if request.watch else -rounds
        if loss < best:
            best, best_round, best_path = loss, rounds, walked
        if walked >= (path or best_path * 1.2 + 1.5) or deadline.left <= 0:
            break
        if deadline.limited and (rounds == 3 or rounds % 16 == 0):
            affordable = deadline.left * rounds / (request.deadline.now() - start)
            ahead = (path - walked) * 1.1 if path else max(_USUAL_PATH - walked, walked / 2)
            rate = float(np.clip(ahead / affordable, slowest, _FASTEST))
            booster.reset_parameter({"learning_rate": rate})
    if walked < min(path or np.inf, 2) / 2:
        raise OutOfTime
    kept = lightgbm.Booster(model_str=booster.model_to_string(num_iteration=best_round))
    return BoostedTrees(kept), {"path": best_path}


def catboost_deep(request: FitRequest) -> tuple[FittedCatBoost, Setting]:
    return catboost(request, depth=8, one_hot_max_size=4, l2_leaf_reg=10, max_ctr_complexity=2)


def catboost(request: FitRequest, **own: Any) -> tuple[FittedCatBoost, Setting]:
    levels = np.nanmax(request.train.matrix[:, : request.categories], initial=0)
    params = {
        "depth": 6,
        "boosting_type": "Plain",
        "one_hot_max_size": 48,
        # Combinations of categories double the memory, which tells on a large table.
        "max_ctr_complexity": 3 if levels > 100 and request.rows < 200_000 else 1,
        "border_count": 254 if request.rows > 10_000 else 64,
        "leaf_estimation_iterations": 1,
        "rsm": min(1.0, (12 / request.train.matrix.shape[1]) ** 0.7),
        **own,
    }
    deadline = request.deadline

    def fit(rate: float, rounds: int, **more: Any) -> tuple[FittedCatBoost, list[float]]:
        pace = {"learning_rate": rate, "iterations": rounds}
        model = build_catboost(request.task, params | pace, request.seed)
        timer = CatBoostTimer(deadline)
        grow_catboost(model, request, timer, **more)
        return FittedCatBoost(model, request.categories), timer.ticks

    path = _path(request)
    rate, rounds = (0.06, 1500) if request.rows < 5000 else (0.12, 1000)
    if deadline.limited:
        start = deadline.now()
        ticks = fit(rate, 5)[1]
        overhead = deadline.now() - start - (ticks[-1] - ticks[0])
        each = max(ticks[-1] - ticks[0], 1e-4) / max(len(ticks) - 1, 1)
        rounds = int(min(0.85 * (deadline.left - overhead) / each, 4000))
        if rounds < 20:
            raise OutOfTime
        rate = float(np.clip((path or 2 * _USUAL_PATH) / rounds, 0.03 if path else 0.06, _FASTEST))
    if request.watch is None:
        assert path is not None
        return fit(rate, int(np.clip(path / rate, 1, 2 * rounds)))[0], request.setting
    watched = catboost_pool(request.watch, request.categories)
    most = _most_rounds(request, 2 * rounds)
    fitted = fit(rate, most, eval_set=watched, early_stopping_rounds=int(6 / rate))[0]
    return fitted, {"path": rate * fitted.model.tree_count_}
