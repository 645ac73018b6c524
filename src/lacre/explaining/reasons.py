"""Why a row got its prediction: what each column adds to it, over the average prediction.

These are Shapley values, approximated at a fixed cost. A column's part is the mean of what it adds
when it is the first to be known and when it is the last. That is exact for a model whose columns
add up, or interact only in pairs. The first comes from one curve a column, whatever the number of
rows; the last takes a few more predictions for each row, and only the leading columns get it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lacre.columns.types import Kind
from lacre.explaining.background import Background, Link, Marginal, as_feature, as_plain, averages
from lacre.explaining.variations import varied
from lacre.explaining.words import leading_words
from lacre.library_warnings import data_warnings_hidden
from lacre.model.design import design
from lacre.model.model import Model
from lacre.model.predictors import one_fit_each
from lacre.tasks.task import task_of

_PREDICTIONS_A_ROW = 24
_CONTEXTS = 16
_TEXTS_AT_ONCE = 100
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class _MainEffect:
    """What one column adds when nothing else is known of a row."""

    kind: Kind
    values: np.ndarray
    shares: np.ndarray
    effects: np.ndarray
    """A row for each value, and a column for each class."""
    variance: np.ndarray
    """For each class, how much the column moves the prediction, interactions included."""

    def at(self, plain: np.ndarray) -> np.ndarray:
        """The effect at these values, or NaN for a text or a rare level that the curve does not hold."""
        if self.kind in ("category", "text"):
            places = pd.Index(self.values).get_indexer(plain)
            return np.where(places[:, None] < 0, np.nan, self.effects[places])
        *known, blank = range(len(self.values))
        lines = [np.interp(plain, self.values[known], curve) for curve in self.effects[known].T]
        return np.where(np.isnan(plain)[:, None], self.effects[blank], np.column_stack(lines))

    def stand_ins(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The places of a few values that represent the column, and their weights."""
        usual = np.flatnonzero(self.shares)
        if len(usual) <= count:
            return usual, self.shares[usual]
        places, times = np.unique(_evenly(self.shares, count), return_counts=True)
        return places, times / count


class Reasoner:
    """Works out a row's reasons from that row and the version alone, never from the rest of its batch."""

    def __init__(self, model: Model, background: Background) -> None:
        self.model, self.kinds = model, model.features.kinds
        self.quick = one_fit_each(model.predictor)
        self.probes = {n: _probes(kind, background.columns[n]) for n, kind in self.kinds.items()}
        with data_warnings_hidden():
            self.averages = background.averages or averages(model, self._typical(1000))
            self.link = Link(model, self.averages.log_odds)
            self.main = self._main_effects()
        leading = sorted(self.main, key=lambda name: -self.main[name].variance.sum())
        each = int(np.clip(_PREDICTIONS_A_ROW // max(len(leading), 1), 2, 8))
        self.stand_ins = {
            name: self.main[name].stand_ins(each) for name in leading[: _PREDICTIONS_A_ROW // each]
        }

    def reasons(
        self, typed: pd.DataFrame, count: int, progress: Callable[[int], None] | None = None
    ) -> pd.DataFrame:
        """The columns `reason_1`, `reason_1_effect` and so on, the largest effect first.

        A model that reads text also has `reason_1_words`, for the reasons that are texts.
        """
        effects = self.effects(typed, progress).to_numpy()
        order = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
        names, columns = pd.array(list(self.kinds), dtype="str"), {}
        for number, places in enumerate(order.T, 1):
            columns[f"reason_{number}"] = names[places]
            columns[f"reason_{number}_effect"] = effects[np.arange(len(typed)), places]
            if "text" in self.kinds.values():
                columns[f"reason_{number}_words"] = self._words(typed, places, effects)
        return pd.DataFrame(columns, index=typed.index)

    def _words(self, typed: pd.DataFrame, places: np.ndarray, effects: np.ndarray) -> Any:
        features, found = design(self.model.features, typed), np.full(len(typed), None)
        for place, (name, kind) in enumerate(self.kinds.items()):
            rows = np.flatnonzero((places == place) & (kind == "text"))
            for start in range(0, len(rows), _TEXTS_AT_ONCE):
                some = features.iloc[part := rows[start : start + _TEXTS_AT_ONCE]]
                with data_warnings_hidden():
                    linked = self.link.predict(self.model.predictor, some)
                    codes, signs = (
                        self.model.task.explained_class(linked),
                        np.sign(effects[part, place]),
                    )
                    found[part] = leading_words(self._quickly, some, name, codes, signs)
        return pd.array(found, dtype="str")

    def effects(
        self, typed: pd.DataFrame, progress: Callable[[int], None] | None = None
    ) -> pd.DataFrame:
        """What each column adds to the value, to the probability of the event or, among several
        classes, to the probability of the predicted one."""
        features, found = (
            design(self.model.features, typed),
            np.zeros((len(typed), len(self.kinds))),
        )
        cells = _PREDICTIONS_A_ROW * max(len(self.kinds), 1)
        step = int(np.clip(_CELLS_AT_ONCE // cells, 100, 2000))
        for start in range(0, len(typed) if self.kinds else 0, step):
            some = features.iloc[start : start + step].reset_index(drop=True)
            with data_warnings_hidden():
                found[start : start + step] = self._effects(some)
            if progress:
                progress(len(some))
        return pd.DataFrame(found, index=typed.index, columns=list(self.kinds))

    def _typical(self, count: int) -> pd.DataFrame:
        """Made-up rows, in which each column takes its values in their usual shares."""
        rng = np.random.default_rng(0)
        columns = {
            name: as_feature(self.kinds[name], values[rng.permutation(_evenly(shares, count))])
            for name, (values, shares) in self.probes.items()
        }
        return pd.DataFrame(columns, index=range(count))

    def _main_effects(self) -> dict[str, _MainEffect]:
        changes = [
            (name, as_feature(self.kinds[name], values).array)
            for name, (values, _shares) in self.probes.items()
        ]
        outputs = varied(self._quickly, self._typical(_CONTEXTS), changes)
        found = {}
        for (name, (values, shares)), output in zip(self.probes.items(), outputs, strict=True):
            centred = output - np.tensordot(shares, output, 1)
            variance = shares @ (centred**2).mean(axis=1)
            found[name] = _MainEffect(self.kinds[name], values, shares, centred.mean(1), variance)
        return found

    def _quickly(self, features: pd.DataFrame) -> np.ndarray:
        return self.link.predict(self.quick, features)

    def _effects(self, features: pd.DataFrame) -> np.ndarray:
        linked = self.link.predict(self.model.predictor, features)
        rows = np.arange(len(features))
        code = task_of(self.model.target).explained_class(linked)
        parts = self._parts(features)[:, rows, code].T
        own, centre = linked[rows, code], np.array(self.averages.linked)[code]
        variance = _shares(np.array([main.variance for main in self.main.values()]).T[code])
        # What higher interactions leave over goes to the columns that are at work in this row.
        parts += (own - centre - parts.sum(axis=1))[:, None] * _shares(
            abs(parts) + 1e-12 * variance
        )
        # From log-odds or logs to the user's units, along the line from the centre to this row.
        reach = np.where(abs(own - centre) > 1e-6, own - centre, 1e-6)
        if self.link.log_odds or self.model.scale.log:
            parts *= ((self.link.in_units(centre + reach) - self.link.in_units(centre)) / reach)[
                :, None
            ]
        # A curved scale sets the average prediction apart from the prediction at the centre, and
        # each column has a part in that gap as large as its variance.
        wanted = self.link.in_units(own) - np.array(self.averages.prediction)[code]
        return parts + (wanted - parts.sum(axis=1))[:, None] * variance

    def _parts(self, features: pd.DataFrame) -> np.ndarray:
        """Each column's contribution on the linked scale, indexed by column, row and class."""
        parts = {n: main.at(as_plain(main.kind, features[n])) for n, main in self.main.items()}
        changes = [
            (name, as_feature(self.kinds[name], self.main[name].values[places]).array)
            for name, (places, _weights) in self.stand_ins.items()
        ]
        own, outputs = self._quickly(features), varied(self._quickly, features, changes)
        for (name, (places, weights)), output in zip(self.stand_ins.items(), outputs, strict=True):
            # A few stand-ins miss the column's mean, by an amount that its curve tells.
            last = own - np.tensordot(weights, output - self.main[name].effects[places, None], 1)
            parts[name] = np.where(np.isnan(parts[name]), last, (parts[name] + last) / 2)
        return np.nan_to_num(np.array(list(parts.values())))


def _probes(kind: Kind, marginal: Marginal) -> tuple[np.ndarray, np.ndarray]:
    """The values at which a column's curve is measured, with their shares. A blank comes last."""
    values = np.array(marginal.values, dtype=object if kind == "text" else float)
    shares = pd.Series(marginal.shares, values).groupby(level=0, dropna=False).sum()
    if kind == "category":
        shares = shares.reindex(shares.index.union([-1.0]), fill_value=0)
    elif kind != "text":
        known = shares.index.dropna().tolist() or [0.0]
        # Beyond the data a line goes on while a tree stays flat; these points follow either.
        far = np.array([1, 1000] if kind == "number" else [0.5]) * (known[-1] - known[0] or 1)
        ends = [*(known[0] - far[::-1]), *known, *(known[-1] + far), np.nan]
        shares = shares.reindex(ends, fill_value=0)
    return shares.index.to_numpy(values.dtype), shares.to_numpy()


def _evenly(shares: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(shares.cumsum(), (np.arange(count) + 0.5) / count)


def _shares(sizes: np.ndarray) -> np.ndarray:
    sizes = sizes + 1e-300
    return sizes / sizes.sum(axis=1, keepdims=True)
