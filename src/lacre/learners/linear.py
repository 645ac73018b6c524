"""A penalised linear model, with the penalty that does best on the watched rows."""

import copy
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from lacre.learners.request import FitRequest, Setting

_PENALTIES = (100.0, 20.0, 4.0, 0.8, 0.15, 0.03)


def linear(request: FitRequest) -> tuple[Any, Setting]:
    model = LogisticRegression(warm_start=True, max_iter=100) if request.classes else Ridge()
    best: tuple[float, Any, float] = (np.inf, None, 0.0)
    for penalty in _PENALTIES if request.watch else [request.setting["penalty"]]:
        start = request.deadline.now()
        model.set_params(**({"C": 1 / penalty} if request.classes else {"alpha": 5 * penalty}))
        model.fit(request.train.matrix, request.train.truth, request.train.weight)
        loss = request.loss(model) if request.watch else 0.0
        if best[1] is not None and not loss < best[0]:
            break
        best = (loss, copy.deepcopy(model), penalty)
        if request.deadline.left < 2 * (request.deadline.now() - start):
            break
    return best[1], {"penalty": best[2]}
