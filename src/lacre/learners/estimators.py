"""A learner from a scikit-learn estimator that a Python program gave."""

from functools import partial
from typing import Any

from lacre.columns.errors import StudyError
from lacre.learners.learner import Learner, Params, refuse_unknown
from lacre.tasks import FEWEST_CLASSES


def learner_of(name: str, estimator: Any) -> Learner:
    from sklearn.base import clone, is_classifier, is_regressor

    try:
        unfitted, classifies = clone(estimator), is_classifier(estimator)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise StudyError(f"models: {name} is not a scikit-learn estimator: {error}") from None
    if not classifies and not is_regressor(unfitted):
        raise StudyError(f"models: {name} is neither a classifier nor a regressor.")
    if classifies and not hasattr(unfitted, "predict_proba"):
        raise StudyError(
            f"models: {name} gives no probabilities. Wrap it in CalibratedClassifierCV."
        )
    tasks = tuple(task for task, fewest in FEWEST_CLASSES.items() if bool(fewest) == classifies)
    return Learner(name, tasks, partial(_build, unfitted))


def _build(estimator: Any, task: str, params: Params, seed: int) -> Any:
    from sklearn.base import clone

    own = estimator.get_params()
    refuse_unknown(params, own, type(estimator).__name__)
    seeds = {key: seed for key in own if key.endswith("random_state") and own[key] is None}
    return clone(estimator).set_params(**seeds | params)
