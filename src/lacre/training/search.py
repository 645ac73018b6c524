"""Choosing a listed model's parameters and feature set by its score out of fold."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.recipes import PlainFit
from lacre.study.sections.models import Listed, Range


def plain_fit(model: Listed) -> PlainFit:
    return PlainFit(model.learner, model.params, model.features, model.scale)


def search(
    model: Listed, merit: Callable[[PlainFit], float], seed: int, deadline: Deadline
) -> PlainFit:
    """Every setting if there are few; otherwise those that Optuna's TPE sampler picks."""
    if not model.search:
        return plain_fit(model)
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sizes = {k: math.inf if isinstance(v, Range) else len(v) for k, v in model.search.items()}
    trials = min(math.prod(sizes.values()), model.trials)
    sampler: optuna.samplers.BaseSampler = optuna.samplers.TPESampler(n_startup_trials=6, seed=seed)
    if trials == math.prod(sizes.values()):
        grid = {name: list(range(int(size))) for name, size in sizes.items()}
        sampler = optuna.samplers.GridSampler(grid, seed=seed)
    tried: list[tuple[float, PlainFit]] = []
    refusals: list[Unsuitable] = []
    longest = 0.0

    def objective(trial: Any) -> float:
        nonlocal longest
        recipe, start = _suggest(model, trial), time.perf_counter()
        try:
            tried.append((merit(recipe), recipe))
        except Unsuitable as error:
            refusals.append(error)
            raise optuna.TrialPruned from error
        longest = max(longest, time.perf_counter() - start)
        if deadline.left < 1.5 * longest:
            trial.study.stop()
        return tried[-1][0]

    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, int(trials))
    if not tried:
        raise refusals[0]
    return tried[int(np.argmax([merit for merit, _ in tried]))][1]


def _suggest(model: Listed, trial: Any) -> PlainFit:
    chosen: dict[str, Any] = {}
    for name, values in model.search.items():
        if not isinstance(values, Range):
            chosen[name] = values[trial.suggest_categorical(name, list(range(len(values))))]
        elif isinstance(values.low, int) and isinstance(values.high, int):
            chosen[name] = trial.suggest_int(name, values.low, values.high, log=values.log)
        else:
            chosen[name] = trial.suggest_float(name, values.low, values.high, log=values.log)
    names = chosen.pop("features", model.features)
    features = None if names is None else [str(name) for name in names]
    return replace(plain_fit(model), params=model.params | chosen, features=features)
