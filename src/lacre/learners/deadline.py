"""Time and cores: deadlines, and fits side by side with one thread each."""

import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

Job = TypeVar("Job")
Done = TypeVar("Done")


class Unsuitable(Exception):
    """A candidate does not suit the data, or its time. It is left out, and the run goes on."""


class OutOfTime(Unsuitable):
    pass


@dataclass(frozen=True)
class Deadline:
    end: float = math.inf

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        return cls() if seconds is None else cls(time.perf_counter() + seconds)

    @property
    def limited(self) -> bool:
        return self.end < math.inf

    @property
    def left(self) -> float:
        return self.end - time.perf_counter()

    def share(self, part: float) -> "Deadline":
        """A deadline at this part of the time that is left."""
        return Deadline.after(self.left * part) if self.limited else self


def cores() -> int:
    return int(os.environ.get("LACRE_CORES") or joblib.cpu_count())


def side_by_side(
    work: Callable[[Job, Deadline], Done], jobs: Sequence[Job], deadline: Deadline
) -> list[Done]:
    """Each job on one thread, so that no result depends on the number of cores."""
    lanes = min(cores(), len(jobs))

    def run(place: int) -> Done:
        waves_left = math.ceil((len(jobs) - place // lanes * lanes) / lanes)
        # OpenMP's limit belongs to the thread that sets it, unlike the limit on BLAS.
        with threadpool_limits(1, user_api="openmp"):
            return work(jobs[place], deadline.share(1 / waves_left))

    with threadpool_limits(1):
        pool = ThreadPoolExecutor(lanes)
        try:
            return list(pool.map(run, range(len(jobs))))
        finally:
            pool.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
