"""Gradient boosting. A setting is a path length: the learning rate summed over the rounds.

Short of time, a booster walks the same path in fewer, longer steps.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from lacre.learners.boosters import CatBoost, with_categories
from lacre.learners.deadline import OutOfTime
from lacre.learners.job import Job, Setting

_USUAL_PATH = 30.0
_FASTEST = 0.35


def _path(job: Job) -> float | None:
    return None if job.watch else job.setting["path"] * job.growth**0.6


def _most_rounds(job: Job, limit: int) -> int:
    """On a few rows that are easy to tell apart, the watched loss would creep down for ever."""
    return min(limit, 200 + 2 * job.rows)


@dataclass(frozen=True)
class Trees:
    booster: Any

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.booster.predict(matrix.astype(np.float32), num_threads=1)

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        scores = self.predict(matrix)
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores


def lightgbm(job: Job, **own: Any) -> tuple[Trees, Setting]:
    import lightgbm

    slowest = 0.03 if job.rows < 100_000 else 0.1
    rate = slowest if job.deadline.limited or job.rows < 5000 else max(slowest, 0.05)
    objective = {0: "regression", 2: "binary"}.get(job.classes, "multiclass")
    params = {
        "objective": objective,
        "num_class": job.classes if job.classes > 2 else 1,
        "learning_rate": rate,
        "bagging_freq": 1,
        "min_data_per_group": 20,
        "bin_construct_sample_cnt": 50_000,
        "seed": job.seed,
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbose": -1,
        **own,
    }
    params["min_data_in_leaf"] = min(own["min_data_in_leaf"], max(2, job.rows // 60))
    if job.rows < 50:
        params["bagging_fraction"] = 1.0
    train = lightgbm.Dataset(
        job.train.matrix,
        job.train.truth,
        weight=job.train.weight,
        categorical_feature=list(range(job.categories)),
        params=params,
    )
    booster = lightgbm.Booster(params, train)
    if job.watch:
        booster.add_valid(
            train.create_valid(job.watch.matrix, job.watch.truth, job.watch.weight), "w"
        )
    path, walked, start = _path(job), 0.0, time.perf_counter()
    best, best_round, best_path = np.inf, 0, 0.0
    # Predicting the held-out rows afterwards takes time too.
    deadline = job.deadline.share(0.9 if job.watch else 0.97)
    for rounds in range(1, 1 + _most_rounds(job, 3000)):
        booster.update()
        walked += rate
        loss = booster.eval_valid()[0][2] if job.watch else -rounds
        if loss < best:
            best, best_round, best_path = loss, rounds, walked
        if walked >= (path or best_path * 1.2 + 1.5) or deadline.left <= 0:
            break
        if deadline.limited and (rounds == 3 or rounds % 16 == 0):
            affordable = deadline.left * rounds / (time.perf_counter() - start)
            ahead = (path - walked) * 1.1 if path else max(_USUAL_PATH - walked, walked / 2)
            rate = float(np.clip(ahead / affordable, slowest, _FASTEST))
            booster.reset_parameter({"learning_rate": rate})
    if walked < min(path or np.inf, 2) / 2:
        raise OutOfTime
    kept = lightgbm.Booster(model_str=booster.model_to_string(num_iteration=best_round))
    return Trees(kept), {"path": best_path}


class _Timer:
    def __init__(self, job: Job) -> None:
        self.deadline = job.deadline
        self.ticks: list[float] = []

    def after_iteration(self, info: object) -> bool:
        self.ticks.append(time.perf_counter())
        # Wrapping up takes a part of the time spent, which it passes over once more.
        return self.deadline.left > 0.08 * (self.ticks[-1] - self.ticks[0])


def catboost(job: Job) -> tuple[CatBoost, Setting]:
    import catboost

    task = {0: "regression", 2: "binary"}.get(job.classes, "multiclass")
    levels = np.nanmax(job.train.matrix[:, : job.categories], initial=0)
    params = {
        "depth": 6,
        "boosting_type": "Plain",
        "one_hot_max_size": 48,
        # Combinations of categories double the memory, which tells on a large table.
        "max_ctr_complexity": 3 if levels > 100 and job.rows < 200_000 else 1,
        "border_count": 254 if job.rows > 10_000 else 64,
        "leaf_estimation_iterations": 1,
        "rsm": min(1.0, (12 / job.train.matrix.shape[1]) ** 0.7),
    }

    def fit(rate: float, rounds: int, **more: Any) -> tuple[CatBoost, list[float]]:
        model = CatBoost(task, params | {"learning_rate": rate, "iterations": rounds}, job.seed)
        model.categories, timer = job.categories, _Timer(job)
        model.fit(job.train.matrix, job.train.truth, job.train.weight, callbacks=[timer], **more)
        return model, timer.ticks

    path = _path(job)
    rate, rounds = (0.06, 1500) if job.rows < 5000 else (0.12, 1000)
    if job.deadline.limited:
        start = time.perf_counter()
        ticks = fit(rate, 5)[1]
        overhead = time.perf_counter() - start - (ticks[-1] - ticks[0])
        each = max(ticks[-1] - ticks[0], 1e-4) / max(len(ticks) - 1, 1)
        rounds = int(min(0.85 * (job.deadline.left - overhead) / each, 4000))
        if rounds < 20:
            raise OutOfTime
        rate = float(np.clip((path or 2 * _USUAL_PATH) / rounds, 0.03 if path else 0.06, _FASTEST))
    if job.watch is None:
        assert path is not None
        return fit(rate, int(np.clip(path / rate, 1, 2 * rounds)))[0], job.setting
    watched = catboost.Pool(
        with_categories(job.watch.matrix, job.categories),
        job.watch.truth,
        list(range(job.categories)),
        weight=job.watch.weight,
    )
    most = _most_rounds(job, 2 * rounds)
    model = fit(rate, most, eval_set=watched, early_stopping_rounds=int(6 / rate))[0]
    return model, {"path": rate * model.model.tree_count_}
