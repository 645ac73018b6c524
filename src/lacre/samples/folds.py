"""Inner folds that follow the study's split: stratified, grouped, or forward in time."""

from dataclasses import dataclass

import numpy as np

from lacre.samples.training_rows import TrainingRows


@dataclass(frozen=True)
class Fold:
    fit: np.ndarray
    held: np.ndarray


def held_rows(folds: list[Fold]) -> np.ndarray:
    """The rows that out-of-fold predictions are for, in their order."""
    return np.concatenate([fold.held for fold in folds])


def make_folds(
    examples: TrainingRows, parts: int, seed: int, used: int | None = None
) -> list[Fold]:
    """Cut the rows into `parts`, and hold out `used` of them in turn: all, by default."""
    if examples.time is not None and len(np.unique(examples.time)) > 1:
        return _forward(examples.time, parts, used or parts)
    rng = np.random.default_rng(seed)
    groups = 0 if examples.group is None else len(np.unique(examples.group))
    part = (
        _by_group(examples, min(parts, groups), rng)
        if groups > 1
        else _by_row(examples, parts, rng)
    )
    return [
        Fold(np.flatnonzero(part != p), np.flatnonzero(part == p)) for p in np.unique(part)[:used]
    ]


def _by_row(examples: TrainingRows, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Rows in order of target, dealt in turn: stratified for classes and for values alike."""
    order = np.lexsort((rng.random(len(examples)), examples.truth))
    turns = rng.permuted(np.tile(np.arange(parts), (len(order) // parts + 1, 1)), axis=1)
    if examples.classes:
        turns = np.tile(turns[0], (len(turns), 1))
    part = np.empty(len(order), dtype=int)
    part[order] = turns.ravel()[: len(order)]
    return part


def _by_group(examples: TrainingRows, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Groups in order of their rows of the rarest class, dealt back and forth."""
    assert examples.group is not None
    group = np.unique(examples.group, return_inverse=True)[1]
    events = np.zeros(len(examples))
    if examples.classes:
        sizes = np.bincount(examples.truth)
        events = sizes[examples.truth] == sizes[sizes > 0].min()
    order = np.lexsort((rng.random(group.max() + 1), -np.bincount(group, events)))
    turn = np.argsort(order) % (2 * parts)
    return np.minimum(turn, 2 * parts - 1 - turn)[group]


def _forward(time: np.ndarray, parts: int, used: int) -> list[Fold]:
    """Blocks of whole periods over the later rows, each predicted from all that came before."""
    first = max(0.4, 1 - used / parts)
    starts = np.quantile(time, np.linspace(first, 1, min(used, 4) + 1)[:-1], method="lower")
    starts = np.unique(np.maximum(starts, time[time > time.min()].min()))
    return [
        Fold(np.flatnonzero(time < start), np.flatnonzero((time >= start) & (time < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]
