"""A neural network whose weights are averaged along the way, stopped at its best pass."""

import copy
import time
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from lacre.learning.clock import OutOfTime
from lacre.learning.members.job import Job, Setting

_STEPS_A_LEG = 24
_MOST_LEGS = 250


def mlp(job: Job) -> tuple[Any, Setting]:
    batch = int(np.clip(job.rows // 8, 4, 128 if job.rows < 10_000 else 256))
    network = (MLPClassifier if job.classes else MLPRegressor)(
        hidden_layer_sizes=(128, 128),
        alpha=20 * batch / job.rows / 100,
        batch_size=batch,
        learning_rate_init=0.003,
        shuffle=False,
        random_state=job.seed,
    )
    rng, size = np.random.default_rng(job.seed), min(_STEPS_A_LEG * batch, 2 * job.rows)
    classes = {"classes": np.arange(job.classes)} if job.classes else {}
    truth = job.train.truth if job.classes else job.train.truth.astype(np.float32)
    wanted = np.inf if job.watch else job.setting["passes"] * job.rows / size
    order, average, kept = np.array([], dtype=int), None, None
    best, best_leg, legs = np.inf, 0, 0
    while legs < min(wanted, _MOST_LEGS * (1 if job.watch else 2), best_leg * 1.3 + 8):
        start = time.perf_counter()
        while len(order) < size:
            order = np.concatenate([order, rng.permutation(job.rows)])
        rows, order, legs = order[:size], order[size:], legs + 1
        weight = None if job.train.weight is None else job.train.weight[rows]
        network.partial_fit(job.train.matrix[rows], truth[rows], sample_weight=weight, **classes)
        average = _follow(average or _frozen(network), network, max(0.08, 3 / (legs + 2)))
        loss = job.loss(average) if job.watch else -legs
        if loss < best:
            best, best_leg, kept = loss, legs, _frozen(average)
        if job.deadline.left < 2 * (time.perf_counter() - start):
            if legs < min(wanted / 2, 4):
                raise OutOfTime
            break
    return kept or average, {"passes": max(best_leg, 1) * size / job.rows}


def _frozen(network: Any) -> Any:
    twin = copy.copy(network)
    twin.coefs_, twin.intercepts_ = copy.deepcopy((network.coefs_, network.intercepts_))
    twin._optimizer = twin._best_coefs = twin._best_intercepts = None
    return twin


def _follow(average: Any, network: Any, pace: float) -> Any:
    ours, theirs = (each.coefs_ + each.intercepts_ for each in (average, network))
    for mean, weights in zip(ours, theirs, strict=True):
        # Weights that decay towards zero turn subnormal, on which a processor crawls.
        weights[np.abs(weights) < 1e-12] = 0
        mean += pace * (weights - mean)
    return average
