"""Where the classes that stored pickles name are today.

A pickle names each of its classes by module and name. Every class that a release has pickled and
that has moved since has a line here, and the lines are never removed.
"""

_MODULES = {
    "learning.boosters": "learners.boosters",
    "learning.encoding": "model.encoder",
    "learning.members.boosting": "learners.boosting",
    "learning.members.network": "model.network",
    "learning.portfolio": "learners.portfolio",
    "learning.predictors": "model.predictors",
    "learning.recipes": "learners.recipes",
    "learning.refitting": "training.refitting",
    "learning.training": "training.candidates",
}
_CLASSES = {
    ("learning.examples", "Scale"): ("model.design", "TargetScale"),
    ("learning.members.kernel", "Machine"): ("model.kernel", "KernelRidge"),
    ("learning.members.network", "Ramps"): ("model.network", "PiecewiseLinearEncoder"),
}


def current_name(module: str, name: str) -> tuple[str, str]:
    """Today's module, without the package's own name, and today's name for a stored class."""
    return _CLASSES.get((module, name)) or (_MODULES.get(module, module), name)
