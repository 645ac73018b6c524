"""The keys that say how the champion is applied to new rows."""

from lacre.study.sections.base import Schedule, Section
from lacre.study.sections.data import Query


class OutputTable(Section):
    connection: str
    """The id of an Airflow connection."""
    table: str


class Notify(Section):
    connection: str | None = None
    """The id of an Airflow connection."""
    url: str | None = None
    """An Apprise URL."""


class Score(Section):
    source: str | Query | None = None
    """Default: the study's own rows that have no target yet."""
    output: str | OutputTable | None = None
    """A path or URL, in which {date} and {version} are filled in; or {connection, table}."""
    schedule: Schedule | None = None
