"""The keys that turn predictions into a choice of rows."""

from typing import Annotated

from pydantic import Field, PositiveInt

from lacre.study.sections.base import OneOrMore, Section


class Ranking(Section):
    top: PositiveInt | Annotated[float, Field(gt=0, lt=1)] | str
    """How many rows to select: a count, a share such as 0.1, or a column of counts."""
    per: OneOrMore[str] = []
    """The columns that form the groups within which rows compete."""
