"""A metric from a function that a Python program gave.

The function does not say what it takes or which way is better, so it is tried on made-up
predictions, some good and some bad.
"""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lacre.columns.errors import StudyError
from lacre.judging.metrics import Metric
from lacre.library_warnings import data_warnings_hidden
from lacre.tasks import FEWEST_CLASSES

log = logging.getLogger("lacre")
_ROWS = 120
_USES: tuple[Literal["scores", "labels"], ...] = ("scores", "labels")
Trial = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The truth, good predictions of it, and bad ones."""


@dataclass(frozen=True)
class _Weighted:
    function: Callable[..., float]
    weight: str | None
    """The name of its parameter for weights, if it has one."""

    def __call__(self, truth: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> float:
        if self.weight:
            return float(self.function(truth, predicted, **{self.weight: weight}))
        times = np.round(weight / weight.min(initial=np.inf)).astype(int)
        return float(self.function(truth.repeat(times), predicted.repeat(times, axis=0)))


def metric_of(name: str, function: Callable[..., float], *, weighted: bool) -> Metric:
    parameters = list(inspect.signature(function).parameters.values())[2:]
    weights = [
        n for n in ("sample_weight", "weight", "weights") if n in [p.name for p in parameters]
    ]
    needed = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    call = _Weighted(function, next(iter([*needed, *weights]), None))
    if weighted and not call.weight:
        raise StudyError(f"metric: the study has a weight, so {name} needs a parameter `weight`.")
    found = {
        uses: {task: way for task, trial in _trials(uses).items() if (way := _way(call, *trial))}
        for uses in _USES
    }
    # Probabilities, unless it can tell good classes from bad ones only as labels.
    uses = next((u for task in _trials("scores") for u in _USES if task in found[u]), _USES[0])
    if not (ways := found[uses]):
        raise StudyError(
            f"metric: {name}(truth, predicted) gave no number that tells good predictions from bad "
            "ones. Give a lacre.Metric in its place, which says what it takes and which way is better."
        )
    first = next(iter(ways.values()))
    log.info("%s takes %s, and %s is better", name, uses, "higher" if first > 0 else "lower")
    return Metric(name, tuple(task for task in ways if ways[task] == first), first > 0, call, uses)


def _way(call: _Weighted, truth: np.ndarray, good: np.ndarray, bad: np.ndarray) -> int:
    """1 if higher is better, -1 if lower is, and 0 if it cannot judge these."""
    try:
        with data_warnings_hidden():
            gain = call(truth, good, np.ones(_ROWS)) - call(truth, bad, np.ones(_ROWS))
    except Exception:  # a user's function refuses another task's rows in any way it likes
        return 0
    return int(np.sign(gain)) if np.isfinite(gain) else 0


def _trials(uses: str) -> dict[str, Trial]:
    rng = np.random.default_rng(0)

    def classes(count: int) -> Trial:
        truth = np.arange(_ROWS) % count
        chances = [
            0.85 * np.eye(count)[np.where(rng.random(_ROWS) < right, truth, (truth + 1) % count)]
            + 0.15 * rng.dirichlet(np.ones(count), _ROWS)
            for right in (0.95, 0.3)
        ]
        if uses == "labels":
            return truth, chances[0].argmax(axis=1), chances[1].argmax(axis=1)
        return (
            (truth, chances[0][:, 1], chances[1][:, 1])
            if count == 2
            else (truth, chances[0], chances[1])
        )

    values = np.geomspace(0.01, 1e7, _ROWS)
    amounts = values, values * rng.uniform(0.99, 1.01, _ROWS), rng.permutation(values)
    return {task: classes(count) if count else amounts for task, count in FEWEST_CLASSES.items()}
