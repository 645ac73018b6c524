"""An `airflow` command that has loaded what its children need, so that they start at once.

python -m lacre.orchestration.warm scheduler
python -m lacre.orchestration.warm dag-processor
python -m lacre.orchestration.warm celery worker
"""

import gc
import importlib
import multiprocessing
import os
import sys

import fsspec

from lacre.records import mlflow_client, settings
from lacre.stages import STAGES
from lacre.study.schema import Study

_LIBRARIES = ["lightgbm", "catboost", "matplotlib.figure", "matplotlib.backends.backend_svg"]


def preload_parsing() -> None:
    """What each parse of the DAG files needs. Airflow parses them every few seconds."""
    for module in ("airflow.dag_processing.dagbag", "lacre.orchestration.loader"):
        importlib.import_module(module)
    Study.model_rebuild()


def preload_stages() -> None:
    """Only imports: a thread pool that had run before a fork would hang the child."""
    from lacre.audit.catalogue import checks
    from lacre.table.steps import step_kinds

    mlflow_client.preload()
    own = ["actions.score", "actions.run", "actions.alerts", *(f"stages.{s}" for s in STAGES)]
    for module in [*_LIBRARIES, "mlflow.pyfunc", *(f"lacre.{name}" for name in own)]:
        importlib.import_module(module)
    # The first such check, which saving a model makes, lists the files of every installed package.
    mlflow_client.mlflow().utils.requirements_utils.warn_dependency_requirement_mismatches(
        ["mlflow"]
    )
    checks()
    step_kinds()
    fsspec.get_filesystem_class(fsspec.utils.get_protocol(settings.storage_url()))


def main() -> None:
    # By default, the garbage collector takes a fifth of the time in which the libraries load.
    gc.set_threshold(20_000)
    from airflow.__main__ import main as airflow

    service = sys.argv[1] if sys.argv[1:] else None
    if service == "scheduler":
        from lacre.orchestration.services.startup import before_scheduling

        # In a child, so that the tasks which the scheduler forks inherit no connection to MLflow.
        child = multiprocessing.get_context("fork").Process(target=before_scheduling)
        child.start()
        child.join()
    runs_tasks = service in ("scheduler", "celery") and os.environ.get("LACRE_PRELOAD") != "0"
    if runs_tasks:
        preload_stages()
    if runs_tasks or service == "dag-processor":
        preload_parsing()
    # Otherwise each fork's first collection would touch, and so copy, all of these objects.
    gc.freeze()
    sys.argv[0] = "airflow"
    airflow()


if __name__ == "__main__":
    main()
