"""A fitted model, without the run around it."""

from lacre import Study
from lacre.columns.target import Target, classes_in
from lacre.columns.types import PLAIN, Schema, decide_type
from lacre.judging.live import problem_wording
from lacre.learners.deadline import Deadline
from lacre.learners.recipes import Recipe
from lacre.model.checked import CheckedModel
from lacre.model.model import Model
from lacre.training.task_spec import TaskSpec


def typed_task(frame, task, **keys):
    """The task, and the rows as the run folder would hold them."""
    study = Study(**{"target": "y", **keys})
    labels = frame[study.target]
    schema = Schema({name: decide_type(frame[name]) for name in frame if name != study.target})
    target = Target(study.target, task, [] if task == "regression" else list(classes_in(labels)))
    features = [name for name in schema.types if name not in (study.weight, *study.entity)]
    rows = schema.apply(frame, PLAIN)[0].copy().assign(**{study.target: labels})
    return TaskSpec(study, target, schema.only(features)), rows


def model_of(spec, rows, learner, **params):
    """`learner` is a name, or anything that predicts."""
    if isinstance(learner, str):
        learner = Recipe(learner, params).fit(spec.examples(rows), 0, Deadline())
    threshold = 0.5 if spec.target.task == "binary" else None
    return Model(spec.features, spec.target, learner, spec.scale, threshold, None, {})


def predict(model, rows):
    return CheckedModel(model, {}, problem_wording()).predict(rows).drop(columns="problem")
