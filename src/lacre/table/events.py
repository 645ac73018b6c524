"""A table of events: who they happened to, and when they became known."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.keys import group_hashes
from lacre.columns.names import match_names
from lacre.columns.text import as_text, cell_text, is_date, is_number
from lacre.columns.time_axis import JUST_BEFORE, Times, TimeScale
from lacre.columns.types import decide_type
from lacre.table.remarks import (
    AssumedZone,
    FailedExpression,
    LateEvents,
    LostWords,
    Remark,
    UnmatchedEvents,
    UnmatchedRows,
    UnmatchedValues,
    UntimedEvents,
)
from lacre.table.summaries import Past
from lacre.table.windows import Records

if TYPE_CHECKING:
    from lacre.table.rows import Rows, StudyRows

_THEIR_KEYS = {"target": "time", "entity": "by", "clean.where": "where", "data.": ""}


def _in_their_keys(text: str) -> str:
    """A text that begins with a key of a study, with the event table's own key in its place."""
    keys = "|".join(map(re.escape, _THEIR_KEYS))
    return re.sub(rf"^(?:{keys})", lambda key: _THEIR_KEYS[key[0]], text)


@contextmanager
def about_events(name: str) -> Iterator[None]:
    """An event table is read as a small study of its own, whose messages name other keys."""
    try:
        yield
    except StudyError as error:
        if str(error).startswith("events."):
            raise
        message = _in_their_keys(str(error))
        message = re.sub(r"(?:(?<=[Ss]et )|(?<=as in ))data\.", f"events.{name}.", message)
        raise StudyError(f"events.{name}: {message}") from None


class EventTable(Past):
    def __init__(self, own: "StudyRows", name: str, rows: "StudyRows") -> None:
        super().__init__(rows)
        self.own, self.name, self.entry = own, name, own.study.events[name]
        self.by, self.time = self.entry.keys(own.study.entity), self.entry.time
        self._records: dict[tuple[str, ...], Records] = {}

    def _is_target(self, column: str) -> bool:
        return False

    @cached_property
    def names(self) -> list[str]:
        with about_events(self.name):
            return self.rows.lineage.names

    def column_named(self, key: str, name: str) -> str:
        if not (found := match_names([name], self.names)):
            hint = did_you_mean(name, self.names)
            raise StudyError(f"{key}: '{name}' is not a column of events.{self.name}. {hint}")
        return found[name]

    @cached_property
    def scale(self) -> TimeScale:
        with about_events(self.name):
            cells = self.rows.present(self.column_named("time", self.time))
            scale = TimeScale.of(self.time, cells, self.own.study.split.zone)
            if scale is None or cells.isna().all():
                found = listing(as_text(cells).dropna().unique(), 3) or "blanks"
                raise StudyError(f"time '{self.time}' must hold numbers or dates, not {found}.")
        return scale

    @cached_property
    def times(self) -> Times:
        return self.scale.read(self.rows.present(self.time))

    @cached_property
    def kept(self) -> np.ndarray:
        with about_events(self.name):
            return self.rows.wanted & ~np.isnan(self.times.clock)

    @cached_property
    def known_on_clock(self) -> np.ndarray:
        """When each event is surely known, on its local clock: a date counts from its day's end."""
        return self.scale.last_moments(Times(self.times.clock, None, self.times.written))

    @cached_property
    def end_on_clock(self) -> float:
        """The events before this time are all in the table."""
        if self.entry.until is None:
            self._refuse_stray_times()
            last = float(np.nanmax(self.known_on_clock))
        else:
            cells = pd.Series([cell_text(self.entry.until)], dtype="str")
            scale = TimeScale.of("until", cells, self.scale.zone)
            if scale is None or scale.dated != self.scale.dated:
                raise StudyError(
                    f"events.{self.name}.until must be a time like those in '{self.time}'."
                )
            clock = scale.read(cells).clock
            last = float(scale.last_moments(Times(clock, None, clock))[0])
        return float(np.floor(last + JUST_BEFORE / 2) + 1)

    def _refuse_stray_times(self) -> None:
        """One mistyped year would pass for years in which nothing happened."""
        clock = self.times.clock
        first, most = np.nanquantile(clock[:: len(clock) // 100_000 + 1], [0, 0.99], method="lower")
        if len(clock) >= 50 and np.nanmax(clock) - most > most - first > 0:
            last = self.scale.label(self.times.written[np.nanargmax(clock)])
            raise StudyError(
                f"events.{self.name}: '{self.time}' holds {last}, which lies far beyond the other "
                "events. Correct it, or say under `until` up to when the list is complete."
            )

    @property
    def some_times(self) -> str:
        """For a message about how they are written."""
        return listing(as_text(self.rows[self.time].dropna().head(99)).dropna().unique(), 2)

    @cached_property
    def _beside_rows(self) -> Times:
        line = self.own.line
        if self.scale.dated != line.axis.scale.dated:
            raise StudyError(
                f"events.{self.name}: time '{self.time}' holds {self.some_times}, which cannot be "
                f"compared with the rows' times; {line.span}."
            )
        return self.times.beside(line.times)

    @property
    def instants(self) -> np.ndarray:
        """Each event's own time, on the scale of the study's rows."""
        return self._beside_rows.instants

    @cached_property
    def end(self) -> float:
        """`end_on_clock`, on the scale of the study's rows."""
        offset = self._beside_rows.offset
        return self.end_on_clock - (0 if offset is None else offset[np.nanargmax(self.times.clock)])

    def records(self, per: list[str]) -> Records:
        """The events by these columns of the study's rows."""
        if tuple(per) not in self._records:
            groups, named = self._groups(per)
            offset = self._beside_rows.offset
            known = self.known_on_clock if offset is None else self.known_on_clock - offset
            self._records[tuple(per)] = Records(groups, np.where(self.kept & named, known, np.nan))
        return self._records[tuple(per)]

    def _groups(self, per: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """A column that the events lack, such as a region, is that of the event's entity."""
        theirs = match_names(per, self.names) | self.by
        if all(name in theirs for name in per):
            return self.rows.groups([self.column_named("by", theirs[name]) for name in per])
        owners = self._owners([name for name in per if name not in theirs])
        keys = pd.DataFrame(
            {n: self.rows.present(theirs[n]) if n in theirs else owners[n] for n in per}
        )
        return group_hashes(keys, per), keys.notna().any(axis=1).to_numpy()

    def _owners(self, names: list[str]) -> pd.DataFrame:
        """These columns for each event's entity: as it always has them, or else as it had by then."""
        rows: Rows = self.own.entities or self.own
        (entities, named), (events, _) = (
            rows.groups([*self.by]),
            self.rows.groups([*self.by.values()]),
        )
        values = pd.Series(rows.groups(names)[0])
        fixed = values.groupby(entities).transform("nunique").to_numpy() == 1
        since = (
            np.full(len(rows), -np.inf)
            if fixed.all()
            else np.where(fixed, -np.inf, rows.line.times.instants)
        )
        records = Records(entities, np.where(named, since, np.nan))
        window = records.window(
            events, np.full(len(events), -np.inf), np.nextafter(self.instants, np.inf)
        )
        found = records.last(window, np.lexsort((values, since)))
        return rows.frame(names).reindex(found).reset_index(drop=True)

    def _lost_words(self) -> Iterator[LostWords]:
        for name in self.rows.asked_for:
            if name in (self.time, *self.by.values()):
                continue
            if is_number(cells := self.rows.present(name)) or is_date(cells):
                continue
            decided = decide_type(cells := cells[self.kept])
            if decided.kind in ("number", "date") and (typed := decided.apply(cells)).strange:
                yield LostWords.of(name, decided.kind, typed.strange_cells, self.name)

    def remarks(self) -> Iterator[Remark]:
        own, ours = self.own, [*self.by]
        if untimed := int((self.rows.wanted & ~self.kept).sum()):
            yield UntimedEvents(self.name, self.time, untimed)
        events, (rows, named) = (
            self.rows.groups([*self.by.values()])[0],
            (own.entities or own).groups(ours),
        )
        if own.study.snapshots and not own.entities and ours == own.study.entity:
            lost = self.kept & ~self.rows.groups([*self.by.values()])[1]
        else:
            lost = self.kept & (pd.Index(np.unique(rows[named])).get_indexer(events) < 0)
        if lost.any():
            keys = self.rows.frame(self.by.values())[lost].head(100_000).astype(object)
            commonest = keys.value_counts(dropna=False).index[:5]
            examples = [
                " / ".join("" if pd.isna(v) else cell_text(v) for v in k) for k in commonest
            ]
            yield UnmatchedEvents(self.name, ours, int(lost.sum()), int(self.kept.sum()), examples)
        outcome, line = own.study.outcome, own.line
        if outcome and own.study.summed_up(outcome.column)[0] == self.name:
            early = own.counted & (own.arrivals < np.nanmin(self.instants))
            if early.sum() > 0.05 * own.counted.sum():
                first = self.scale.label(np.nanmin(self.times.written))
                yield LateEvents(
                    self.name, str(first), str(line.label(own.counted)), int(early.sum())
                )
        yield from self._lost_words()
        for remark in (each for step in list(self.rows.made) for each in step.remarks()):
            if isinstance(remark, UnmatchedRows | UnmatchedValues | FailedExpression | AssumedZone):
                yield replace(remark, key=f"events.{self.name}.{_in_their_keys(remark.key)}")
