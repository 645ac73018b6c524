"""Work shared among the cores, one thread for each piece."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

Done = TypeVar("Done")


def cores() -> int:
    return int(os.environ.get("LACRE_CORES") or joblib.cpu_count())


def on_cores(work: Callable[[int], Done], pieces: int) -> list[Done]:
    """`work(0)`, `work(1)` and so on. No result depends on the number of cores."""

    def run(place: int) -> Done:
        # OpenMP's limit belongs to the thread that sets it, unlike the limit on BLAS.
        with threadpool_limits(1, user_api="openmp"):
            return work(place)

    with threadpool_limits(1):
        pool = ThreadPoolExecutor(min(cores(), pieces))
        try:
            return list(pool.map(run, range(pieces)))
        finally:
            pool.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
