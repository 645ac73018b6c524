"""The keys that say which rows and columns take part, and which columns are built."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveInt, Tag, model_validator

from lacre.study.sections.base import OneOrMore, Periods, Section, Value, as_list

SUMMARIES = (
    "sum",
    "mean",
    "min",
    "max",
    "std",
    "trend",
    "last",
    "distinct",
    "count",
    "share",
    "since",
    "since_first",
    "gap",
)
OF_EVENTS_ALONE = SUMMARIES[SUMMARIES.index("count") :]
"""The summaries that need no column of an event table."""


def _constant_as_sql(given: Any) -> Any:
    return str(given).lower() if isinstance(given, bool) else given


Sql = Annotated[str, BeforeValidator(_constant_as_sql), Field(min_length=1, max_length=20_000)]


class History(Section):
    """A summary of the past: of a column, of an event table, or of `table.column`."""

    sum: str | None = None
    mean: str | None = None
    min: str | None = None
    max: str | None = None
    std: str | None = None
    """The standard deviation."""
    trend: str | None = None
    """The slope of the straight line through the values: per day for events, or else per period."""
    last: str | None = None
    distinct: str | None = None
    """How many different values there were."""
    count: str | None = None
    """How many earlier rows have a value in this column."""
    share: str | None = None
    """The share of them that meet `where`."""
    since: str | None = None
    """The days since the last event, or the periods since this column was last other than zero."""
    since_first: str | None = None
    gap: str | None = None
    """The mean time from one to the next."""
    where: Sql | None = None
    """A condition in SQL that an earlier row or event must meet to count."""
    over: Periods | None = None
    """How far to look back: a number of periods, or a duration such as 90 days. Default: all."""
    half_life: Periods | None = None
    """In place of `over`: all of the past counts, but what is this old counts half, and so on."""
    per: OneOrMore[str] | None = None
    """Whose history it is. Default: the entity's. An empty list takes all rows together."""

    @model_validator(mode="after")
    def _one_summary(self) -> Self:
        if sum(getattr(self, how) is not None for how in SUMMARIES) != 1:
            raise ValueError(f"give one of {', '.join(SUMMARIES)}, as in {{sum: coup, over: 5}}")
        if self.share and not self.where:
            raise ValueError(
                'share needs a condition, as in {share: purchases, where: "amount < 0"}'
            )
        if self.half_life and (self.over or self.how not in ("sum", "mean", "count", "share")):
            raise ValueError("half_life goes with sum, mean, count or share, and without over")
        return self

    @property
    def how(self) -> str:
        return next(how for how in SUMMARIES if getattr(self, how) is not None)

    @property
    def column(self) -> str:
        return str(getattr(self, self.how))

    @property
    def accumulates(self) -> bool:
        return not self.over and self.how not in ("mean", "share", "last")


class Group(Section):
    """A summary of a column over the rows of one group and one period."""

    count: str | None = None
    """How many of them have a value in this column."""
    sum: str | None = None
    mean: str | None = None
    rank: str | None = None
    """The row's own place among them, with 1 for the highest value."""
    share: str | None = None
    """The row's own value divided by their sum."""
    per: OneOrMore[str] = []
    """The columns that form the groups."""

    @model_validator(mode="after")
    def _one_summary(self) -> Self:
        if len(self.model_dump(exclude={"per"}, exclude_none=True)) != 1:
            raise ValueError(
                "give one of count, sum, mean, rank and share, as in {count: name, per: party}"
            )
        return self

    @property
    def how(self) -> str:
        return next(iter(self.model_dump(exclude={"per"}, exclude_none=True)))

    @property
    def column(self) -> str:
        return str(getattr(self, self.how))


Horizons = Annotated[
    Annotated[Periods, Tag("[word]")]
    | Annotated[list[Periods], Field(min_length=1, max_length=1000), Tag("[keys]")],
    Discriminator(lambda given: "[keys]" if isinstance(given, list | tuple) else "[word]"),
]


class Forecast(Section):
    """How far beyond a row's own period its target lies."""

    steps: Periods | None = None
    """The entity's value in each of so many coming periods."""
    ahead: Horizons | None = None
    """The target becomes the entity's value this many periods later. A list gives several."""
    within: Horizons | None = None
    """The target becomes whether the event comes in this many periods; for a number, their sum."""
    known_after: Periods | None = None
    """The target is about the future already, and is known this many periods after its row."""
    known_at: str | None = None
    """The column that says when each row's target became known."""

    @model_validator(mode="after")
    def _one_horizon(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(
                "give one of steps, ahead, within, known_after and known_at, as in {within: 3}"
            )
        return self

    @property
    def horizons(self) -> list[int | str]:
        """As written under `steps`, `ahead` or `within`."""
        return as_list(self.steps or self.ahead or self.within or [])

    @classmethod
    def has_horizons(cls, given: Any) -> bool:
        """Whether a forecast, or its keys as they are written, asks for several."""
        keys = dict(given) if isinstance(given, dict | cls) else {}
        listed = any(isinstance(keys.get(key), list | tuple) for key in ("ahead", "within"))
        return listed or bool(keys.get("steps"))


class MostFeatures(Section):
    max: PositiveInt


Select = Annotated[
    Annotated[Literal["auto"], Tag("[word]")] | Annotated[MostFeatures, Tag("[keys]")],
    Discriminator(lambda given: "[keys]" if isinstance(given, dict | MostFeatures) else "[word]"),
]


class Features(Section):
    include: OneOrMore[str] | None = None
    exclude: OneOrMore[str] = []
    categorical: OneOrMore[str] = []
    """Numbers that are codes."""
    text: OneOrMore[str] = []
    """Columns of free text, for those that Lacre would take for categories, names or ids."""
    embed: Annotated[str, Field(min_length=1)] | None = None
    """A pretrained sentence encoder for the texts: its name on the model hub, or its folder."""
    trusted: OneOrMore[str] = []
    """Columns that look like leaks, but are known before the outcome."""
    lags: dict[str, OneOrMore[Periods]] = {}
    """For each column, how many periods back to look in the entity's history."""
    known_ahead: OneOrMore[str] = []
    """In a forecast, columns to read at the predicted period, such as a planned promotion."""
    history: dict[str, History] = {}
    """New columns that sum up earlier periods, as in coups_last5: {sum: coup, over: 5}."""
    groups: dict[str, Group] = {}
    """New columns that sum up a row's group, as in list_size: {count: name, per: party}."""
    auto: bool | None = None
    """Whether Lacre proposes features and keeps those that help. Default: yes with events; or else
    only those of one row, unless the study gives models or include."""
    select: Select | None = None
    """Keep the fewest columns that do as well: auto, or {max: 5} for five at most."""
    max: PositiveInt | None = None
    """Short for select: {max: ...}."""

    @model_validator(mode="before")
    @classmethod
    def _max_is_a_selection(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("max") is None:
            return given
        if given.get("select") not in (None, "auto"):
            raise ValueError("give max once: either beside select or inside it")
        rest = {key: value for key, value in given.items() if key != "max"}
        return {**rest, "select": {"max": given["max"]}}

    @model_validator(mode="after")
    def _text_or_category(self) -> Self:
        if both := sorted({*self.text} & {*self.categorical}):
            raise ValueError(f"'{both[0]}' is listed under both text and categorical")
        return self

    @property
    def marked(self) -> dict[str, list[str]]:
        """The lists that may also name an event table, or a column of one, by their keys."""
        return {f"features.{k}": getattr(self, k) for k in ("exclude", "categorical", "trusted")}

    @property
    def most_selected(self) -> int | None:
        return self.select.max if isinstance(self.select, MostFeatures) else None


class Clean(Section):
    keep: dict[str, OneOrMore[Value | None]] = {}
    drop: dict[str, OneOrMore[Value | None]] = {}
    where: Sql | None = None
    """A condition in SQL that a row must meet, as in "year >= 1960"."""
    drop_duplicates: bool = False
