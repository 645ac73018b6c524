"""The kinds of question that a study can ask. Each is one class, in the file of its name.

A registered model carries this package, so at run time it imports only `columns` and
`study/language.py`.
"""

# The tasks that a learner can be given, with the fewest classes that each of them has.
FEWEST_CLASSES = {"binary": 2, "multiclass": 3, "regression": 0}


def task_with(classes: int) -> str:
    return {fewest: task for task, fewest in FEWEST_CLASSES.items()}.get(classes, "multiclass")
