"""Run a study in a fork for each number on stdin, and SIGKILL it at that step of its storing.

A step is just before or just after a file is published, or MLflow is written to.
"""

import gc
import itertools
import os
import signal
import sys

import mlflow.pyfunc

import lacre
import lacre.api
from lacre.orchestration.warm import preload_stages


def run(fatal):
    steps = itertools.count()

    def step():
        if next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(function):
        def call(*arguments, **options):
            step()
            value = function(*arguments, **options)
            step()
            return value

        return call

    os.link = watched(os.link)
    writes = ["create_run", "log_artifacts", "create_model_version", "set_registered_model_alias"]
    for name in writes:
        setattr(mlflow.MlflowClient, name, watched(getattr(mlflow.MlflowClient, name)))
    lacre.run(sys.argv[1], force=True)


preload_stages()
gc.freeze()
for line in sys.stdin:
    if not (child := os.fork()):
        run(int(line))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
