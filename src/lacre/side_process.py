"""A second process, in which a command loads and uses MLflow and Matplotlib.

Most of a small run goes into importing libraries, which one process does on one core. With the
side process started, those two load on another core. Without it, everything happens here.
"""

import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Given = ParamSpec("Given")
Done = TypeVar("Done")

_pool: ProcessPoolExecutor | None = None
# Two threads that import at once can be handed a module that is only half loaded.
_turn = threading.Lock()


def aside(function: Callable[Given, Done]) -> Callable[Given, Done]:
    """Call it in the side process, if there is one. Its arguments and result must pickle."""

    @wraps(function)
    def call(*arguments: Given.args, **keywords: Given.kwargs) -> Done:
        if _pool is None:
            return function(*arguments, **keywords)
        return _pool.submit(_in_turn, pickle.dumps((call, arguments, keywords))).result()

    return call


@contextmanager
def side_process(load: Callable[[], object], later: list[str]) -> Iterator[None]:
    """It calls `load` before any work, and imports the modules `later` between its other jobs."""
    global _pool
    # A process that has fitted a model has threads, and cannot be forked safely.
    if sys.platform != "linux" or "sklearn" in sys.modules or len(os.sched_getaffinity(0)) < 2:
        yield
        return
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(1, fork, _start, (load, later))
    others = set(multiprocessing.active_children())
    pool.submit(int)  # the first job starts the process
    (process,) = set(multiprocessing.active_children()) - others
    _pool = pool
    try:
        yield
    finally:
        _pool = None
        process.kill()  # it may still be importing, which nobody should wait for


def _start(load: Callable[[], object], later: list[str]) -> None:
    # After an interrupt, the command still needs this process to record the failure.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    load()
    threading.Thread(target=_import_when_idle, args=[later], daemon=True).start()


def _in_turn(job: bytes) -> Any:
    with _turn:
        function, arguments, keywords = pickle.loads(job)  # which may import, too
        return function(*arguments, **keywords)


def _import_when_idle(modules: list[str]) -> None:
    for module in modules:
        time.sleep(0.02)  # lets a job that is waiting go first
        with _turn:
            importlib.import_module(module)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
