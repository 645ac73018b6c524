"""Deadlines, and fits that share one among the cores."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from lacre.model.cores import cores, on_cores

Piece = TypeVar("Piece")
Done = TypeVar("Done")
Clock = Callable[[], float]


class Unsuitable(Exception):
    """A candidate does not suit the data, or its time. It is left out, and the run goes on."""


class OutOfTime(Unsuitable):
    pass


@dataclass(frozen=True)
class Deadline:
    end: float = math.inf
    now: Clock = time.perf_counter
    """Fits read the time from this alone, so a test can give them a clock of its own."""

    @classmethod
    def after(cls, seconds: float | None, now: Clock = time.perf_counter) -> "Deadline":
        return cls(math.inf if seconds is None else now() + seconds, now)

    @property
    def limited(self) -> bool:
        return self.end < math.inf

    @property
    def left(self) -> float:
        return self.end - self.now()

    def share(self, part: float) -> "Deadline":
        """A deadline at this part of the time that is left."""
        return Deadline.after(self.left * part, self.now) if self.limited else self

    def at_least(self, seconds: float) -> "Deadline":
        """For a last step, without which the work of earlier ones that ran over would be lost."""
        return Deadline.after(seconds, self.now) if self.left < seconds else self


def side_by_side(
    work: Callable[[Piece, Deadline], Done], pieces: Sequence[Piece], deadline: Deadline
) -> list[Done]:
    """Each piece on one thread, with an even share of the time that is left when it starts."""
    lanes = min(cores(), len(pieces))

    def run(place: int) -> Done:
        waves_left = math.ceil((len(pieces) - place // lanes * lanes) / lanes)
        return work(pieces[place], deadline.share(1 / waves_left))

    return on_cores(run, len(pieces))
