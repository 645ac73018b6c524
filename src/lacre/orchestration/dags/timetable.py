"""A cron schedule whose first run is its next slot."""

from typing import Any

import pendulum
from airflow.timetables.base import DagRunInfo, TimeRestriction
from airflow.timetables.trigger import CronTriggerTimetable


class CronSince(CronTriggerTimetable):
    """Skips the slots before `since`, the latest of which Airflow's own timetable runs at once.

    A DAG's `start_date` would skip them too, but a run that is triggered for an earlier date
    would then have no tasks.
    """

    def __init__(self, cron: str, since: str) -> None:
        super().__init__(cron, timezone="UTC")
        self.since = since

    def serialize(self) -> dict[str, Any]:
        return {"cron": self.expression, "since": self.since}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "CronSince":
        return cls(**data)

    @property
    def expression(self) -> str:
        return self._expression

    def next_dagrun_info(self, *, restriction: TimeRestriction, **keys: Any) -> DagRunInfo | None:
        restriction = restriction._replace(earliest=pendulum.parse(self.since))
        return super().next_dagrun_info(restriction=restriction, **keys)
