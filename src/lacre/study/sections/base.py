"""What every section of a study shares: known keys only, and the kinds of value."""

import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from lacre.columns.errors import did_you_mean
from lacre.columns.spans import Duration

T = TypeVar("T")


def as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime.date) else value


def _count_or_duration(value: int | str) -> int | str:
    if isinstance(value, str) and not value.isdecimal():
        return str(Duration.parse(value))
    if not 0 < int(value) <= 1_000_000:
        raise ValueError(f"{value} is not a number of periods from 1 to 1,000,000")
    return int(value)


def _schedule_that_fires(value: str) -> str:
    from croniter import CroniterBadDateError, croniter

    if value in ("@once", "@quarterly"):
        return value
    if (fields := len(value.split())) > 5:
        raise ValueError(
            f"'{value}' has {fields} fields, but a cron line has five: minute, hour, day, month "
            "and weekday, as in '0 6 * * 1'"
        )
    if not croniter.is_valid(value):
        raise ValueError(
            f"'{value}' is neither a cron line such as '0 6 * * 1' nor a preset such as '@daily'"
        )
    try:
        croniter(value).get_next()
    except CroniterBadDateError:
        raise ValueError(
            f"'{value}' would never run, because the calendar has no such day. For the last day "
            "of a month, write L as the day"
        ) from None
    return value


def _recurring(value: str) -> str:
    if value == "@once":
        raise ValueError(
            "'@once' would never run here. Use a cron line or a preset such as '@daily', or leave "
            "the key out: every new champion is applied anyway"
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
OneOrMore = Annotated[list[T], BeforeValidator(as_list), _AlsoAlone()]
Period = Annotated[int | float | str, BeforeValidator(_as_text)]
Periods = Annotated[int | str, AfterValidator(_count_or_duration)]
"""A number of periods, or a duration."""
Schedule = Annotated[str, AfterValidator(_schedule_that_fires)]
RecurringSchedule = Annotated[Schedule, AfterValidator(_recurring)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
TaskName = Literal["binary", "multiclass", "regression", "ordinal", "survival"]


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
