"""The keys that ask questions of lists of events."""

from typing import Self

from pydantic import Field, model_validator

from lacre.study.sections.base import OneOrMore, Period, Periods, Section, Value
from lacre.study.sections.data import Join, Pairs, Query, Reading, paired
from lacre.study.sections.table import Sql

AS_OF = "as_of"
_OUTCOMES = ("any", "count", "sum", "mean", "min", "max")


class Events(Reading):
    """A table with one row for each thing that happened."""

    source: str | Query
    """A path (relative to the study file), a glob, a URL, or {connection, sql}."""
    time: str
    """The column that says when each event became known."""
    by: Pairs | None = None
    """Whose event it is: a list, or {ours: theirs} where the names differ. Default: the entity."""
    until: Period | None = None
    """The last time up to which the list is complete. Default: that of its last event."""
    join: OneOrMore[Join] = []
    recode: dict[str, dict[Value | None, Value | None]] = {}
    derive: dict[str, Sql] = {}
    where: Sql | None = None
    """A condition in SQL that an event must meet to count."""

    def keys(self, entity: list[str]) -> dict[str, str]:
        """Our name for each column that says whose event it is, with the table's."""
        return paired(entity if self.by is None else self.by)


class Snapshots(Section):
    """One row for each entity that has had an event, at each step."""

    every: Periods
    """The step: year, quarter, month, week, day, hour or a duration."""
    start: Period | None = Field(default=None, alias="from")
    """The first snapshot. Default: the first step after the first event."""
    to: Period | None = None
    """The last snapshot. Default: the last step that the events reach."""
    active: Periods | None = None
    """Keep only the entities that have had an event this recently."""

    @model_validator(mode="after")
    def _durations(self) -> Self:
        if isinstance(self.every, int) or isinstance(self.active, int):
            raise ValueError("every and active need a unit, as in {every: month, active: 1 year}")
        return self


class Outcome(Section):
    """A target that sums up the events from a row's time until `within` has passed."""

    any: str | None = None
    count: str | None = None
    """An event table."""
    sum: str | None = None
    mean: str | None = None
    min: str | None = None
    max: str | None = None
    """A column of an event table, as in purchases.amount."""
    within: Periods
    where: Sql | None = None
    """A condition in SQL that an event must meet to count."""

    @model_validator(mode="after")
    def _one_summary(self) -> Self:
        if sum(getattr(self, how) is not None for how in _OUTCOMES) != 1:
            raise ValueError(
                f"give one of {', '.join(_OUTCOMES)}, as in {{any: purchases, within: 90 days}}"
            )
        return self

    @property
    def how(self) -> str:
        return next(how for how in _OUTCOMES if getattr(self, how) is not None)

    @property
    def column(self) -> str:
        return str(getattr(self, self.how))
