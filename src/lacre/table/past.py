"""The rows that lags, history and a forecast's target are taken from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.fingerprints import row_hashes
from lacre.columns.text import cell_text
from lacre.table.calendar import Calendar
from lacre.table.panel import Panel
from lacre.table.periods import Timeline


@dataclass(frozen=True)
class Past:
    line: Timeline
    calendar: Calendar
    counted: np.ndarray
    """True for the rows that cleaning leaves in, whether or not they have a target."""
    has_target: np.ndarray

    @cached_property
    def periods(self) -> np.ndarray:
        return self.periods_at(self.line.moments)

    def periods_at(self, moments: np.ndarray) -> np.ndarray:
        periods, timed = np.full(len(moments), np.nan), ~np.isnan(moments)
        periods[timed] = self.calendar.periods(moments[timed])
        return periods

    def panel(self, groups: pd.DataFrame, *newcomers: tuple[pd.DataFrame, np.ndarray]) -> Panel:
        """Our rows by these columns, followed by any new rows, each lot with its moments."""
        lots = [(groups, self.periods), *((g, self.periods_at(m)) for g, m in newcomers)]
        return Panel.of(
            np.concatenate([row_hashes(lot, list(lot)) for lot, _ in lots]),
            np.concatenate([np.where(_nobodys(lot), np.nan, periods) for lot, periods in lots]),
        )

    def one_for_each_cell(self, key: str, panel: Panel, entity: pd.DataFrame) -> np.ndarray:
        """The counted rows, ordered so that the last in each cell is the one to copy from.

        That is its latest row with a target: one without a target stands in only for want of that.
        """
        rows = np.flatnonzero(self.counted & (panel.cell[: len(self.counted)] >= 0))
        cells = panel.cell[rows]
        shared = np.bincount(cells)[cells] > 1
        twins = rows[shared]
        twins = twins[np.lexsort((self.line.moments[twins], self.has_target[twins]))]
        places = pd.DataFrame({"cell": panel.cell[twins], "moment": self.line.moments[twins]})
        places = places.set_axis(twins)[self.has_target[twins]]
        if (repeated := places.duplicated()).any():
            row = repeated.idxmax()
            where = {**entity.iloc[row], self.line.name: self.line.label(self.line.moments[row])}
            example = ", ".join(f"{name} = {cell_text(value)}" for name, value in where.items())
            raise StudyError(
                f"{key} needs one row per entity and period, but two have {example}. Name the "
                "columns that tell them apart under entity, or leave one out under clean."
            )
        return np.concatenate([rows[~shared], twins])


def _nobodys(groups: pd.DataFrame) -> np.ndarray:
    return groups.isna().all(axis=1).to_numpy() & bool(len(groups.columns))
