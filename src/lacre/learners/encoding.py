"""Typed columns to a matrix, in the form that suits a learner. Always fitted inside the fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler, TargetEncoder

from lacre.learners.deadline import Deadline
from lacre.learners.learner import Inputs
from lacre.learners.text import fit_ngrams, fit_opinions
from lacre.model.encoder import (
    Block,
    Branches,
    DateParts,
    Encoder,
    FillBlanks,
    Levels,
    Ranks,
    Squash,
    Standardise,
    TargetMeans,
    Transform,
    cells_in,
    joined,
)
from lacre.samples.training_rows import TrainingRows
from lacre.tasks import task_with

# How many levels a category may have before its mean target stands in for the rest of them.
_ONE_HOT = {"scaled": 100, "contrasts": 100, "trees": 12}
_ONE_HOT |= {"smooth": 40, "squashed": 40, "straight": 40}
_ROWS_AT_ONCE = 60_000
_NO_DEADLINE = Deadline()


def encode(
    rows: TrainingRows,
    inputs: Inputs,
    seed: int,
    *,
    scale: bool = True,
    ngrams: bool = False,
    deadline: Deadline = _NO_DEADLINE,
) -> tuple[Encoder, np.ndarray]:
    """A fitted encoder, and the rows' own matrix with all that saw the target cross-fitted.

    With `ngrams`, free text keeps every n-gram, and makes the matrix sparse.
    """
    plan = _Plan(rows, inputs, seed, scale and inputs not in ("trees", "native"))
    words, vectors = ([*plan.ngrams()], [*plan.embeddings()]) if ngrams else ([], [])
    chains = [*plan.categories(), *plan.numbers(), *plan.dates()]
    chains += [*words, *vectors] if ngrams else plan.opinions(deadline)
    categories = len(plan.named("category")) if inputs == "native" else 0
    widths = (sum(each.values.shape[1] for each in part) for part in (words, vectors))
    encoder = Encoder(
        [Block(each.columns, each.transforms) for each in chains], categories, *widths
    )
    return encoder, joined([each.values for each in chains], len(rows))


def encode_in_parts(
    rows: TrainingRows,
    positions: np.ndarray,
    inputs: Inputs,
    seed: int,
    deadline: Deadline = _NO_DEADLINE,
) -> tuple[Encoder, np.ndarray]:
    """Like `encode`, for some of the rows, without ever holding a second copy of a large table.

    The encoder then learns from a sample, in which every level of every category occurs.
    """
    if len(positions) <= _ROWS_AT_ONCE:
        return encode(rows.take(positions), inputs, seed, deadline=deadline)
    first = np.random.default_rng(seed).random(len(positions)) < _ROWS_AT_ONCE / len(positions)
    coded = [rows.features[n].to_numpy() for n, kind in rows.kinds.items() if kind == "category"]
    for codes in [*coded, *[rows.truth] * bool(rows.classes)]:
        first |= ~pd.Index(codes[positions]).duplicated()
    encoder, head = encode(rows.take(positions[first]), inputs, seed, deadline=deadline)
    matrix = np.empty((len(positions), head.shape[1]), np.float32)
    matrix[first] = head
    del head
    for part in np.array_split(np.flatnonzero(~first), 2 * len(positions) // _ROWS_AT_ONCE):
        if len(part):
            matrix[part] = encoder.transform(rows.features.iloc[positions[part]])
    return encoder, matrix


def sources(encoder: Encoder, features: pd.DataFrame) -> list[str]:
    """For `trees` inputs: the column of the table behind each column of the matrix."""
    found: list[str] = []
    for block in encoder.blocks:
        names, first = block.columns, block.transforms[0]
        width = block.transform(features.head(1)).shape[1]
        if isinstance(names, str):
            found += [names] * width
        elif isinstance(first, FillBlanks):
            found += [*names, *(names[place] for place in first.flagged)]
        else:
            widths = first.widths if isinstance(first, Levels) else None
            found += np.repeat(names, widths or width // len(names)).tolist()
    return found


class _Chain:
    """A block in the making, with the rows' values as its transforms so far leave them."""

    def __init__(self, columns: list[str] | str, values: Any) -> None:
        self.columns, self.values = columns, values
        self.transforms: list[Transform] = []

    def add(self, transform: Transform, values: Any = None) -> "_Chain":
        self.transforms.append(transform)
        self.values = transform.transform(self.values) if values is None else values
        return self


@dataclass(frozen=True)
class _Plan:
    rows: TrainingRows
    inputs: Inputs
    seed: int
    scale: bool

    def named(self, kind: str) -> list[str]:
        return [name for name, its in self.rows.kinds.items() if its == kind]

    def categories(self) -> Iterator[_Chain]:
        if not (names := self.named("category")):
            return
        chain, most = self._start(names), _ONE_HOT.get(self.inputs)
        levels = [np.count_nonzero(np.bincount(column + 1)) for column in chain.values.T]
        yield chain.add(fit_levels(chain.values, most, self.inputs == "contrasts"))
        if many := [name for name, n in zip(names, levels, strict=True) if most and n > most]:
            chain = self._start(many)
            yield self._scaled(chain.add(*_fit_means(chain.values, self.rows, self.seed)))

    def numbers(self) -> Iterator[_Chain]:
        if not (names := self.named("number")):
            return
        chain = _Chain(names, self.rows.features[names].to_numpy(float))
        # A median is a sort; where nothing is blank, the mean serves the rare blank at predict.
        self._filled(chain, median=bool(np.isnan(chain.values).any()))
        if self.inputs != "smooth":
            yield self._scaled(chain)
            return
        plain, ranked = _Chain(names, chain.values), _Chain(names, chain.values)
        both = [self._scaled(plain), self._scaled(ranked.add(fit_ranks(chain.values)))]
        values = np.hstack([each.values for each in both])
        yield chain.add(Branches([each.transforms for each in both]), values)

    def dates(self) -> Iterator[_Chain]:
        for chain in map(self._start, self.named("date")):
            dates = chain.values.dropna()
            hour = ["hour"] if (dates.dt.normalize() != dates).any() else []
            chain.add(DateParts(["year", "month", "day", *hour, "total_seconds", "weekday"]))
            yield self._scaled(self._filled(chain, median=True))

    def ngrams(self) -> Iterator[_Chain]:
        for chain in map(self._start, self._texts()):
            if chain.add(*fit_ngrams(chain.values, self.rows.classes)).values.shape[1]:
                yield chain

    def embeddings(self) -> Iterator[_Chain]:
        if encoder := self.rows.encoder:
            yield from (self._start(name).add(encoder) for name in self._texts())

    def opinions(self, deadline: Deadline) -> Iterator[_Chain]:
        asked = [*product(self._texts(), (False, True)[: 1 + bool(self.rows.encoder)])]
        for done, (name, embedded) in enumerate(asked):
            limit = deadline.share(0.6 / (len(asked) - 0.6 * done))
            transforms, values = fit_opinions(self.rows, name, embedded, limit)
            chain = _Chain(name, values)
            chain.transforms += transforms
            yield self._scaled(chain)

    def _texts(self) -> list[str]:
        return [name for name in self.named("text") if self.rows.features[name].nunique() > 1]

    def _start(self, columns: list[str] | str) -> _Chain:
        return _Chain(columns, cells_in(self.rows.features, columns))

    def _filled(self, chain: _Chain, *, median: bool) -> _Chain:
        if self.inputs == "native":
            return chain
        blank = np.isnan(chain.values)
        known = np.where(blank.all(axis=0), 0, chain.values) if median else chain.values
        usual = np.nanmedian(known, axis=0) if median else known.mean(axis=0)
        return chain.add(FillBlanks(usual, np.flatnonzero(blank.any(axis=0))))

    def _scaled(self, chain: _Chain) -> _Chain:
        if not self.scale:
            return chain
        scaler = StandardScaler().fit(chain.values, sample_weight=self.rows.weight)
        chain.add(Standardise(scaler.mean_, scaler.scale_))
        return chain if self.inputs in ("scaled", "contrasts", "straight") else chain.add(Squash())


def fit_levels(codes: np.ndarray, most: int | None, drop_first: bool) -> Levels:
    """The levels after the commonest `most` share a last column. Without `most`, they are numbered.

    scikit-learn's encoders give the same, but take longer than a small model's whole fit.
    """
    every, widths = [], []
    for column in codes.T:
        counts = np.bincount(column + 1, minlength=1)  # a blank's code is -1
        seen = np.flatnonzero(counts)
        common = np.sort(seen[np.argsort(counts[seen], kind="stable")][-(most or 0) :])
        places = np.full(len(counts) + 1, -1)
        places[seen], places[common] = len(common), np.arange(len(common))
        every.append(places - drop_first)
        widths.append(int(places.max()) + 1 - drop_first)
    return Levels(every, widths if most else None)


def fit_ranks(matrix: np.ndarray) -> Ranks:
    """scikit-learn's `QuantileTransformer` gives the same, but takes seconds on a wide table."""
    ordered = np.sort(matrix[:: len(matrix) // 10_000 + 1], axis=0)
    places = np.linspace(0, len(ordered) - 1, min(100, len(ordered)))
    return Ranks(np.ascontiguousarray(ordered[places.round().astype(int)].T))


def _fit_means(codes: np.ndarray, rows: TrainingRows, seed: int) -> tuple[TargetMeans, np.ndarray]:
    from sklearn.model_selection import GroupKFold

    present = len(np.unique(rows.truth)) if rows.classes else 0
    groups = rows.group
    if groups is None or len(np.unique(groups)) < 5:
        groups = np.arange(len(rows))
    means = TargetEncoder(
        target_type=task_with(present) if present else "continuous",
        cv=list(GroupKFold(5, shuffle=True, random_state=seed).split(codes, groups=groups)),
    )
    cross_fitted = means.fit_transform(codes, rows.truth)
    return TargetMeans.of(means.categories_, means.encodings_, means.target_mean_), cross_fitted
