"""Snapshots: rows that Lacre makes, one for each entity at each step."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.calendar import shifted
from lacre.columns.errors import StudyError, listing
from lacre.columns.keys import group_hashes
from lacre.columns.names import fold
from lacre.columns.spans import DAY, Duration
from lacre.columns.spelling import Spelling
from lacre.columns.text import as_text, cell_text, is_date, is_number
from lacre.columns.time_axis import Times, TimeScale
from lacre.columns.time_codes import MONDAY, months_of, start_of_month
from lacre.study import limits
from lacre.study.sections.events import AS_OF
from lacre.table.events import EventTable

if TYPE_CHECKING:
    from lacre.table.rows import StudyRows

_NAMES_A_TIME = re.compile(r"(?<![a-z])(?:year|yr|ano|date|data|dt)(?![a-z])")


@dataclass(frozen=True)
class _Steps:
    """The times `first`, `first + every` and so on, numbered from 0."""

    first: float
    every: Duration

    def at(self, steps: np.ndarray) -> np.ndarray:
        if not self.every.months:
            return self.first + steps * self.every.seconds
        start = np.array([self.first])
        month = months_of(start) + steps * self.every.months
        within = self.first - start_of_month(months_of(start))
        return np.minimum(
            start_of_month(month) + within, start_of_month(month + 1) - DAY + self.first % DAY
        )

    def after(self, times: np.ndarray) -> np.ndarray:
        """The number of the first step after each time."""
        if not self.every.months:
            return np.floor((times - self.first) / self.every.seconds) + 1
        steps = (months_of(times) - months_of(np.array([self.first]))) // self.every.months
        return steps + (self.at(steps) <= times)


def tables_of_entities(own: "StudyRows") -> list[EventTable]:
    """The event tables whose events belong to one entity each."""
    tables = [table for table in own.events.values() if set(table.by) >= set(own.study.entity)]
    for table in tables:
        if not table.scale.dated:
            raise StudyError(
                f"snapshots need dates, but '{table.time}' in events.{table.name} holds plain numbers, "
                f"such as {table.some_times}. If a spreadsheet wrote them for dates, save them as dates."
            )
    return tables


def latest_time(own: "StudyRows") -> float:
    """The first moment at which all the events are known."""
    return max(table.end_on_clock for table in tables_of_entities(own))


def stated_clock(own: "StudyRows", key: str, stated: object) -> float:
    cells = pd.Series([cell_text(stated)], dtype="str")
    scale = TimeScale.of(key, cells, own.study.split.zone)
    if scale is None or not scale.dated or np.isnan(clock := scale.read(cells).clock[0]):
        raise StudyError(f"{key} '{stated}' must be a time such as 2020-01-31.")
    return float(clock)


def snapshot_rows(own: "StudyRows", at: float | None = None) -> pd.DataFrame:
    """The entity and `as_of` of every snapshot, or of one that is taken `at` a time."""
    study, tables = own.study, tables_of_entities(own)
    assert study.snapshots is not None
    names, entity, known = _events_by_entity(own, tables)
    every, section = Duration.parse(str(study.snapshots.every)), study.snapshots
    if at is not None:
        steps, count = _Steps(at, every), 1.0
    else:
        first = _first_step(known.min(initial=np.inf), every)
        steps = _Steps(
            first if section.start is None else stated_clock(own, "snapshots.from", section.start),
            every,
        )
        last = (
            latest_time(own)
            if section.to is None
            else stated_clock(own, "snapshots.to", section.to)
        )
        count = steps.after(np.array([last]))[0]
    if not section.active:  # only an entity's first event matters
        np.minimum.at(firsts := np.full(len(names), np.inf), entity, known)
        entity = np.flatnonzero(firsts < np.inf)
        known = firsts[entity]
    begin, end = steps.after(known).clip(0, None), np.full(len(known), count)
    if section.active:
        end = np.minimum(steps.after(shifted(known, Duration.parse(str(section.active)))), count)
    entity, begin, lengths = _merged(entity, begin, end)
    if (total := int(lengths.sum())) > limits.SNAPSHOTS:
        raise StudyError(
            f"snapshots would make {total:,} rows, and the limit is {limits.SNAPSHOTS:,}. Take a "
            f"longer step than {every} under `every`, a later `from`, or a shorter `active`."
        )
    if not len(known) and at is None:
        raise StudyError(f"snapshots: no event has both a time and {listing(study.entity)}.")
    if not total and at is None:
        raise StudyError(
            "snapshots would make no row: no entity has an event before any step. Check from, to and active."
        )
    step = np.repeat(begin - (lengths.cumsum() - lengths), lengths) + np.arange(total)
    entity = np.repeat(entity, lengths)
    order = np.lexsort((entity, step))
    return with_as_of(names.iloc[entity[order]].reset_index(drop=True), steps.at(step[order]))


def with_as_of(rows: pd.DataFrame, clock: np.ndarray) -> pd.DataFrame:
    return rows.assign(**{AS_OF: TimeScale(True).cells(Times(clock, None, clock)).array})


def _events_by_entity(
    own: "StudyRows", tables: list[EventTable]
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The entities in order; and for each event, its entity's position and when it is known."""
    columns, keys, known, firsts = own.study.entity, [], [], []
    for table in tables:
        theirs = [table.by[name] for name in columns]
        hashes, named = table.rows.groups(theirs)
        kept = table.kept & named
        codes, distinct = pd.factorize(hashes[kept])
        keys.append((codes, distinct))
        known.append(table.known_on_clock[kept])
        new = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(distinct)))
        first = np.flatnonzero(kept)[new]
        firsts.append(table.rows.frame(theirs).iloc[first].set_axis(columns, axis=1))
    if len(own.sources.rows.columns):
        firsts = [own.sources.rows[columns].dropna(how="all")]
    elif len({tuple(each.dtypes) for each in firsts}) > 1:
        firsts = [each.apply(as_text) for each in firsts]
    names = pd.concat(firsts, ignore_index=True).sort_values(columns, kind="stable")
    hashes = pd.Index(group_hashes(names, columns))
    places = hashes.drop_duplicates().get_indexer
    entity = np.concatenate([places(distinct)[codes] for codes, distinct in keys])
    return names[~hashes.duplicated()], entity[entity >= 0], np.concatenate(known)[entity >= 0]


def _first_step(first_event: float, every: Duration) -> float:
    """Steps keep to the calendar, so that they stay the same when old events are dropped."""
    weeks = not every.seconds % (7 * DAY) and not every.months
    grid = _Steps(float(MONDAY * DAY * weeks), every)
    return (
        float(grid.at(grid.after(np.array([first_event])))[0]) if np.isfinite(first_event) else 0.0
    )


def _merged(entity: np.ndarray, begin: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each event keeps its entity in some steps. Returns stretches of steps that do not overlap."""
    spans = pd.DataFrame({"entity": entity, "begin": begin, "end": end})[begin < end]
    spans = spans.groupby(["entity", "begin"])["end"].max().reset_index()
    reached = spans.groupby("entity")["end"].cummax().groupby(spans["entity"]).shift(fill_value=0)
    begin = np.maximum(spans["begin"], reached).to_numpy(np.int64)
    return spans["entity"].to_numpy(), begin, (spans["end"].to_numpy(np.int64) - begin).clip(0)


def scale_of_fact(name: str, cells: pd.Series, zone: str | None) -> TimeScale | None:
    """How a column of the entity's table writes times, if it holds any.

    A number is a time only if its name says so, as `deathYear` does.
    """
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    if is_number(cells) and not _NAMES_A_TIME.search(words):
        return None
    scale = TimeScale.of(name, cells if is_date(cells) else cells.dropna().head(5000), zone)
    return (
        scale if scale and (scale.dates or (scale.code and _NAMES_A_TIME.search(words))) else None
    )


def as_known(cells: pd.Series, scale: TimeScale, as_of: Times, spelling: Spelling) -> pd.Series:
    """A time that has not yet passed, such as the day on which a customer left, is blank."""
    later = scale.last_moments(scale.read(cells, spelling).beside(as_of)) >= as_of.instants
    return cells.mask(later) if later.any() else cells
