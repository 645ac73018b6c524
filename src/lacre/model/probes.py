"""Made-up rows with a model's answers to them, which it must give again whenever it is loaded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.types import ColumnType
from lacre.model.model import Model

_ROWS = 16
_SENTENCES = (
    "The question was whether anything good would come of these little changes, and when",
    "Não sabemos quando a situação das pessoas vai melhorar, mas o país está muito diferente",
)
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Probes:
    cells: dict[str, Any]
    answers: dict[str, np.ndarray]

    def hold_for(self, model: Model) -> bool:
        """Another processor rounds otherwise, which may tip one row over a tree's cut."""
        found, same = _answers(model, self.cells), []
        for name, expected in self.answers.items():
            known = expected[np.isfinite(expected)]
            spread = np.ptp(np.quantile(known, [0.25, 0.75])) if len(known) else 0
            leeway = _ROUNDING * (1 if model.target.classes else 10 * spread)
            same.append(np.isclose(found[name], expected, _ROUNDING / 10, leeway, equal_nan=True))
        return bool((~np.all(same, axis=0)).mean() <= 1 / _ROWS)


def make_probes(model: Model, typed: pd.DataFrame) -> Probes:
    """Each cell is drawn by itself. `typed` only says between which values a column mostly lies."""
    rng = np.random.default_rng(0)
    types = {name: ColumnType(kind) for name, kind in model.input_kinds().items()}
    cells = {
        name: _made_up(column, typed.get(name), rng)
        for name, column in (types | model.features.types).items()
    }
    return Probes(cells, _answers(model, cells))


def _made_up(column: ColumnType, known: pd.Series | None, rng: np.random.Generator) -> Any:
    """Two cells are blank, and two of a category are unseen."""
    blank = np.isin(np.arange(_ROWS), rng.choice(range(2, _ROWS), 2, replace=False))
    if column.kind in ("category", "text"):
        words = " ".join(_SENTENCES).split()
        texts = [" ".join(rng.choice(words, 12)) for _row in range(_ROWS)]
        if levels := column.levels:
            texts[2:] = [levels[place] for place in rng.integers(len(levels), size=_ROWS - 2)]
        return [None if gone else text for gone, text in zip(blank, texts, strict=True)]
    dated = column.kind == "date"
    some = [] if known is None else known.iloc[:: len(known) // 2000 + 1].dropna()
    values = np.asarray(some, "M8[h]" if dated else float)
    usual = values.astype(float) if len(values) else [3e5, 5e5] if dated else [0, 100]
    knots = np.quantile(usual, np.linspace(0.05, 0.95, 7))
    drawn = np.interp(rng.uniform(0, 6, _ROWS), np.arange(7), knots)
    if dated:
        return np.where(blank, np.datetime64("NaT", "us"), drawn.astype(int).astype("M8[h]"))
    return np.where(blank, np.nan, drawn)


def _answers(model: Model, cells: dict[str, Any]) -> dict[str, np.ndarray]:
    """For the rows as features and, if the model has steps, as what those steps take."""
    rows = pd.DataFrame(cells, pd.RangeIndex(_ROWS))
    both = [model.typed(each)[0] for each in ([rows, model.built(rows)] if model.steps else [rows])]
    predicted = model.predictions(pd.concat(both, ignore_index=True))
    numbers = predicted.drop(columns=["prediction"] * bool(model.target.classes))
    return {name: each.to_numpy() for name, each in numbers.select_dtypes("float").items()}
