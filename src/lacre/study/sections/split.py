"""The keys that say how rows are divided into samples."""

from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from lacre.columns.errors import did_you_mean
from lacre.study.sections.base import OneOrMore, Period, Periods, Section, Share

# What `column` means to each kind of split; None where the kind takes no column.
_COLUMN_ROLES = {"random": None, "group": "group", "time": "time", "column": "sample", "none": None}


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
    period: Literal["working_day"] | Periods | None = None
    """year, quarter, month, week, day, working_day, hour or a duration. Default: inferred."""
    zone: str | None = None
    """The local clock, such as America/Sao_Paulo. Default: that on which each time is written."""

    @field_validator("period", mode="wrap")
    @classmethod
    def _one_message(cls, given: Any, usual: Any) -> Any:
        try:
            return usual(given)
        except ValueError:
            raise ValueError(
                f"'{given}' is no period. Write year, quarter, month, week, day, working_day, hour, "
                "or a duration such as 4 years"
            ) from None

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            return ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(zone, ["America/Sao_Paulo", "UTC", *sorted(available_timezones())])
            raise ValueError(f"'{zone}' is not a time zone. {hint}".rstrip(".")) from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        role = _COLUMN_ROLES[self.by]
        if role is None and self.column:
            raise ValueError(f"column has no use with by: {self.by}; set by: group, time or column")
        if role and not self.column:
            raise ValueError(f"by: {self.by} needs a column")
        if role != "group" and len(self.column) > 1:
            raise ValueError(f"by: {self.by} takes one column")
        if role != "time" and (self.test_from, self.validation_from) != (None, None):
            raise ValueError("test_from and validation_from need by: time")
        if role != "time" and self.period:
            raise ValueError("period needs by: time")
        return self

    @property
    def stated(self) -> bool:
        """Whether the study itself says where test begins."""
        return self.test_from is not None

    @property
    def group_columns(self) -> list[str]:
        return self.column if _COLUMN_ROLES[self.by] == "group" else []

    @property
    def time_column(self) -> str | None:
        return self.column[0] if _COLUMN_ROLES[self.by] == "time" else None

    @property
    def sample_column(self) -> str | None:
        """The column that names each row's sample."""
        return self.column[0] if _COLUMN_ROLES[self.by] == "sample" else None

    @property
    def in_sample(self) -> bool:
        """Whether every row is both learned from and scored."""
        return self.by == "none"


class Resample(Section):
    folds: Annotated[int, Field(ge=2, le=100)] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 5


class Backtest(Section):
    start: Period = Field(alias="from")
    gap: Periods | None = None
    """Periods left out between the rows learned from and the period scored."""

    @field_validator("gap", mode="before")
    @classmethod
    def _zero_is_no_gap(cls, gap: Any) -> Any:
        return gap or None
