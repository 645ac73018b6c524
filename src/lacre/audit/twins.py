"""Test rows that have a copy, or a near copy, among the train rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from lacre.audit.catalogue import Notice, check, once_per_subject
from lacre.audit.inflation import can_be_scored, score_falls, scores_in_words
from lacre.audit.points import coordinates
from lacre.audit.subjects import Audited, AuditedScores
from lacre.audit.texts import copied_texts
from lacre.columns.fingerprints import mix
from lacre.samples.splits import split_of
from lacre.study.language import _, percent

# A twin is this many times closer than the row's thirtieth neighbour. The looser ratios find
# noisier copies; the tighter ones are for tables of few columns, where chance brings rows close.
# Each comes with the least share of rows that must be so close: natural clusters pass the loosest.
# That one needs a large table too, since a small one's clusters have fewer than thirty rows.
CLOSENESS = {4: 0.4, 10: 0.1, 100: 0.1}
NEIGHBOURS = 30
LEAST_SHARE = 0.1
_LEAST_COPIED = 0.05
_FIRST_LOOK, _MOST_ROWS, _CELLS_AT_ONCE = 150, 2000, 4_000_000


def _remedy(seen: Audited) -> str:
    """`drop_duplicates` removes only rows that are the same in every column, an id included."""
    if not seen.study.clean.drop_duplicates and seen.rows.duplicated().any():
        return _(
            "If they are copies of one record, use `{line}`. If different cases merely look alike, "
            "nothing is wrong.",
            line="clean: {drop_duplicates: true}",
        )
    if seen.study.time_column:
        return _(
            "If one record was entered several times, remove the repeats from the source. If "
            "different cases merely look alike, nothing is wrong."
        )
    return _(
        "If they are repeated records of one case, keep each case in one sample with `{line}`, "
        "naming the column that identifies it.",
        line="split: {by: group, column: ...}",
    )


@check("duplicates_across_samples", about=Audited)
def duplicates(seen: Audited) -> Iterator[Notice]:
    train, test = seen.in_train, ~seen.in_train
    if not test.any() or seen.study.snapshots:  # Lacre makes each snapshot once
        return
    features, log_chance = np.zeros(len(train), dtype=np.uint64), np.zeros(len(train))
    for name in seen.features:
        codes = pd.factorize(seen.rows[name], use_na_sentinel=False)[0]
        features = mix(features, codes)
        log_chance += np.log((np.bincount(codes)[codes] - 1).clip(0.01) / len(codes))
    whole = mix(features, pd.factorize(seen.truth)[0])
    alike, copied = (
        pd.Series(each[test]).isin(each[train]).to_numpy() for each in (features, whole)
    )
    # The train rows that would match each test row if the columns had nothing to do with each other.
    expected = train.sum() * np.exp(log_chance[test])
    unusual = expected < 0.05
    copies = int(copied[unusual].sum())
    beyond_chance = copies and pdtrc(copies - 1, 3 * expected[unusual].sum()) < 0.01
    # Related columns make more rows alike than that, but only true copies always share a target.
    if beyond_chance and copies >= 0.95 * alike[unusual].sum():
        yield Notice(
            _(
                "{count} test rows ({share}) repeat a train row in every feature and in the "
                "target, which is more than chance would give.",
                count=int(copied.sum()),
                share=percent(copied.mean()),
            ),
            remedy=_remedy(seen),
        )


@dataclass(frozen=True)
class Twins:
    examined: np.ndarray
    """Positions among the test rows."""
    has_twin: np.ndarray
    by_chance: float

    def in_words(self) -> str:
        return _(
            "{share} of the test rows have a twin, that is, a copy or near copy, among the train "
            "rows; chance would give {chance}. A model can score well on them by memory alone.",
            share=percent(self.has_twin.mean()),
            chance=percent(self.by_chance),
        )


@check("twins_across_samples", about=Audited)
def twins_before_training(seen: Audited) -> Iterator[Notice]:
    if twins := find_twins(seen):
        yield Notice(twins.in_words(), remedy=_remedy(seen))


@check("twins_across_samples", about=AuditedScores, holds=True, retells=True)
def score_without_twins(scores: AuditedScores) -> Iterator[Notice]:
    if not (twins := find_twins(scores.seen)):
        return
    alone = scores.test.take(twins.examined[~twins.has_twin])
    if not can_be_scored(alone, 10):
        verdict = _("Too few test rows have no twin to show how the model does without them.")
        yield Notice(f"{twins.in_words()} {verdict}", remedy=_remedy(scores.seen))
        return
    fell = score_falls(scores.test, alone)
    both = _(
        "On all test rows the winner scores {everywhere}. On {rows} that have no twin, it scores "
        "{alone}.",
        everywhere=scores_in_words(scores.test, scores.metric),
        rows=len(alone.truth),
        alone=scores_in_words(alone, scores.metric),
    )
    yield Notice(f"{twins.in_words()} {both}", remedy=_remedy(scores.seen), excused=not fell)


@once_per_subject
def find_twins(seen: Audited) -> Twins | None:
    """The test rows that have a twin in train. A time split is skipped: rows resemble their past."""
    train, test = np.flatnonzero(seen.in_train), np.flatnonzero(~seen.in_train)
    if split_of(seen.study).forward or len(train) < 2 * NEIGHBOURS or len(test) < 10:
        return None
    rng = np.random.default_rng(0)
    examined = rng.permutation(len(test))[:_MOST_ROWS]
    rows = test[examined]
    if (copied := copied_texts(seen, train, rows)).sum() >= max(10, _LEAST_COPIED * len(rows)):
        # Texts that recur with unrelated targets are stock phrases, and the score will show it.
        return Twins(examined, copied, 0.0)
    if not (blocks := list(coordinates(seen).values())):
        return None
    points = np.hstack(blocks)
    target = seen.task.outcomes(seen.truth)
    if not _copies(points, target, train, rows[:_FIRST_LOOK], slack=2):
        return None
    # Shuffling each column on its own keeps its values, and breaks up every real copy.
    shuffled = np.hstack([block[rng.permutation(len(block))] for block in blocks])
    ratios, _near = _neighbours(shuffled[train], shuffled[rows[: 2 * _FIRST_LOOK]])
    found = [
        Twins(examined, close, chance)
        for closeness, close in _copies(points, target, train, rows).items()
        for chance in [float((ratios < 1 / closeness).mean())]
        if close.mean() - chance >= max(LEAST_SHARE, chance)
    ]
    return max(found, key=lambda each: each.has_twin.mean() - each.by_chance, default=None)


def _copies(
    points: np.ndarray, target: np.ndarray, train: np.ndarray, rows: np.ndarray, slack: float = 1
) -> dict[int, np.ndarray]:
    """For each closeness at which close rows behave as copies do, which of the rows are close.

    Rows that merely look alike share a target little more than their other neighbours do.
    """
    ratios, near = _neighbours(points[train], points[rows])
    gaps = np.array([((target[rows] - target[train[each]]) ** 2).sum(axis=1) for each in near.T])
    nearest, others, spread = gaps[0], gaps[10:].mean(axis=0), target.var(axis=0).sum()
    return {
        closeness: close
        for closeness, least in CLOSENESS.items()
        for close in [ratios < 1 / closeness]
        if (closeness > 4 or len(train) >= 20 * NEIGHBOURS)
        and slack * close.sum() >= max(10, least * len(rows))
        and nearest[close].mean() < slack * 0.1 * others[close].mean()
        and slack * others[close].mean() > 0.2 * spread
    }


def _neighbours(train: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the ratio of its distances to its nearest and its thirtieth train rows, and
    the positions of those thirty, nearest first."""
    lengths, ratios, near = (train**2).sum(axis=1), [], []
    for part in np.array_split(rows, len(rows) * len(train) // _CELLS_AT_ONCE + 1):
        rough = lengths - 2 * part @ train.T
        closest = np.argpartition(rough, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        exact = np.linalg.norm(train[closest] - part[:, None], axis=2)
        near.append(np.take_along_axis(closest, exact.argsort(axis=1, kind="stable"), axis=1))
        ratios.append((exact.min(axis=1) + 1e-9) / (exact.max(axis=1) + 1e-9))
    return np.concatenate(ratios), np.concatenate(near)
