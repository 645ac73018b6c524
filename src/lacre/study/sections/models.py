"""The keys that say which models to try."""

from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PositiveInt,
    model_validator,
)

from lacre.study.sections.base import OneOrMore, Positive, Section, Share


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
    tune: bool | None = None
    """Whether the learner finds its own settings on the folds, as in the default portfolio."""
    members: OneOrMore[str] | None = None
    """For a blend: the names of the models to mix. Default: all the others."""
    where: str | None = None
    """A condition on the rows that this model learns from. It is scored on all of them."""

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
        if self.tune and (self.params or self.search):
            raise ValueError(
                "with tune: true the learner finds its own settings; remove params and search"
            )
        if self.members is not None and self.learner != "blend":
            raise ValueError("members is only for a model whose learner is blend")
        if self.members == []:
            raise ValueError("members is empty")
        own = [k for k in ("features", "params", "search", "tune", "where") if getattr(self, k)]
        if self.learner == "blend" and own:
            raise ValueError(f"a blend takes no '{own[0]}'; give it to the models that it mixes")
        return self

    @property
    def columns(self) -> list[str]:
        """Every column that this model names."""
        sets = self.search.get("features", [])
        assert isinstance(sets, list)
        return [*(self.features or []), *(str(name) for names in sets for name in names)]
