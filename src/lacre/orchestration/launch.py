"""Running a study's DAG: on the scheduler if `lacre up` is running, and embedded if not."""

from collections.abc import Callable

from filelock import Timeout

from lacre.orchestration import remote
from lacre.orchestration.services import home
from lacre.orchestration.services.embedded import run_embedded
from lacre.orchestration.services.served import served
from lacre.study.schema import Study


def run_dag(study: Study, force: bool, progress: Callable[[str], None]) -> str:
    """The name of the run's folder, once the run has ended."""
    study.require_source()
    while not (up := served()):
        try:
            lock = home.owner_lock().acquire(timeout=1)
        except Timeout:
            progress("waiting for another run to end")
            continue
        with lock:
            return run_embedded(study, force, progress)
    return remote.run_on_scheduler(up, study, force, progress)
