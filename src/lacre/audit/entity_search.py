"""Looking for an entity that the study did not declare: columns whose values mark out one case."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lacre.audit.column_roles import looks_like_time, named_as_id
from lacre.audit.points import coordinates, numbers_of
from lacre.audit.subjects import Audited

FEWEST_ENTITIES = 10
# How alike the targets of two rows of one entity must be, where 0 is chance and 1 is identical.
# An ordinary category, such as a neighbourhood, makes rows alike too. So the lower bar is only for
# groups that look like individuals: a few rows each, and an id or several unchanging traits.
LIKENESS_OF_INDIVIDUALS, LIKENESS_OF_OTHERS = 0.45, 0.85
# How alike a feature must be within a group, for a model to recognise the group by it.
LIKENESS_OF_A_TRAIT = 0.4
_ROWS_OF_AN_INDIVIDUAL = 20
_REPEATED_ROWS = 0.25
_MOST_PAIRS, _SEEDS, _MOST_STEPS = 3000, 3, 6


@dataclass(frozen=True)
class Grouping:
    key: list[str]
    """The fewest columns that tell the entities apart."""
    columns: list[str]
    """Those, and the others that never change within an entity."""
    codes: np.ndarray


def likely_entities(seen: Audited) -> list[Grouping]:
    """Groupings whose rows share their target, the likeliest first.

    Rows of one person who share an age also share a town far more often than unrelated rows do. So a
    column that repeats is narrowed, step by step, by the column that agrees most beyond chance.
    """
    study, rng = seen.study, np.random.default_rng(0)
    known = {seen.target.name, study.weight, *study.split.column, *study.features.trusted}
    coded = {}
    for name in seen.rows.columns.difference([*filter(None, known)], sort=False):
        codes, values = pd.factorize(seen.rows[name], use_na_sentinel=False)
        repeats = 1 < len(values) <= (1 - _REPEATED_ROWS) * len(codes)
        if repeats and not looks_like_time(name, seen.rows[name]):
            coded[name] = codes.astype(np.int32)
    chance = {name: ((np.bincount(c) / len(c)) ** 2).sum() for name, c in coded.items()}
    target, order = seen.task.outcomes(seen.truth), rng.permutation(len(seen.truth))
    # Of columns that mark out the same rows, one that is not a feature is the likelier id.
    seeds = sorted(coded, key=lambda name: (round(chance[name], 9), name in seen.features))
    found: list[tuple[float, Grouping]] = []
    for seed in seeds[:_SEEDS]:
        if any(seed in grouping.columns for _likeness, grouping in found):
            continue
        # A shared blank, or a very common default value, does not identify an entity.
        codes, key, best = coded[seed], [seed], None
        nobody = seen.rows[seed].isna().to_numpy() | (np.bincount(codes)[codes] > len(codes) / 5)
        codes = pd.factorize(np.where(nobody, -1 - np.arange(len(codes)), codes))[0]
        for _step in range(_MOST_STEPS):
            if codes.max() + 1 > (1 - _REPEATED_ROWS) * len(codes):
                break
            first, second = pairs_within(codes, order)
            agree = {name: (each[first] == each[second]).mean() for name, each in coded.items()}
            fixed = [name for name in seeds if agree[name] > 1 - 0.02 * (1 - chance[name])]
            grouping = Grouping(key, list(dict.fromkeys([*key, *fixed[:8]])), codes)
            alike = likeness(target, first, second)
            bar = max(_bar(grouping, seen), best[0] + 0.03 if best else 0)
            if alike >= bar and _recognisable(seen, key, first, second):
                best = alike, grouping
            excess = {
                name: (agree[name] - chance[name]) / np.sqrt(chance[name] * (1 - chance[name]))
                for name in coded
                if name not in fixed
            }
            name = max(excess, key=excess.__getitem__, default=None)
            if name is None or excess[name] * np.sqrt(len(first)) < 3:
                break
            key = [*key, name]
            codes = pd.factorize(codes.astype(np.int64) * len(codes) + coded[name])[0]
        found += [best] if best else []
    return [grouping for _likeness, grouping in sorted(found, key=lambda each: -each[0])]


def _bar(grouping: Grouping, seen: Audited) -> float:
    sizes = np.bincount(grouping.codes)
    if (sizes > 1).sum() < FEWEST_ENTITIES:
        return np.inf
    has_id = any(named_as_id(name) or name not in seen.features for name in grouping.key)
    individuals = sizes.mean() <= _ROWS_OF_AN_INDIVIDUAL and (has_id or len(grouping.columns) > 1)
    return LIKENESS_OF_INDIVIDUALS if individuals else LIKENESS_OF_OTHERS


def _recognisable(seen: Audited, key: list[str], first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the features would let a model recognise the groups that `key` marks out.

    A column that is no feature may be an id, but it may also be a measure of the outcome, whose
    rows share a target without being one case. The rows of one case also share some trait, beyond
    what their target and the values of the key explain.
    """
    if set(key) <= set(seen.features):
        return True
    rows, blocks = np.concatenate([first, second]), coordinates(seen)
    known = [np.ones((len(rows), 1)), seen.task.outcomes(seen.truth[rows])]
    for name in key:
        ranks = pd.Series(numbers_of(seen.rows[name].iloc[rows])).rank(pct=True).fillna(0)
        known.append(blocks[name][rows] if name in blocks else ranks.to_numpy()[:, None])
    design, pairs = np.hstack(known), np.arange(len(rows)).reshape(2, -1)
    inverse, bar = np.linalg.pinv(design), max(LIKENESS_OF_A_TRAIT, 3.5 / len(first) ** 0.5)
    for block in (block[rows] for block in blocks.values()):
        rest = block - design @ (inverse @ block)
        if (
            rest.var(axis=0).sum() > 0.1 * block.var(axis=0).sum() > 0
            and likeness(rest, *pairs) > bar
        ):
            return True
    return False


def pairs_within(codes: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs of rows that share a code, drawn by the random `order`."""
    rows = order[np.argsort(codes[order], kind="stable")]
    same = np.flatnonzero(codes[rows[1:]] == codes[rows[:-1]])
    same = same[:: len(same) // _MOST_PAIRS + 1]
    return rows[same], rows[same + 1]


def likeness(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The correlation between the two rows of each pair."""
    both = values[np.concatenate([first, second])]
    if not len(first) or not (spread := both.var(axis=0).sum()):
        return 0.0
    return float(1 - ((values[first] - values[second]) ** 2).sum(axis=1).mean() / (2 * spread))
