"""Ways to cut rows into folds: stratified, grouped, or forward in time."""

from dataclasses import dataclass

import numpy as np

from lacre.columns.errors import StudyError
from lacre.samples.training_rows import TrainingRows


@dataclass(frozen=True)
class Fold:
    fit: np.ndarray
    held: np.ndarray


def held_rows(folds: list[Fold]) -> np.ndarray:
    """The rows that out-of-fold predictions are for, in their order."""
    return np.concatenate([fold.held for fold in folds])


def stratified(rows: TrainingRows, parts: int, seed: int, used: int | None = None) -> list[Fold]:
    """Rows in order of target, dealt in turn: stratified for classes and for values alike."""
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(rows)), rows.truth))
    turns = rng.permuted(np.tile(np.arange(parts), (len(order) // parts + 1, 1)), axis=1)
    if rows.classes:
        turns = np.tile(turns[0], (len(turns), 1))
    part = np.empty(len(order), dtype=int)
    part[order] = turns.ravel()[: len(order)]
    return _each_held_out(part, used)


def grouped(rows: TrainingRows, parts: int, seed: int, used: int | None = None) -> list[Fold]:
    """Groups in order of their rows of the rarest class, dealt back and forth.

    Rows of a single group give no folds.
    """
    if rows.group is None or len(np.unique(rows.group)) < 2:
        return []
    group = np.unique(rows.group, return_inverse=True)[1]
    parts, events = min(parts, group.max() + 1), np.zeros(len(rows))
    if rows.classes:
        sizes = np.bincount(rows.truth)
        events = sizes[rows.truth] == sizes[sizes > 0].min()
    chance = np.random.default_rng(seed).random(group.max() + 1)
    turn = np.argsort(np.lexsort((chance, -np.bincount(group, events)))) % (2 * parts)
    return _each_held_out(np.minimum(turn, 2 * parts - 1 - turn)[group], used)


def forward(rows: TrainingRows, parts: int, used: int) -> list[Fold]:
    """Blocks of whole periods over the later rows, each predicted from all that came before.

    Rows of a single period give no folds.
    """
    time = rows.time
    if time is None or len(np.unique(time)) < 2:
        return []
    first = max(0.4, 1 - used / parts)
    starts = np.quantile(time, np.linspace(first, 1, min(used, 4) + 1)[:-1], method="lower")
    known = time if rows.known is None else rows.known
    predictable = time[(time > time.min()) & (time >= known.min())]
    if not len(predictable):
        raise StudyError(
            "the train sample is too short for this forecast: none of its periods comes after a "
            "target has become known. Move split.test_from later, or look less far ahead."
        )
    starts = np.unique(np.maximum(starts, predictable.min()))
    return [
        Fold(
            np.flatnonzero((time < start) & (known <= start)),
            np.flatnonzero((time >= start) & (time < end)),
        )
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]


def _each_held_out(part: np.ndarray, used: int | None) -> list[Fold]:
    held = np.unique(part)[:used]
    return [Fold(np.flatnonzero(part != p), np.flatnonzero(part == p)) for p in held]
