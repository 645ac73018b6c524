"""A first study for a file that follows one number, or a few, from period to period."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from lacre.actions.starter.draft import Draft, RowTime, quoted
from lacre.columns.calendar import EvenSteps, WorkingDays
from lacre.columns.text import is_number
from lacre.columns.time_axis import Timeline
from lacre.table.periods import inferred_axis

_USUAL_STEPS = {"year": 3, "quarter": 4, "month": 12, "week": 13, "day": 14, "hour": 24}
_SHORTEST = 12
# A file with more columns that change over time is a panel, whose point is those columns.
_MOST_OTHERS = 3


@dataclass(frozen=True)
class Series:
    draft: Draft
    time: RowTime
    target: str
    entity: list[str]
    period: str
    length: int
    """The number of periods in the median series."""
    likely: bool
    """Whether the file looks like series, rather than merely allowing that reading."""

    def lines(self) -> Iterator[str]:
        yield "data:"
        yield from self.draft.source_lines("  ")
        yield from self.time.derive_lines()
        yield f"target: {quoted(self.target)}"
        if self.entity:
            yield f"entity: {quoted(self.entity)}  # tells the series apart"
        yield f"split: {{by: time, column: {quoted(self.time.name)}}}  # period: {self.period}"
        steps = max(min(_USUAL_STEPS.get(self.period, 5), self.length // 6), 1)
        yield f"forecast: {{steps: {steps}}}  # how many periods to predict"
        yield "# features: {known_ahead: []}  # columns whose future is known, such as holidays"
        yield "score: {output: forecast.csv}  # written by `lacre score`"


def series_in(draft: Draft, target: str | None) -> Series | None:
    """None unless some columns part the rows into series, each with one number for each period."""
    if not (time := draft.time):
        return None
    placed = ~np.isnan(time.times.clock)
    rows = draft.rows.drop(columns=time.columns)
    if (entity := _entity(draft, time, target)) is None:
        return None
    whose = rows.groupby(entity or np.zeros(len(rows)), dropna=False)
    changing = [name for name in rows if name not in entity and whose[name].nunique().max() > 1]
    amounts = [name for name in changing if is_number(rows[name]) and rows[name].nunique() > 10]
    target = target or (amounts[0] if len(amounts) == 1 else None)
    if target not in changing or not is_number(rows[target]):
        return None
    times, numbers = time.scale.read(time.scale.cells(time.times)[placed]), whose.ngroup()[placed]
    axis = inferred_axis(time.name, time.scale, times, numbers.to_numpy())
    if not isinstance(axis.calendar, EvenSteps | WorkingDays):
        return None
    periods = pd.Series(Timeline(axis, times).periods, numbers.index).sort_values()
    unbroken = (periods.groupby(numbers).diff().dropna() == 1).mean() > 0.9
    length, period = int(whose.size().median()), axis.calendar.name
    others = [name for name in changing if name != target]
    # Yearly figures with a second measure beside them, such as a country's, are the classic panel.
    panel = len(others) > _MOST_OTHERS or ("year" in period and len(amounts) > 1)
    likely = unbroken and length >= _SHORTEST and target in amounts and not panel
    return Series(draft, time, str(target), entity, period, length, bool(likely))


def _entity(draft: Draft, time: RowTime, target: str | None) -> list[str] | None:
    """The fewest columns that, with the time, tell all rows apart."""
    counts = draft.labels(target)
    names = [name for name, count in counts.items() if 1 < count <= len(draft.rows) / 4]
    codes = pd.DataFrame({name: pd.factorize(draft.rows[name])[0] for name in names[:8]})
    codes = codes.reindex(range(len(draft.rows))).assign(**{time.name: time.times.clock})
    for size in range(4):
        for chosen in map(list, combinations(names[:8], size)):
            keys = codes[[*chosen, time.name]]
            # Most choices fail on the first rows, which spares a pass over the whole file.
            if keys[:5000].duplicated().any() or keys.duplicated().any():
                continue
            if not chosen or len(codes[chosen].drop_duplicates()) <= len(codes) / 4:
                return chosen
    return None
