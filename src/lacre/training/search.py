"""Choosing a listed model's parameters and feature set by its score out of fold."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lacre.columns.errors import StudyError
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, Unsuitable
from lacre.learners.listed import try_params
from lacre.learners.recipes import Recipe
from lacre.study.sections.models import Listed, Range


def search(
    model: Listed,
    first: Recipe,
    task: str,
    merit: Callable[[Recipe, Deadline], float],
    seed: int,
    deadline: Deadline,
) -> Recipe:
    """The best recipe, from every setting if there are few, or else those that Optuna's TPE picks."""
    if not model.search:
        return first
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sizes = {k: math.inf if isinstance(v, Range) else len(v) for k, v in model.search.items()}
    trials = min(math.prod(sizes.values()), model.trials)
    sampler: optuna.samplers.BaseSampler = optuna.samplers.TPESampler(n_startup_trials=6, seed=seed)
    if trials == math.prod(sizes.values()):
        grid = {name: list(range(int(size))) for name, size in sizes.items()}
        sampler = optuna.samplers.GridSampler(grid, seed=seed)
    tried: list[tuple[float, Recipe]] = []
    refusals: list[Unsuitable] = []
    whole = {name for name in model.search if takes_whole_numbers(model, name, task)}
    # A booster that stops early gets the same time in every trial, so that trials compare fairly.
    longest, each = 0.0, deadline.left / min(trials, 4)

    def objective(trial: Any) -> float:
        nonlocal longest
        recipe, start = _suggest(model, first, whole, trial), deadline.now()
        try:
            tried.append((merit(recipe, Deadline.after(each, deadline.now)), recipe))
        except Unsuitable as error:
            refusals.append(error)
            raise optuna.TrialPruned from error
        longest = max(longest, deadline.now() - start)
        if deadline.left < 1.5 * longest:
            trial.study.stop()
        return tried[-1][0]

    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, int(trials))
    if not tried:
        raise refusals[0]
    return tried[int(np.argmax([merit for merit, _ in tried]))][1]


def takes_whole_numbers(model: Listed, name: str, task: str) -> bool:
    """Whether a range such as 1 to 10 counts things. The estimator tells, by refusing a half."""
    values, learner = model.search[name], LEARNERS[model.learner]
    if not isinstance(values, Range) or not all(
        isinstance(v, int) for v in (values.low, values.high)
    ):
        return False
    try:
        params = model.params | {name: values.high - 0.5}
        with _silenced():
            try_params(learner, task, params)
        checked = getattr(learner.build(task, params, 0), "_parameter_constraints", {})
    except (TypeError, ValueError, StudyError):
        return True
    # Another package's estimator may check nothing, and then the bounds are all there is to go by.
    return not (LEARNERS.is_own(model.learner) or name in checked)


@contextmanager
def _silenced() -> Iterator[None]:
    """Hide standard error, where LightGBM's native code prints "Fatal" before it raises."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _suggest(model: Listed, first: Recipe, whole: set[str], trial: Any) -> Recipe:
    chosen: dict[str, Any] = {}
    for name, values in model.search.items():
        if not isinstance(values, Range):
            chosen[name] = values[trial.suggest_categorical(name, list(range(len(values))))]
        elif name in whole:
            chosen[name] = trial.suggest_int(
                name, int(values.low), int(values.high), log=values.log
            )
        else:
            chosen[name] = trial.suggest_float(name, values.low, values.high, log=values.log)
    names = chosen.pop("features", first.features)
    features = None if names is None else [str(name) for name in names]
    return replace(first, params=model.params | chosen, features=features)
