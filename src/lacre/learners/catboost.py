"""CatBoost, as a study lists it and as the portfolio tunes it."""

import inspect
import tempfile
from pathlib import Path
from typing import Any

import catboost
import numpy as np
from catboost import CatBoostError, Pool

from lacre.learners.boosting import FASTEST, USUAL_PATH, Grown, most_rounds, path_for
from lacre.learners.deadline import Deadline, OutOfTime
from lacre.learners.learner import Params, refuse_unknown
from lacre.learners.request import EncodedRows, FitRequest, Setting
from lacre.model.boosters import CatBoostFile, with_categories
from lacre.tasks import FEWEST_CLASSES


def build(task: str, params: Params, seed: int) -> Any:
    kind = catboost.CatBoostClassifier if FEWEST_CLASSES[task] else catboost.CatBoostRegressor
    refuse_unknown(params, inspect.signature(kind).parameters, "CatBoost")
    quiet = {"allow_writing_files": False, "thread_count": 1}
    seeded = {} if {"random_seed", "random_state"} & set(params) else {"random_seed": seed}
    return kind(**{**quiet, **seeded, **params})


def fit(model: Any, request: FitRequest) -> Grown:
    timer = _Timer(request.deadline.share(0.9))
    _grow(model, request, timer)
    given = model.get_params()
    names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    wanted = next((given[name] for name in names if name in given), 1000)
    progress = len(timer.ticks) / wanted if timer.stopped else 1.0
    return Grown(as_data(model), progress)


def as_data(model: Any) -> CatBoostFile:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(file := f"{folder}/model.cbm")
        return CatBoostFile(Path(file).read_bytes(), len(model.get_cat_feature_indices()))


def tuned_deep(request: FitRequest) -> tuple[CatBoostFile, Setting]:
    return tuned(request, depth=8, one_hot_max_size=4, l2_leaf_reg=10, max_ctr_complexity=2)


def tuned(request: FitRequest, **own: Any) -> tuple[CatBoostFile, Setting]:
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
        **({"loss_function": "MAE"} if request.for_median else {}),
        **own,
    }
    deadline = request.deadline

    def grown(rate: float, rounds: int, **more: Any) -> tuple[Any, list[float]]:
        pace = {"learning_rate": rate, "iterations": rounds}
        model = build(request.task, params | pace, request.seed)
        timer = _Timer(deadline)
        _grow(model, request, timer, **more)
        return model, timer.ticks

    path = path_for(request)
    rate, rounds = (0.06, 1500) if request.rows < 5000 else (0.12, 1000)
    if deadline.limited:
        start = deadline.now()
        ticks = grown(rate, 5)[1]
        overhead = deadline.now() - start - (ticks[-1] - ticks[0])
        each = max(ticks[-1] - ticks[0], 1e-4) / max(len(ticks) - 1, 1)
        rounds = int(min(0.85 * (deadline.left - overhead) / each, 4000))
        if rounds < 20:
            raise OutOfTime
        rate = float(np.clip((path or 2 * USUAL_PATH) / rounds, 0.03 if path else 0.06, FASTEST))
    if request.watch is None:
        assert path is not None
        model = grown(rate, int(np.clip(path / rate, 1, 2 * rounds)))[0]
        return as_data(model), request.setting
    watched = _pool(request.watch, request.categories)
    most = most_rounds(request, 2 * rounds)
    model = grown(rate, most, eval_set=watched, early_stopping_rounds=int(6 / rate))[0]
    return as_data(model), {"path": rate * model.tree_count_}


class _Timer:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.stopped = deadline, False
        self.ticks: list[float] = []

    def after_iteration(self, info: object) -> bool:
        self.ticks.append(self.deadline.now())
        # Wrapping up takes a part of the time spent, which it passes over once more.
        self.stopped = self.deadline.left <= 0.08 * (self.ticks[-1] - self.ticks[0])
        return not self.stopped


def _pool(rows: EncodedRows, categories: int) -> Any:
    matrix = with_categories(rows.matrix, categories)
    return Pool(matrix, rows.truth, [*range(categories)], weight=rows.weight, thread_count=1)


def _grow(model: Any, request: FitRequest, timer: _Timer, **more: Any) -> None:
    try:
        pool = _pool(request.train, request.categories)
        model.fit(pool, verbose=False, callbacks=[timer], **more)
    except CatBoostError as error:
        raise ValueError(str(error).split(": ", 1)[-1]) from error
