"""The rows of a study, and their columns, each made by its step when it is first asked for.

A row is a question about an entity, asked at a time. `StudyRows` are the questions that a study
learns from, and other `Rows` are new ones, whose steps look things up in those.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from lacre.columns.dates import in_zone
from lacre.columns.errors import StudyError
from lacre.columns.fingerprints import row_hashes
from lacre.columns.keys import group_hashes
from lacre.columns.names import match_names
from lacre.columns.numbers import as_numbers
from lacre.columns.series_names import AHEAD
from lacre.columns.spelling import PLAIN, Spelling
from lacre.columns.target import Target
from lacre.columns.text import cell_text, is_number
from lacre.columns.time_axis import TimeAxis, Timeline, TimeScale
from lacre.columns.types import ColumnType
from lacre.columns.values import blank_out
from lacre.model.row_steps import Made
from lacre.series.histories import Histories
from lacre.study.schema import Study
from lacre.study.sections.events import AS_OF
from lacre.table.events import EventTable
from lacre.table.filters import filtered_columns, passes
from lacre.table.horizons import horizons_of
from lacre.table.labels import tidy_labels
from lacre.table.lineage import Lineage
from lacre.table.snapshots import as_known, scale_of_fact, snapshot_rows
from lacre.table.steps import Step
from lacre.table.steps.derive import Condition
from lacre.table.steps.join import JoinedTable
from lacre.table.steps.recode import Recode
from lacre.table.summaries import Past
from lacre.table.targets import event_in, task_choice
from lacre.table.time import arrivals, beside, continued, timeline_of
from lacre.table.windows import Records, Window


@dataclass(frozen=True)
class Sources:
    """A study's table as it was read, the table of each entry of `data.join`, and the events."""

    rows: pd.DataFrame
    joined: list[pd.DataFrame] = field(default_factory=list)
    events: dict[str, "Sources"] = field(default_factory=dict)


@dataclass(frozen=True)
class Decided:
    """What a model has settled for good, and must find again whenever its table is built."""

    target: Target
    axis: TimeAxis | None = None


class Rows:
    own: "StudyRows"
    study: Study

    def __init__(self, own: "StudyRows", given: pd.DataFrame, spelling: Spelling) -> None:
        self.own, self.study, self.spelling = own, own.study, spelling
        self.given = given.reset_index(drop=True)
        self._start()

    def _start(self) -> None:
        self.made: dict[Step, Made] = {}
        """What each step has made so far, in the order in which they finished."""
        self.windows: dict[tuple[object, ...], Window] = {}
        """Kept, because many summaries look through the same window."""
        self._raw: dict[str, pd.Series] = {}
        self._groups: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.given)

    def __getitem__(self, name: str) -> pd.Series:
        """A column, after `recode`."""
        recode = self.own.recodes.get(name)
        return self.run(recode).columns[name] if recode else self.raw(name)

    def raw(self, name: str) -> pd.Series:
        """A column before `recode`: as the rows bring it, or else as its step makes it."""
        if name not in self._raw:
            if (place := self._place_of(name)) is None:
                cells = self.run(self.own.lineage.steps[name]).columns[name]
            else:
                cells = self.given.iloc[:, place]
            cells = in_zone(cells, self.study.split.zone).set_axis(self.given.index).rename(name)
            if self.study.events and self._has_time and (scale := self.own.dated_facts.get(name)):
                cells = as_known(
                    cells, scale, self.line.times, self.spelling if place is not None else PLAIN
                )
            self._raw[name] = cells
        return self._raw[name]

    @cached_property
    def _has_time(self) -> bool:
        if self.study.snapshots:
            return self.brings(AS_OF)
        lineage = self.own.lineage
        needed = lineage.behind(self.study.split.column) - {*lineage.steps}
        return all(map(self.brings, self.study.split.column)) or all(map(self.brings, needed))

    @property
    def asked_for(self) -> list[str]:
        """The columns that something has read so far."""
        return list(self._raw)

    def _place_of(self, name: str) -> int | None:
        own = name if name in self._places else match_names([name], self._places).get(name)
        return None if own is None else self._places[own]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {str(name): place for place, name in reversed([*enumerate(self.given.columns)])}

    def brings(self, name: str) -> bool:
        return self._place_of(name) is not None

    def run(self, step: Step) -> Made:
        if step not in self.made:
            self.made[step] = step.transform(self)
        return self.made[step]

    def present(self, name: str) -> pd.Series:
        """A column with its codes for "missing" made blank."""
        return blank_out(self[name], self.study.missing_in(name))

    def numbers(self, name: str) -> np.ndarray:
        cells = ColumnType("number").apply(self.present(name), self.spelling).values
        return cells.to_numpy(float, na_value=np.nan)

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self[name] for name in names}, self.given.index, copy=False)

    def groups(self, per: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's group by these columns, and whether it has one."""
        if tuple(per) not in self._groups:
            keys = pd.DataFrame({name: self.present(name) for name in per}, self.given.index)
            named = keys.notna().any(axis=1).to_numpy() | (not per)
            self._groups[tuple(per)] = group_hashes(keys, per), named
        return self._groups[tuple(per)]

    @cached_property
    def line(self) -> Timeline:
        line = self.own.line
        return beside(line, self.present(line.axis.column), self.spelling)

    @cached_property
    def predicted_periods(self) -> np.ndarray:
        """In a forecast, the period that each row asks about; under `within`, the last of them."""
        if self.study.by_horizon:
            return self.line.periods + self.numbers(AHEAD)
        assert self.study.reach is not None
        return self.line.periods_on(self.study.reach)

    def passes(self, applies: Callable[[Iterable[str]], bool]) -> np.ndarray:
        """True for the rows that pass each filter that `applies`, going by the columns it reads."""
        wanted = np.ones(len(self), dtype=bool)
        for name in filtered_columns(self.study):
            if applies([name]):
                wanted &= passes(self.study, name, self[name])
        if (where := self.own.where) and applies(where.inputs):
            wanted &= where.met_by(self)
        return wanted


class StudyRows(Rows):
    """No source is read until something needs it.

    `earlier` is the target as a run has inferred it, or all that a model has decided. `asked` takes
    the place of the snapshots.
    """

    def __init__(
        self,
        study: Study,
        load: Callable[[], Sources],
        earlier: Target | Decided | None,
        asked: pd.DataFrame | None = None,
    ) -> None:
        self._asked = asked
        self.own, self.study, self.spelling, self._load = self, study, PLAIN, load
        self.decided = earlier if isinstance(earlier, Decided) else None
        self.earlier = earlier.target if isinstance(earlier, Decided) else earlier
        self.recodes = {name: Recode(self, name, "recode") for name in study.recode}
        self._records: dict[tuple[object, ...], Records] = {}
        self._start()

    @cached_property
    def sources(self) -> Sources:
        return self._load()

    @cached_property
    def given(self) -> pd.DataFrame:
        """The one place that says what the rows are. The ledger knows them by these columns."""
        if self._asked is not None:
            return self._asked
        return snapshot_rows(self) if self.study.snapshots else self.sources.rows

    @cached_property
    def events(self) -> dict[str, EventTable]:
        return {name: EventTable(self, name, self._rows_of(name)) for name in self.study.events}

    def _rows_of(self, table: str) -> "StudyRows":
        return StudyRows(self.study.of_events(table), lambda: self.sources.events[table], None)

    @cached_property
    def past(self) -> Past:
        return Past(self)

    @property
    def has_entity_table(self) -> bool:
        return bool(self.study.snapshots) and len(self.sources.rows.columns) > 0

    @cached_property
    def entities(self) -> Rows | None:
        """With snapshots, the entities of `data.source`, whether or not they have a snapshot."""
        return Rows(self, self.sources.rows, PLAIN) if self.has_entity_table else None

    @cached_property
    def dated_facts(self) -> dict[str, TimeScale]:
        """The times in tables that describe the entities as they are today, with how each is written."""
        study, lineage = self.study, self.lineage
        joins = {step for step in lineage.steps.values() if isinstance(step, JoinedTable)}
        whole = {*study.id, *study.features.trusted}
        if not study.snapshots:
            joins = {j for j in joins if not j.as_of and {*j.by} <= {*study.entity}}
            whole |= lineage.behind(filter(None, [study.target, study.time_column, study.known_at]))
        scales = {
            ours: scale_of_fact(ours, join.table[theirs], study.split.zone)
            for join in joins
            for ours, theirs in join.columns.items()
            if ours not in whole
        }
        return {name: scale for name, scale in scales.items() if scale}

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage.of(self)

    @cached_property
    def where(self) -> Condition | None:
        if not self.study.clean.where:
            return None
        condition = Condition(self, "clean.where", self.study.clean.where)
        condition.bind(self.lineage.names)
        return condition

    @cached_property
    def copies(self) -> np.ndarray:
        """True for the rows that `clean.drop_duplicates` leaves out."""
        if not self.study.clean.drop_duplicates:
            return np.zeros(len(self), dtype=bool)
        return pd.Series(row_hashes(self.given, list(self.given))).duplicated().to_numpy()

    @cached_property
    def today(self) -> pd.Series:
        """The target's own value in each row, before any forecast."""
        return tidy_labels(self.study, self[self.study.target])

    @cached_property
    def wanted(self) -> np.ndarray:
        """True for the rows that the study's filters let through."""
        return self.passes(lambda names: True)

    @cached_property
    def _kept(self) -> np.ndarray:
        study, in_history = self.study, self.lineage.looks_at_other_periods
        kept = self.passes(lambda names: not in_history(names)) & ~self.copies
        if study.weight and not in_history([study.weight]):
            weighs = as_numbers(self.present(study.weight)) != 0
            kept &= (weighs if study.outcome else self.today.isna() | weighs).to_numpy()
        return kept

    @cached_property
    def line(self) -> Timeline:
        study = self.study
        line = timeline_of(
            study, self.frame([*study.split.column, *study.entity]), None, self._kept
        )
        if self.decided is None:
            return line
        axis = continued(self.decided.axis, line.axis, line.times.clock[self._kept])
        return Timeline(axis, line.times)

    @cached_property
    def counted(self) -> np.ndarray:
        """True for the rows that others may look at, whether or not they have a target."""
        return self._kept & self.line.placed

    @property
    def asked_at_end(self) -> bool:
        """Whether a row stands at its period's end. For models of formats 1 and 2, none did."""
        return bool(self.study.now_column) and not (self.decided and self.decided.axis is None)

    @cached_property
    def arrivals(self) -> np.ndarray:
        return arrivals(self.study, self.line, self.frame(filter(None, [self.study.known_at])))

    @cached_property
    def event(self) -> Target | None:
        return event_in(self.study, self.today[self.counted], self.earlier)

    @cached_property
    def horizons(self) -> np.ndarray:
        return horizons_of(self)

    @cached_property
    def is_series(self) -> bool:
        """Whether numbers, and not events or classes, are forecast at several horizons."""
        if not (self.study.by_horizon and is_number(self.today)) or self.event:
            return False
        task = task_choice(self.study).task_for(self.today[self.counted].dropna(), self.earlier)
        return task.label_kind == "number"

    @cached_property
    def histories(self) -> Histories:
        values = as_numbers(self.today).to_numpy(float, na_value=np.nan)
        return self.histories_of(values, self.today.notna().to_numpy())

    def histories_of(self, values: np.ndarray, among: np.ndarray) -> Histories:
        series, named = self.groups(self.study.entity)
        rows = np.flatnonzero(self.counted & named & among)
        rows = rows[self.row_in("forecast", self, self.line.periods)[rows] == rows]
        return Histories(series[rows], self.line.periods[rows], values[rows])

    def records(self, per: list[str], *, late: bool = False, by_period: bool = True) -> Records:
        """The counted rows, each at its own time; if `late`, at that of its target's arrival."""
        if (key := (*per, late, by_period)) not in self._records:
            (groups, named), line = self.groups(per), self.line
            times = self.arrivals if late else line.times.instants
            if by_period:
                times = line.periods_at(times) if late else line.periods
            self._records[key] = Records(groups, np.where(self.counted & named, times, np.nan))
        return self._records[key]

    def row_in(self, key: str, rows: Rows, periods: np.ndarray) -> np.ndarray:
        """For each of these rows, its entity's row in that period, or -1.

        Of several, it is the latest with a target: one without stands in only for want of that.
        """
        records, (groups, named) = self.records(self.study.entity), rows.groups(self.study.entity)
        periods = np.where(named, periods, np.nan)
        if self._by_preference[1] is not None:
            self._refuse_twin(key, self._by_preference[1])
        return records.last(records.window(groups, periods, periods + 1), self._by_preference[0])

    @cached_property
    def _by_preference(self) -> tuple[np.ndarray, int | None]:
        """Also the first row that has a twin: the same entity and time, and a target."""
        cell, instants = self.records(self.study.entity).cell, self.line.times.instants
        rows, has_target = np.flatnonzero(cell >= 0), self.today.notna().to_numpy()
        shared = np.bincount(cell[rows])[cell[rows]] > 1
        twins = rows[shared]
        twins = twins[np.lexsort((instants[twins], has_target[twins]))]
        rivals = twins[has_target[twins]]
        repeated = rivals[pd.DataFrame({"cell": cell[rivals], "at": instants[rivals]}).duplicated()]
        return np.concatenate([rows[~shared], twins]), repeated.min() if len(repeated) else None

    def _refuse_twin(self, key: str, row: int) -> None:
        where = {name: self[name].iloc[row] for name in self.study.entity}
        where[self.line.axis.column] = self.line.label(np.array([row]))
        example = ", ".join(f"{name} = {cell_text(value)}" for name, value in where.items())
        raise StudyError(
            f"{key} needs one row per entity and period, but two have {example}. Name the "
            "columns that tell them apart under entity, or leave one out under clean."
        )
