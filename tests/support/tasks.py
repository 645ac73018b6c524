"""Tasks for tests that make up their own predictions."""

from lacre.tasks.binary import BinaryTask
from lacre.tasks.multiclass import MulticlassTask
from lacre.tasks.regression import RegressionTask

BINARY, REGRESSION = BinaryTask.of("y", [0, 1]), RegressionTask.of("y")


def with_classes(count):
    return {0: REGRESSION, 2: BINARY}.get(count) or MulticlassTask.of("y", range(count))
