"""`data.join`: for each of our rows, the columns of its one row in another table."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pandas as pd

from lacre.columns.calendar import EvenSteps, WorkingDays, shifted
from lacre.columns.dates import in_zone
from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.keys import find_among
from lacre.columns.names import match_names
from lacre.columns.spans import DAY, Duration
from lacre.columns.text import as_text, cell_text
from lacre.columns.time_axis import JUST_BEFORE, Timeline, Times, TimeScale
from lacre.columns.types import ColumnType, decide_type
from lacre.model.row_steps import Made
from lacre.study.sections.data import Join
from lacre.table.remarks import AssumedZone, Remark, UnmatchedRows
from lacre.table.steps import Step
from lacre.table.time import beside, timeline_of
from lacre.table.windows import Records, taken

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows


class JoinedTable(Step):
    place = 10

    def __init__(self, own: "StudyRows", key: str, join: Join, table: pd.DataFrame) -> None:
        wanted = [*join.their_keys, *join.added.values()]
        found = match_names(wanted, table.columns)
        for name in wanted:
            if name not in found:
                hint = did_you_mean(name, table.columns)
                raise StudyError(f"{key}: '{name}' is not a column of the joined table. {hint}")
        super().__init__(own, key, key)
        self.table = table
        self.by = {ours: found[theirs] for ours, theirs in join.keys.items()}
        self.as_of = (join.times[0], found[join.times[1]]) if join.times else None
        keys = {found[name] for name in join.their_keys}
        listed = {(found[t] if ours == t else ours): found[t] for ours, t in join.added.items()}
        self.columns = listed or {name: name for name in table if name not in keys}

    @classmethod
    def all_in(cls, own: "StudyRows") -> list[Step]:
        entries = enumerate(zip(own.study.data.join, own.sources.joined, strict=True), 1)
        joins: list[Step] = [cls(own, f"data.join[{number}]", *entry) for number, entry in entries]
        if not own.has_entity_table:
            return joins
        by_entity = Join(source="", by=own.study.entity)
        return [cls(own, "data.source", by_entity, own.sources.rows), *joins]

    def clash(self, names: str) -> str:
        return (
            f"{self.key}: the table already has {names}. Give theirs another name, as in columns: "
            "{plane_year: year}, or name the shared ones under `by` if they must match."
        )

    @property
    def outputs(self) -> list[str]:
        return list(self.columns)

    @property
    def inputs(self) -> list[str]:
        return [*self.by, *(self.as_of or ())[:1]]

    def transform(self, rows: "Rows") -> Made:
        found, theirs = self._groups(rows)
        if self.as_of:
            found = self._latest(rows, found, theirs)
        else:
            self._refuse_repeats(theirs, np.zeros(len(theirs)))
        columns = {ours: taken(self.table[name], found) for ours, name in self.columns.items()}
        return Made(columns, found < 0)

    def _groups(self, rows: "Rows") -> tuple[np.ndarray, np.ndarray]:
        """Our rows and theirs, each numbered by their first row with the same keys, or -1."""
        size = len(self.table)
        mine, theirs = np.zeros(len(rows), dtype=int), np.zeros(size, dtype=int)
        for our_name, their_name in self.by.items():
            ours, keys = rows.present(our_name), self.table[their_name]
            if our_name in self._dates:
                ours = ColumnType("date").apply(ours, rows.spelling).values
                keys = ColumnType("date").apply(in_zone(keys, self.study.split.zone)).values
            mine, theirs = (
                np.where((before < 0) | (now < 0), -1, before * size + now)
                for before, now in (
                    (mine, find_among(ours, keys)),
                    (theirs, find_among(keys, keys)),
                )
            )
            distinct, first = np.unique(theirs, return_index=True)
            first = np.append(np.where(distinct < 0, -1, first), -1)
            mine, theirs = (first[pd.Index(distinct).get_indexer(side)] for side in (mine, theirs))
        return mine, theirs

    @cached_property
    def _dates(self) -> set[str]:
        """The keys that are dates on both sides. They match by the local clock, unless both have zones."""

        def times(cells: pd.Series) -> Times | None:
            cells = cells.head(2000)
            return TimeScale(True).read(cells) if decide_type(cells).kind == "date" else None

        pairs = {n: (times(self.own.present(n)), times(self.table[t])) for n, t in self.by.items()}
        return {
            n for n, (a, b) in pairs.items() if a and b and (a.offset is None or b.offset is None)
        }

    @cached_property
    def _times(self) -> tuple[TimeScale, Times]:
        """How we write our time, and their times."""
        assert self.as_of is not None
        sides = self.own.present(self.as_of[0]), self.table[self.as_of[1]]
        ours, theirs = (
            TimeScale.of(name, cells, self.study.split.zone)
            for name, cells in zip(self.as_of, sides, strict=True)
        )
        if ours is None or theirs is None:
            self._refuse_times(*sides)
        if sides[0].isna().all():
            ours = theirs
        elif not (ours.dated and theirs.dated):
            if ours.dates or theirs.dates:
                self._refuse_times(*sides)
            ours = theirs = TimeScale(False)
            low, high = sorted((ours.read(cells).clock for cells in sides), key=np.nanmax)
            if np.nanmin(high) > 10 * np.nanmax(low) > 0:
                self._refuse_times(*sides)
        return ours, theirs.read(sides[1])

    def _refuse_times(self, ours: pd.Series, theirs: pd.Series) -> NoReturn:
        assert self.as_of is not None
        shown = [listing(as_text(side).dropna().unique()[:2]) for side in (ours, theirs)]
        raise StudyError(
            f"{self.key}: as_of needs times on both sides, or numbers that count in one unit, but "
            f"our '{self.as_of[0]}' holds {shown[0]} and their '{self.as_of[1]}' holds {shown[1]}."
        )

    def _latest(self, rows: "Rows", mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        assert self.as_of is not None
        scale, their_times = self._times
        self._refuse_repeats(theirs, their_times.instants)
        ours = scale.read(rows.present(self.as_of[0]), rows.spelling).beside(their_times)
        asked = ours.instants + self._rest_of_period(rows)
        records = Records(theirs, np.where(theirs < 0, np.nan, their_times.instants))
        window = records.window(mine, np.full(len(rows), -np.inf), np.nextafter(asked, np.inf))
        return records.last(window, np.argsort(their_times.instants, kind="stable"))

    def _rest_of_period(self, rows: "Rows") -> np.ndarray | float:
        """A forecast's row that names a period stands at its end, or at the end of its year."""
        study, own = self.study, self.own
        if not (self.as_of and self.as_of[0] == study.time_column and own.asked_at_end):
            return 0.0
        line = beside(self._line, rows.present(self.as_of[0]), rows.spelling)
        if not line.axis.scale.dated or not isinstance(line.axis.calendar, EvenSteps | WorkingDays):
            return 0.0
        now, clock = line.times.instants, line.times.clock
        longest = (
            Duration(months=12)
            if isinstance(line.axis.calendar, EvenSteps)
            else Duration(seconds=DAY)
        )
        rest = np.minimum(line.starts(line.periods + 1) - now, shifted(clock, longest) - clock)
        return np.where(line.starts(line.periods) == now, rest - JUST_BEFORE, 0)

    @cached_property
    def _line(self) -> Timeline:
        """Of all our rows, since the filters that choose among them may read this very join."""
        return timeline_of(self.study, self.own.frame(self.study.split.column))

    def _refuse_repeats(self, groups: np.ndarray, times: np.ndarray) -> None:
        repeated = pd.DataFrame({"group": groups, "time": times}).duplicated()
        repeated &= (groups >= 0) & ~np.isnan(times)
        if not repeated.any():
            return
        row, names = int(repeated.argmax()), [*self.by.values(), *(self.as_of or ())[1:]]
        example = ", ".join(f"{name} = {cell_text(self.table[name].iloc[row])}" for name in names)
        if self.key == "data.source":
            raise StudyError(
                f"with snapshots, data.source has one row for each entity, but two have {example}."
            )
        raise StudyError(
            f"{self.key}: the joined table has more than one row with {example} ({repeated.sum():,} "
            "repeats in all), and a join may not add rows. Add the column that tells them apart "
            "to `by`, or use `as_of` if they are measurements at different times."
        )

    def remarks(self) -> Iterator[Remark]:
        own, wanted = self.own, self.own.wanted
        if len(lost := np.flatnonzero(wanted & own.run(self).failed)):
            keys = own.frame(self.inputs).iloc[lost].astype(object)
            commonest = keys.value_counts(dropna=False).index[:5]
            examples = [
                " / ".join("" if pd.isna(v) else cell_text(v) for v in k) for k in commonest
            ]
            yield UnmatchedRows(
                self.key, self.inputs, self.outputs, len(lost), int(wanted.sum()), examples
            )
        if self.as_of:
            sides = self._times[0].read(own.present(self.as_of[0])), self._times[1]
            zoned = [
                n for n, times in zip(self.as_of, sides, strict=True) if times.offset is not None
            ]
            if len(zoned) == 1 and any(times.of_the_day for times in sides):
                yield AssumedZone(self.key, zoned[0], self.as_of[sides[0].offset is not None])
