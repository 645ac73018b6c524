"""A model's predictions with their problems. Every route predicts through this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.names import match_names
from lacre.columns.series_names import AHEAD
from lacre.columns.types import Schema, Spelling
from lacre.model.model import Model
from lacre.model.problems import (
    Problem,
    TrainingRange,
    Wording,
    described,
    misspelt,
    unfamiliar,
    withheld,
)
from lacre.model.row_steps import Recoding

_NULLABLE = {"b": "boolean", "i": "Int64"}


@dataclass(frozen=True)
class Checked:
    """Rows at each step, all indexed by their position."""

    built: pd.DataFrame
    typed: pd.DataFrame
    predictions: pd.DataFrame
    problems: list[Problem]
    predicted: np.ndarray
    """False for the rows that got no prediction."""


class CheckedModel:
    """`profile` has a histogram of each feature in the rows that the model learned from."""

    def __init__(
        self, model: Model, profile: Mapping[str, Mapping[str, Any]], wording: Wording
    ) -> None:
        self.model, self.wording = model, wording
        self.ranges = {name: TrainingRange.of(histogram) for name, histogram in profile.items()}

    def predict(self, raw: pd.DataFrame) -> pd.DataFrame:
        """The predictions for raw rows, ranked among themselves if the study has a ranking."""
        model, rows = self.model, self.check(raw, self.model.features.spelling)
        predictions = rows.predictions
        if model.ranking:
            groups = model.ranking.competition(rows.built, model.identity(rows.built, rows.typed))
            ranks = model.rank_columns(groups, model.task.predicted_in(predictions))
            predictions = with_ranks(predictions, ranks, "problem")
        return predictions.set_axis(raw.index)

    def check(
        self, raw: pd.DataFrame, spelling: Spelling, lookups: Sequence[Problem] = ()
    ) -> Checked:
        """`lookups` are the problems of the columns that were joined to the rows beforehand."""
        model, raw = self.model, raw.rename(columns=str).reset_index(drop=True)
        built, failed = model.built_with_problems(raw, spelling)
        typed, strange = model.typed(built, spelling)
        problems = [replace(p, withholds=self._is_new(p, typed)) for p in (*lookups, *failed)]
        problems += self._in_inputs(raw, spelling)
        if model.horizons and (other := ~typed[AHEAD].isin(model.horizons)).any():
            problems.append(Problem(AHEAD, "unseen", typed[AHEAD][other], withholds=True))
        problems += _strange(model.features.only(list(strange)), built, spelling)
        problems += list(unfamiliar(typed, self.ranges, problems))
        predicted = ~withheld(problems, len(raw))
        predictions = model.predictions(typed if predicted.all() else typed[predicted])
        predictions = with_gaps(predictions, len(raw))
        when = pd.DataFrame(model.forecast_columns(built, spelling), raw.index)
        predictions = pd.concat([when, predictions], axis=1) if len(when.columns) else predictions
        predictions["problem"] = described(problems, len(raw), self.wording)
        return Checked(built, typed, predictions, problems, predicted)

    def _is_new(self, failure: Problem, typed: pd.DataFrame) -> bool:
        """Whether a step never failed in training. An older version shows that by having no blank."""
        name = failure.column
        if name in self.model.never_failed:
            return True
        always_there = name in typed and name in self.ranges and not self.ranges[name].had_blanks
        return always_there and bool(typed[name].iloc[failure.cells.index].isna().all())

    def _in_inputs(self, raw: pd.DataFrame, spelling: Spelling) -> Iterator[Problem]:
        """What no longer shows once the features are built."""
        model, kinds = self.model, self.model.input_kinds(list(raw))
        used = match_names([*model.inputs, *model.id_columns, model.target.name], raw.columns)
        yield from misspelt(raw, match_names(kinds, raw.columns), set(used.values()))
        steps = model.steps.steps if model.steps else []
        recoded = {step.name: step for step in steps if isinstance(step, Recoding)}
        changed = [
            name
            for name, kind in kinds.items()
            if kind in ("number", "date") and (name in recoded or name not in model.features.types)
        ]
        for found in _strange(model.input_schema.only(changed), raw, spelling) if changed else ():
            step, cells = recoded.get(found.column), found.cells
            if len(cells := cells[step.places(cells) < 0] if step else cells):
                yield replace(found, cells=cells)


def _strange(schema: Schema, rows: pd.DataFrame, spelling: Spelling) -> Iterator[Problem]:
    for name, own in match_names(schema.types, rows.columns).items():
        if len(cells := schema.typed(rows[own], spelling, name).strange_cells):
            yield Problem(
                name, "unseen" if schema.kinds[name] == "category" else "unreadable", cells
            )


def with_gaps(some: pd.DataFrame, count: int) -> pd.DataFrame:
    """With a blank row at each position that is lacking. Whole numbers stay whole."""
    if len(some) == count:
        return some
    kinds = {name: _NULLABLE[t.kind] for name, t in some.dtypes.items() if t.kind in _NULLABLE}
    return some.astype(kinds).reindex(range(count))


def with_ranks(predictions: pd.DataFrame, ranks: Mapping[str, Any], before: str) -> pd.DataFrame:
    place = predictions.columns.get_loc(before)
    ranked = predictions.iloc[:, :place].assign(**ranks)
    return pd.concat([ranked, predictions.iloc[:, place:]], axis=1)
