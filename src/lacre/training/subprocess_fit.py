"""Running a fit that cannot be interrupted in a process that can."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import cloudpickle

from lacre.columns.errors import StudyError
from lacre.judging.metrics import METRICS
from lacre.learners.catalogue import LEARNERS
from lacre.learners.deadline import Deadline, OutOfTime, Unsuitable
from lacre.learners.recipes import Recipe
from lacre.library_warnings import data_warnings_hidden
from lacre.study.code import pickle_with_code

Done = TypeVar("Done")


def within(
    recipes: list[Recipe], seconds: float | None, work: Callable[[Deadline], Done]
) -> tuple[Done, float]:
    """The result of work that fits these recipes, and its seconds. Starting up is not counted."""
    learners = [recipe.learner for recipe in recipes]
    if seconds is not None and not all(recipe.keeps_time for recipe in recipes):
        return _in_subprocess(seconds, work, learners)
    for learner in learners:
        LEARNERS[learner].load()
    return timed(seconds, work)


def _in_subprocess(
    seconds: float, work: Callable[[Deadline], Done], learners: list[str]
) -> tuple[Done, float]:
    if seconds <= 0:
        raise OutOfTime
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "work"
        task = seconds, work, learners, LEARNERS.given, METRICS.given
        with_code = LEARNERS.given or METRICS.given
        file.write_bytes(pickle_with_code(task) if with_code else cloudpickle.dumps(task))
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
    """The result of work that keeps to its deadline by itself, and the seconds that it took."""
    start = time.perf_counter()
    return work(Deadline.after(seconds)), time.perf_counter() - start


@data_warnings_hidden()
def _serve(file: Path) -> None:
    seconds, work, learners, LEARNERS.given, METRICS.given = pickle.loads(file.read_bytes())
    for learner in (LEARNERS[name] for name in learners):
        learner.load()
        with suppress(StudyError):
            learner.build(learner.tasks[0], {}, 0)  # imports the rest of its library
    # Unhandled, the alarm ends the process even inside a library's native code.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    outcome: object
    try:
        # Whatever in the work does keep time must be done before the alarm.
        outcome = timed(0.9 * seconds, work)
    except Unsuitable as error:
        outcome = error
    signal.setitimer(signal.ITIMER_REAL, 0)
    file.write_bytes(cloudpickle.dumps(outcome))
    os._exit(0)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
