"""The keys that turn predictions into a choice of rows, and into a paper's regression table."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from lacre.study.formula import parse_formula
from lacre.study.sections.base import OneOrMore, Section


class Ranking(Section):
    top: PositiveInt | Annotated[float, Field(gt=0, lt=1)] | str
    """How many rows to select: a count, a share such as 0.1, or a column of counts."""
    per: OneOrMore[str] = []
    """The columns that form the groups within which rows compete."""
    lists: str | None = None
    """The column that names each row's list or party, whose seats are then added up."""
    rule: Literal["dhondt", "sainte_lague"] | None = None
    """With a target of votes, how the seats are shared among the lists."""

    @model_validator(mode="after")
    def _lists_compete(self) -> Self:
        if self.rule and not self.lists:
            raise ValueError("rule shares the seats among lists; name their column under lists")
        if self.lists in self.per:
            raise ValueError(f"lists compete within a group, so take '{self.lists}' out of per")
        return self

    @field_validator("top", mode="before")
    @classmethod
    def _count_share_or_column(cls, top: Any) -> Any:
        """Check `top` here, since pydantic would take 0 or 2.5 for the name of a column."""
        if isinstance(top, str) or (type(top) is float and 0 < top < 1):
            return top
        if type(top) in (int, float) and top >= 1 and top % 1 == 0:
            return int(top)
        raise ValueError(
            f"{top} is not a count such as 70, a share between 0 and 1 such as 0.1, or the name "
            "of a column of counts"
        )

    @property
    def columns(self) -> list[str]:
        top = self.top if isinstance(self.top, str) else None
        return [*self.per, *filter(None, [self.lists, top])]


class Bound(Section):
    """The least signal that would matter. The study asks whether any signal is smaller."""

    roc_auc: Annotated[float, Field(gt=0.5, lt=1)] | None = None
    """For a target of classes."""
    correlation: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For a target of numbers: between it and the predictions."""
    r2: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The square of that correlation."""

    @model_validator(mode="after")
    def _one_bound(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of roc_auc, correlation and r2, as in {roc_auc: 0.6}")
        return self

    @property
    def stated(self) -> tuple[str, float]:
        return next(iter(self.model_dump(exclude_none=True).items()))


def _well_formed(text: str) -> str:
    parse_formula(text)
    return text


StatedRegression = Annotated[str, AfterValidator(_well_formed)]


def deciding_columns(ranking: Ranking | None, effects: str | None) -> dict[str, list[str]]:
    """The columns that these keys name."""
    return {
        "ranking": ranking.columns if ranking else [],
        "effects": parse_formula(effects).columns if effects else [],
    }


def deciding_faults(ranking: Ranking | None, effects: str | None, target: str) -> Iterator[str]:
    def is_target(name: str) -> bool:
        return name.strip().casefold() == target.strip().casefold()

    for key, names in deciding_columns(ranking, effects).items():
        if any(map(is_target, names)):
            yield f"{key} uses the target '{target}' as if it were known beforehand"
    if effects and not is_target(outcome := parse_formula(effects).target):
        yield f"effects explains '{outcome}', but the target is '{target}'; begin with '{target} ~'"
