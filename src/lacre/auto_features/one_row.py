"""Proposals that need one row only: ratios, differences, days between dates, and peers."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

import numpy as np
import pandas as pd

from lacre.auto_features.proposal import Names, Proposal, sql_name, sql_value
from lacre.columns.spans import DAY
from lacre.columns.spelling import PLAIN
from lacre.columns.text import is_number
from lacre.columns.types import Kind
from lacre.judging.result import AutoFeature
from lacre.study.schema import Study
from lacre.table.deriving import operand_for
from lacre.tasks.task import rounded

_MOST = {"number": 8, "category": 3, "date": 6}
_MOST_LEVELS, _FEWEST_PEERS = 40, 10


class OneRow:
    """`kinds` lists the columns that may be used, the strongest first. `cells` has their cells."""

    def __init__(
        self, study: Study, cells: Mapping[str, pd.Series], kinds: Mapping[str, Kind], names: Names
    ) -> None:
        self._time, self._names, self._years = study.time_column, names, {}
        self._of: dict[str, dict[str, pd.Series]] = {kind: {} for kind in _MOST}
        for name, kind in kinds.items():
            if kind in _MOST and (typed := _as_operand(study, name, cells[name], kind)) is not None:
                if kind == "number" and _are_years(typed):
                    self._years[name] = typed
                if len(self._of[kind]) < _MOST[kind]:
                    self._of[kind][name] = typed

    def proposals(self) -> Iterator[Proposal]:
        yield from self._times()
        numbers = {name: cells for name, cells in self._of["number"].items() if name != self._time}
        for first, second in combinations(numbers, 2):
            yield from self._pair(first, second)
        for number, category in product(list(numbers)[:5], self._of["category"]):
            yield from self._beside_peers(number, category)

    def ages(self) -> Iterator[Proposal]:
        """How long before or after the row's own time each other time lies."""
        return (each for each in self._times() if self._time in each.feature.made_from)

    def _new(self, words: str, sql: str, columns: list[str], values: pd.Series) -> Proposal:
        """`words` and `sql` have a {} for each column."""
        feature = AutoFeature(
            name=self._names.new(words.format(*columns)),
            definition=sql.format(*map(sql_name, columns)),
            section="derive",
            made_from=columns,
        )
        return Proposal(feature, values.to_numpy(float, na_value=np.nan))

    def _times(self) -> Iterator[Proposal]:
        dates = self._of["date"]
        for pair in combinations(dates, 2):
            start, end = sorted(pair, key=lambda name: dates[name].median())
            days = (dates[end] - dates[start]).dt.total_seconds() / DAY
            timed = any((dates[name].dt.normalize() < dates[name]).any() for name in pair)
            sql = "(epoch({1}) - epoch({0})) / 86400" if timed else "date_diff('day', {0}, {1})"
            yield self._new("days from {} to {}", sql, [start, end], days)
        if (now := self._time) in dates or now in self._years:
            year = dates[now].dt.year if now in dates else self._years[now]
            sql = "year({1}) - {0}" if now in dates else "{1} - {0}"
            for name, then in self._years.items():
                if name != now:
                    yield self._new("years since {}", sql, [name, now], year - then)

    def _pair(self, *pair: str) -> Iterator[Proposal]:
        numbers = self._of["number"]
        first, second = (numbers[name] for name in pair)
        if 0.2 < first.std() / second.std() < 5:
            yield self._new("{} minus {}", "{} - {}", [*pair], first - second)
        above, below = sorted(pair, key=lambda name: (numbers[name] > 0).mean())
        if numbers[below].min() >= 0 and (numbers[below] > 0).mean() > 0.5:
            ratio = numbers[above] / numbers[below].where(numbers[below] != 0)
            yield self._new("{} per {}", "{} / nullif({}, 0)", [above, below], ratio)
        if first.abs().max() * second.abs().max() < 1e15:  # whole numbers must not overflow
            yield self._new("{} times {}", "{} * {}", [*pair], first * second)

    def _beside_peers(self, number: str, category: str) -> Iterator[Proposal]:
        values, levels = self._of["number"][number], self._of["category"][category]
        peers = values.groupby(levels).agg(["mean", "count"]).nlargest(_MOST_LEVELS, "count")
        peers = peers[peers["count"] >= _FEWEST_PEERS].sort_index()
        if len(peers) < 2 or peers["count"].sum() < len(values) / 2:
            return
        *means, overall = rounded(np.append(peers["mean"], values.mean()), 4)
        by_level = dict(zip(peers.index.tolist(), means, strict=True))
        cases = " ".join(f"when {sql_value(k)} then {sql_value(v)}" for k, v in by_level.items())
        cases = cases.replace("{", "{{").replace("}", "}}")
        if len(cases) < 5000:
            sql = f"{{}} - case {{}} {cases} else {sql_value(overall)} end"
            usual = levels.map(by_level).astype(float).fillna(overall)
            yield self._new("{} minus its mean by {}", sql, [number, category], values - usual)


def _as_operand(study: Study, name: str, raw: pd.Series, kind: Kind) -> pd.Series | None:
    """The column as an expression sees it, unless that makes it another kind or it hardly varies."""
    operand, cells = operand_for(study, name, raw)
    coded = kind == "category" and is_number(raw)
    if not coded and (operand.kind != kind or operand.type == "boolean"):
        return None
    typed = operand.typed(cells, PLAIN).reset_index(drop=True)
    return typed if typed.nunique() > (2 if kind == "number" else 1) else None


def _are_years(values: pd.Series) -> bool:
    return bool(values.min() >= 1700 and values.max() <= 2100 and not (values % 1).any())
