"""Running a fit that cannot be interrupted in a process that can."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cloudpickle

from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, OutOfTime, Unsuitable

Done = TypeVar("Done")


def within(
    seconds: float | None, work: Callable[[Deadline], Done], learner: str
) -> tuple[Done, float]:
    """The work's result and the seconds that it took. Starting up is not counted."""
    if seconds is None:
        return timed(None, work)
    if seconds <= 0:
        raise OutOfTime
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "work"
        file.write_bytes(cloudpickle.dumps((seconds, work, learner)))
        code = subprocess.run([sys.executable, "-P", "-m", __name__, file], check=False).returncode
        if code == -signal.SIGALRM:
            raise OutOfTime
        if code:
            raise ChildProcessError(f"the process that was fitting ended with status {code}")
        outcome = pickle.loads(file.read_bytes())
    if isinstance(outcome, Unsuitable):
        raise outcome
    return outcome


def timed(seconds: float | None, work: Callable[[Deadline], Done]) -> tuple[Done, float]:
    """As `within`, for work that keeps to its deadline by itself."""
    start = time.perf_counter()
    return work(Deadline.after(seconds)), time.perf_counter() - start


def _serve(file: Path) -> None:
    warnings.simplefilter("ignore")
    seconds, work, learner = pickle.loads(file.read_bytes())
    LEARNERS[learner].build(LEARNERS[learner].tasks[0], {}, 0)  # imports its library
    # Unhandled, the alarm ends the process even inside a library's native code.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    outcome: object
    try:
        outcome = timed(seconds, work)
    except Unsuitable as error:
        outcome = error
    signal.setitimer(signal.ITIMER_REAL, 0)
    file.write_bytes(cloudpickle.dumps(outcome))
    os._exit(0)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
