"""A penalised linear model, with the penalty that does best on the watched rows."""

import copy
import time
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from lacre.learners.job import Job, Setting

_PENALTIES = (100.0, 20.0, 4.0, 0.8, 0.15, 0.03)


def linear(job: Job) -> tuple[Any, Setting]:
    model = LogisticRegression(warm_start=True, max_iter=100) if job.classes else Ridge()
    best: tuple[float, Any, float] = (np.inf, None, 0.0)
    for penalty in _PENALTIES if job.watch else [job.setting["penalty"]]:
        start = time.perf_counter()
        model.set_params(**({"C": 1 / penalty} if job.classes else {"alpha": 5 * penalty}))
        model.fit(job.train.matrix, job.train.truth, job.train.weight)
        loss = job.loss(model) if job.watch else 0.0
        if best[1] is not None and not loss < best[0]:
            break
        best = (loss, copy.deepcopy(model), penalty)
        if job.deadline.left < 2 * (time.perf_counter() - start):
            break
    return best[1], {"penalty": best[2]}
