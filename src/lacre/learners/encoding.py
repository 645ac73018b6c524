"""Typed columns to a matrix, in the form that suits a learner. Always fitted inside the fold."""

from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    StandardScaler,
    TargetEncoder,
)

from lacre.learners.learner import Inputs
from lacre.model.encoder import Encoder, Levels, Ranks, as_matrix, squash
from lacre.samples.training_rows import TrainingRows

# How many levels a category may have before its mean target stands in for the rest of them.
_ONE_HOT = {"scaled": 100, "contrasts": 100, "trees": 12}
_ONE_HOT |= {"smooth": 40, "squashed": 40, "straight": 40}
_TEXT_COMPONENTS = 16
_ROWS_AT_ONCE = 60_000


def encode(
    rows: TrainingRows, inputs: Inputs, seed: int, *, scale: bool = True
) -> tuple[Encoder, np.ndarray]:
    """A fitted encoder, and the rows' own matrix with any target encoding cross-fitted."""
    with sklearn.config_context(enable_metadata_routing=True):
        blocks = _Blocks(rows, inputs, seed, scale)
        steps = [*blocks.categories(), *blocks.numbers(), *blocks.dates(), *blocks.texts()]
    transformer = ColumnTransformer(steps, sparse_threshold=0)
    with sklearn.config_context(enable_metadata_routing=bool(blocks.metadata)):
        matrix = transformer.fit_transform(rows.features, rows.truth, **blocks.metadata)
    categories = len(blocks.named("category")) if inputs == "native" else 0
    return Encoder(transformer, categories), as_matrix(matrix)


def encode_in_parts(
    rows: TrainingRows, positions: np.ndarray, inputs: Inputs, seed: int
) -> tuple[Encoder, np.ndarray]:
    """Like `encode`, for some of the rows, without ever holding a second copy of a large table.

    The encoder then learns from a sample, in which every level of every category occurs.
    """
    if len(positions) <= _ROWS_AT_ONCE:
        return encode(rows.take(positions), inputs, seed)
    first = np.random.default_rng(seed).random(len(positions)) < _ROWS_AT_ONCE / len(positions)
    coded = [rows.features[n].to_numpy() for n, kind in rows.kinds.items() if kind == "category"]
    for codes in [*coded, *[rows.truth] * bool(rows.classes)]:
        first |= ~pd.Index(codes[positions]).duplicated()
    encoder, head = encode(rows.take(positions[first]), inputs, seed)
    matrix = np.empty((len(positions), head.shape[1]), np.float32)
    matrix[first] = head
    del head
    for part in np.array_split(np.flatnonzero(~first), 2 * len(positions) // _ROWS_AT_ONCE):
        if len(part):
            matrix[part] = encoder.transform(rows.features.iloc[positions[part]])
    return encoder, matrix


def sources(encoder: Encoder) -> list[str]:
    """For `trees` inputs: the column of the table behind each column of the matrix."""
    found: list[str] = []
    for block, step, names in encoder.transformer.transformers_:
        span = encoder.transformer.output_indices_[block]
        if not (width := span.stop - span.start):
            continue
        if isinstance(names, str):
            found += [names] * width
        elif block == "levels":
            found += np.repeat(names, step.widths_).tolist()
        elif block == "means":
            found += [name for name in names for _copy in range(width // len(names))]
        else:
            blanks = step[0].indicator_.features_ if width > len(names) else []
            found += [*names, *(names[place] for place in blanks)]
    return found


class _Blocks:
    def __init__(self, rows: TrainingRows, inputs: Inputs, seed: int, scale: bool) -> None:
        self.rows, self.inputs, self.seed = rows, inputs, seed
        self.scale = scale and inputs not in ("trees", "native")
        self.metadata: dict[str, np.ndarray] = {}

    def named(self, kind: str) -> list[str]:
        return [name for name, its in self.rows.kinds.items() if its == kind]

    def _scaled(self) -> list[Any]:
        if not self.scale:
            return []
        if self.rows.weight is not None:
            self.metadata["sample_weight"] = self.rows.weight
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        if self.inputs in ("scaled", "contrasts", "straight"):
            return [scaler]
        return [scaler, FunctionTransformer(squash, feature_names_out="one-to-one")]

    def _filled(self) -> list[Any]:
        if self.inputs == "native":
            return []
        return [SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)]

    def numbers(self) -> list[Any]:
        names = self.named("number")
        if not names:
            return []
        blanks = self.rows.features[names].isna().any().any()
        # A median is a sort; where nothing is blank, the mean serves the rare blank at predict.
        fill = self._filled() if blanks or self.inputs == "native" else [SimpleImputer()]
        steps = self._scaled()
        if self.inputs == "smooth":
            ranked = make_pipeline(Ranks(), *self._scaled())
            steps = [make_union(make_pipeline(*steps), ranked)]
        return [
            ("numbers", make_pipeline(*fill, *steps) if fill or steps else "passthrough", names)
        ]

    def categories(self) -> list[Any]:
        names = self.named("category")
        if not names:
            return []
        if self.inputs == "native":
            return [("codes", Levels(), names)]
        most, codes = _ONE_HOT[self.inputs], self.rows.features[names].to_numpy()
        levels = (np.count_nonzero(np.bincount(column + 1)) for column in codes.T)
        many = [name for name, count in zip(names, levels, strict=True) if count > most]
        blocks: list[Any] = [("levels", Levels(most, self.inputs == "contrasts"), names)]
        if many:
            kinds = {0: "continuous", 2: "binary"}
            present = len(np.unique(self.rows.truth)) if self.rows.classes else 0
            groups = self.rows.group
            if groups is None or len(np.unique(groups)) < 5:
                groups = np.arange(len(self.rows))
            self.metadata["groups"] = groups
            means = TargetEncoder(
                target_type=kinds.get(present, "multiclass"),
                cv=GroupKFold(5, shuffle=True, random_state=self.seed),
            )
            blocks.append(("means", make_pipeline(means, *self._scaled()), many))
        return blocks

    def _each(self, kind: str, name: str, encoder: Any, fill: list[Any]) -> Any:
        position = list(self.rows.kinds).index(name)
        return f"{kind}{position}", Pipeline([*_numbered([encoder, *fill, *self._scaled()])]), name

    def dates(self) -> list[Any]:
        if not (names := self.named("date")):
            return []
        from skrub import DatetimeEncoder

        return [
            self._each("date", name, DatetimeEncoder(add_weekday=True), self._filled())
            for name in names
        ]

    def texts(self) -> list[Any]:
        if not (names := self.named("text")):
            return []
        from skrub import StringEncoder

        usable = [name for name in names if self.rows.features[name].nunique() > 1]
        return [
            self._each("text", name, StringEncoder(_TEXT_COMPONENTS, random_state=self.seed), [])
            for name in usable
        ]


def _numbered(steps: list[Any]) -> list[tuple[str, Any]]:
    return [(f"step{number}", step) for number, step in enumerate(steps)]
