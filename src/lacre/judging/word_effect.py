"""One of the result's `words`."""

from pydantic import BaseModel, ConfigDict


class WordEffect(BaseModel):
    model_config = ConfigDict(frozen=True)

    column: str
    word: str
    effect: float
    """What the word adds to the value, or to the probability of `label`, in texts that hold it."""
    label: bool | int | float | str | None
    rows: int
