"""An `airflow` command with Lacre's libraries already imported, so that its tasks start at once.

python -m lacre.orchestration.warm scheduler
python -m lacre.orchestration.warm celery worker
"""

import gc
import importlib
import multiprocessing
import os
import sys

from lacre.records import mlflow_client
from lacre.stages import STAGES

_LIBRARIES = ["lightgbm", "catboost", "matplotlib.figure", "matplotlib.backends.backend_svg"]


def preload() -> None:
    """Only imports: a thread pool that had run before a fork would hang the child."""
    mlflow_client.preload()
    own = [
        "orchestration.loader",
        "actions.score",
        "actions.run",
        "actions.alerts",
        *(f"stages.{s}" for s in STAGES),
    ]
    for module in [*_LIBRARIES, "mlflow.pyfunc", *(f"lacre.{name}" for name in own)]:
        importlib.import_module(module)
    # Otherwise each fork's first collection would touch, and so copy, all of these objects.
    gc.freeze()


def main() -> None:
    from airflow.__main__ import main as airflow

    if sys.argv[1:2] == ["scheduler"]:
        from lacre.orchestration.services.startup import before_scheduling

        # In a child, so that the tasks which the scheduler forks inherit no connection to MLflow.
        child = multiprocessing.get_context("fork").Process(target=before_scheduling)
        child.start()
        child.join()
    if os.environ.get("LACRE_PRELOAD") != "0":
        preload()
    sys.argv[0] = "airflow"
    airflow()


if __name__ == "__main__":
    main()
