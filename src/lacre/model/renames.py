"""Where the classes that stored pickles name are today.

A pickle names each of its classes by module and name. Every class that a release has pickled and
that has moved since has a line here, and the lines are never removed.
"""

_MODULES = {
    "learning.encoding": "model.encoder",
    "learning.predictors": "model.predictors",
}
_CLASSES = {
    ("learning.boosters", "CatBoost"): ("model.boosters", "FittedCatBoost"),
    ("learning.boosters", "LightGBM"): ("model.boosters", "FittedBooster"),
    ("learning.examples", "Scale"): ("model.design", "TargetScale"),
    ("learning.members.boosting", "Trees"): ("model.boosters", "BoostedTrees"),
    ("learning.members.kernel", "Machine"): ("model.kernel", "KernelRidge"),
    ("learning.members.network", "Network"): ("model.network", "Network"),
    ("learning.members.network", "Ramps"): ("model.network", "PiecewiseLinearEncoder"),
    # These are in run folders only, never in a registered model.
    ("learning.portfolio", "Settled"): ("learners.recipes", "Recipe"),
    ("learning.recipes", "Baseline"): ("learners.baseline", "Baseline"),
    ("learning.recipes", "PlainFit"): ("learners.recipes", "Recipe"),
    ("learning.refitting", "BlendRecipe"): ("training.refitting", "BlendRecipe"),
    ("learning.training", "Trained"): ("training.candidates", "TrainedCandidate"),
}


def current_name(module: str, name: str) -> tuple[str, str]:
    """Today's module, without the package's own name, and today's name for a stored class."""
    return _CLASSES.get((module, name)) or (_MODULES.get(module, module), name)
