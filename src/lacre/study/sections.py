"""The nested sections of a study."""

import datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)

from lacre.study.errors import did_you_mean

T = TypeVar("T")


def _as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime.date) else value


def _known_schedule(value: str) -> str:
    from croniter import croniter

    if value not in ("@once", "@quarterly") and not croniter.is_valid(value):
        raise ValueError(
            f"'{value}' is neither a cron line such as '0 6 * * 1' nor a preset such as '@daily'"
        )
    return value


class _AlsoAlone:
    """Tells editors that a list of one may be written without its brackets."""

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> dict[str, Any]:
        listed = handler(core)
        return {"anyOf": [listed, listed["items"]]}


class AlsoByName:
    """Tells editors that a name may stand for the whole entry."""

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [handler(core), {"type": "string"}]}


Value = Annotated[bool | int | float | str, BeforeValidator(_as_text)]
OneOrMore = Annotated[list[T], BeforeValidator(_as_list), _AlsoAlone()]
Period = Annotated[int | float | str, BeforeValidator(_as_text)]
Schedule = Annotated[str, AfterValidator(_known_schedule)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Task = Literal["binary", "multiclass", "regression"]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        ser_json_inf_nan="constants",
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                raise ValueError(f"unknown key '{key}'. {did_you_mean(key, known)}")
        # A key with nothing after it is what remains when its lines are commented out.
        return {key: value for key, value in given.items() if value is not None}


class Query(Section):
    connection: str
    """The id of an Airflow connection."""
    sql: str


class Table(Section):
    connection: str
    """The id of an Airflow connection."""
    table: str


class Data(Section):
    source: str | Query | None = None
    """A path (relative to the study file), a glob, a URL, or {connection, sql}."""
    missing: OneOrMore[Value] = []
    """More values that mean "missing"."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " "] | None = None
    encoding: str | None = None
    sheet: PositiveInt | str | None = None
    """A worksheet's name, or its position from 1."""
    header_row: PositiveInt | None = None
    """The line that holds the column names, counted from 1."""
    date_format: str | None = None
    """A strftime pattern such as "%d/%m/%Y"."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"decimal and thousands cannot both be '{self.decimal}'")
        if self.date_format and "%" not in self.date_format:
            raise ValueError(f"date_format '{self.date_format}' is not a pattern like '%d/%m/%Y'")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding '{self.encoding}' is unknown; try 'cp1252'") from None
        return self


class Features(Section):
    include: OneOrMore[str] | None = None
    exclude: OneOrMore[str] = []
    categorical: OneOrMore[str] = []
    """Numbers that are codes."""
    trusted: OneOrMore[str] = []
    """Columns that look like leaks, but are known before the outcome."""
    lags: dict[str, OneOrMore[PositiveInt]] = {}
    """For each column, how many periods back to look in the entity's history."""

    @model_validator(mode="after")
    def _one_list(self) -> Self:
        if self.include is not None and self.exclude:
            raise ValueError("give include or exclude, not both")
        return self


class Clean(Section):
    keep: dict[str, OneOrMore[Value | None]] = {}
    drop: dict[str, OneOrMore[Value | None]] = {}
    drop_duplicates: bool = False


class Sizes(Section):
    train: Share = 0.7
    test: Share = 0.2
    validation: Share = 0.1

    @model_validator(mode="before")
    @classmethod
    def _the_rest(cls, given: Any) -> Any:
        missing = set(cls.model_fields) - set(given) if isinstance(given, dict) else set()
        if len(missing) == 1 and all(isinstance(share, int | float) for share in given.values()):
            return {**given, missing.pop(): max(0, round(1 - sum(given.values()), 9))}
        return given

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.train + self.test + self.validation
        if abs(total - 1) > 1e-6:
            raise ValueError(f"train, test and validation add up to {total:g}, not 1")
        if not self.train or not self.test:
            raise ValueError("train and test must be above 0; to use all rows, set split.by: none")
        return self


class Split(Section):
    by: Literal["random", "group", "time", "column", "none"] = "random"
    column: OneOrMore[str] = []
    """The group (or a list), the time, or a column holding train/test/validation."""
    test_from: Period | None = None
    validation_from: Period | None = None
    sizes: Sizes = Field(default_factory=Sizes)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.by in ("random", "none") and self.column:
            raise ValueError(f"column has no use with by: {self.by}; set by: group, time or column")
        if self.by in ("group", "time", "column") and not self.column:
            raise ValueError(f"by: {self.by} needs a column")
        if self.by != "group" and len(self.column) > 1:
            raise ValueError(f"by: {self.by} takes one column")
        if self.by != "time" and (self.test_from, self.validation_from) != (None, None):
            raise ValueError("test_from and validation_from need by: time")
        return self


class Resample(Section):
    folds: Annotated[int, Field(ge=2, le=100)] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 5


class Backtest(Section):
    start: Period = Field(alias="from")
    gap: Annotated[int, Field(ge=0)] = 0
    """Periods left out between the rows learned from and the period scored."""


class ThresholdAim(Section):
    min_recall: Share | None = None
    min_precision: Share | None = None
    cost_fp: Positive | None = None
    cost_fn: Positive | None = None

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        given = set(self.model_dump(exclude_none=True))
        if given not in ({"min_recall"}, {"min_precision"}, {"cost_fp", "cost_fn"}):
            raise ValueError("give min_recall, or min_precision, or both cost_fp and cost_fn")
        return self


class Range(Section):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 with log: true")
        return self


class Listed(Section):
    """A model that the study names."""

    learner: str
    name: str = ""
    """Default: the learner's."""
    features: OneOrMore[str] | None = None
    params: dict[str, Any] = {}
    """Passed to the estimator as they are."""
    search: dict[str, Annotated[list[Any], Field(min_length=1)] | Range] = {}
    """Values to try for each parameter; under `features`, lists of columns to try."""
    trials: PositiveInt = 20
    """The most settings that `search` tries."""
    scale: bool = True

    @model_validator(mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"learner": given}
        if isinstance(given, dict) and not given.get("name") and "learner" in given:
            return {**given, "name": given["learner"]}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := set(self.params) & set(self.search):
            raise ValueError(f"'{min(both)}' is under both params and search")
        sets = self.search.get("features", [])
        if isinstance(sets, Range) or not all(s and isinstance(s, list) for s in sets):
            raise ValueError("search.features takes lists of columns, such as [[a], [a, b]]")
        if self.features == []:
            raise ValueError("features is empty")
        return self

    @property
    def columns(self) -> list[str]:
        """Every column that this model names."""
        sets = self.search.get("features", [])
        assert isinstance(sets, list)
        return [*(self.features or []), *(str(name) for names in sets for name in names)]


class Gate(Section):
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}
    promote: Literal["better", "not_worse", "never"] | None = None
    """Default: not_worse with a schedule, else better."""


class Score(Section):
    source: str | Query | None = None
    """Default: the study's own rows that have no target yet."""
    output: str | Table | None = None
    """A path or URL, in which {date} and {version} are filled in; or {connection, table}."""
    schedule: Schedule | None = None
