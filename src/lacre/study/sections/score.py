"""The keys that say how the champion is applied to new rows, and who hears of it."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_serializer, model_validator
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from lacre.study.sections.base import OneOrMore, RecurringSchedule, Section
from lacre.study.sections.data import Query

Event = Literal["failed", "rejected", "promoted", "drift", "decayed"]
HIDDEN = "***"


class OutputTable(Section):
    connection: str
    """The id of an Airflow connection."""
    table: str


class Notify(Section):
    connection: str | None = None
    """The id of an Airflow connection that holds an Apprise URL."""
    url: str | None = Field(default=None, repr=False)
    """An Apprise URL, such as tgram://TOKEN/CHAT. Lacre never stores or shows it."""
    when: OneOrMore[Event] = list(get_args(Event))
    """The events that send an alert. Default: all of them."""

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if (self.connection is None) == (self.url is None):
            raise ValueError("give either a connection or a url, to say where alerts go")
        if self.connection and "://" in self.connection:
            raise ValueError("connection is the id of an Airflow connection; put a URL under url")
        if self.url not in (None, HIDDEN) and not re.match(r"\s*\w+://", str(self.url)):
            raise ValueError("url must be an Apprise URL, such as tgram://TOKEN/CHAT")
        return self

    @field_serializer("url")
    def _hidden(self, url: str | None) -> str | None:
        """Hide the whole URL, since any part of it may be the token."""
        return url and HIDDEN


class Score(Section):
    source: str | Query | None = None
    """Default: the study's own rows that have no target yet."""
    output: str | OutputTable | None = None
    """A path or URL, in which {date} and {version} are filled in; or {connection, table}."""
    schedule: RecurringSchedule | None = None
    carry: OneOrMore[str] = []
    """Columns of the source to copy beside the predictions."""
    reasons: Annotated[int, Field(ge=0)] = 0
    """How many of the columns that moved each prediction most to name."""


def hide_address(text: str) -> str:
    """A study's text without the address of its alerts, in whatever way YAML spells it."""
    if "notify" not in text:
        return text
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except YAMLError:
        root = None
    urls = [url for notify in _under(root, "notify") for url in _under(notify, "url")]
    for start, end in sorted({(u.start_mark.index, u.end_mark.index) for u in urls}, reverse=True):
        written = text[start:end]
        anchor = re.match(r"(&\S+\s+)?", written)[0]  # type: ignore[index]
        text = f'{text[:start]}{anchor}"{HIDDEN}"{written[len(written.rstrip()) :]}{text[end:]}'
    # An earlier address often stays behind in a comment.
    section = r"(?m)^[# ]*notify *:.*(?:\n(?:[ \t#].*|\r?$))*"
    return re.sub(section, lambda lines: re.sub(r"\w+://[^\s\"'}]+", HIDDEN, lines[0]), text)


def _under(node: Node | None, key: str) -> list[Node]:
    """The values of a key in a mapping, and in those that it merges with `<<`."""
    if isinstance(node, SequenceNode):
        return [found for merged in node.value for found in _under(merged, key)]
    pairs = node.value if isinstance(node, MappingNode) else []
    merged = [found for name, value in pairs if name.value == "<<" for found in _under(value, key)]
    return [value for name, value in pairs if name.value == key] + merged
