"""Work shared among the cores, one thread for each piece."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Done = TypeVar("Done")


def cores() -> int:
    return int(os.environ.get("LACRE_CORES") or joblib.cpu_count())


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them is slow, and there are new ones only after an import."""
    return ThreadpoolController()


def on_cores(work: Callable[[int], Done], pieces: int) -> list[Done]:
    """`work(0)`, `work(1)` and so on. No result depends on the number of cores."""

    libraries = _libraries(len(sys.modules))

    def run(place: int) -> Done:
        # OpenMP's limit belongs to the thread that sets it, unlike the limit on BLAS.
        with libraries.select(user_api="openmp").limit(limits=1):
            return work(place)

    with libraries.limit(limits=1):
        pool = ThreadPoolExecutor(min(cores(), pieces))
        try:
            return list(pool.map(run, range(pieces)))
        finally:
            pool.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
