"""A second process, in which a command loads and uses MLflow.

Most of a small run goes into importing libraries, which one process does on one core. With the
side process started, MLflow loads on another core. Without it, everything happens here.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

Given = ParamSpec("Given")
Done = TypeVar("Done")

_pool: ProcessPoolExecutor | None = None
_steps: ContextVar[Iterator[object] | None] = ContextVar("steps", default=None)


def aside(function: Callable[Given, Done]) -> Callable[Given, Done]:
    """Call it in the side process, if there is one. Its arguments and result must pickle."""

    @wraps(function)
    def call(*arguments: Given.args, **keywords: Given.kwargs) -> Done:
        if _pool is None:
            return function(*arguments, **keywords)
        job = _pool.submit(call, *arguments, **keywords)
        for _step in _steps.get() or ():
            if job.done():
                break
        return job.result()

    return call


@contextmanager
def meanwhile(steps: Iterable[object]) -> Iterator[None]:
    """Instead of waiting for the side process, advance this lazy iterable. It may not be finished."""
    token = _steps.set(iter(steps))
    try:
        yield
    finally:
        _steps.reset(token)


@contextmanager
def side_process(load: Callable[[], object]) -> Iterator[None]:
    """It calls `load` before any work."""
    global _pool
    # A process that has fitted a model has threads, and cannot be forked safely.
    if sys.platform != "linux" or "sklearn" in sys.modules or len(os.sched_getaffinity(0)) < 2:
        yield
        return
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _start, (load,))
    others = set(multiprocessing.active_children())
    pool.submit(int)  # the first job starts the process
    (process,) = set(multiprocessing.active_children()) - others
    _pool = pool
    try:
        yield
    finally:
        _pool = None
        process.kill()  # it may still be importing, which nobody should wait for


def _start(load: Callable[[], object]) -> None:
    # After an interrupt, the command still needs this process to record the failure.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    load()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
