"""The faults in a study that take the catalogues of learners and metrics to see."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, get_args

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.judging.metrics import METRICS, metrics_for
from lacre.learners.catalogue import LEARNERS, no_parameters
from lacre.study.schema import Study
from lacre.study.sections.base import TaskName
from lacre.study.sections.models import Listed, Range
from lacre.training.lineup import blends, is_tuned, own_models

if TYPE_CHECKING:
    from lacre.tasks.task import Task


def named_metrics(study: Study) -> list[tuple[str, str]]:
    """Every metric that the study mentions, with the key that mentions it."""
    return [
        *([("metric", study.metric)] if study.metric else []),
        *([("threshold", study.threshold)] if isinstance(study.threshold, str) else []),
        *(("gate.at_least", name) for name in study.gate.at_least),
        *(("gate.at_most", name) for name in study.gate.at_most),
    ]


def vet_names(study: Study) -> None:
    """Check what needs neither the data nor a learner's library."""
    for key, name in [*named_metrics(study), *(("models", m.learner) for m in study.models or [])]:
        try:
            (LEARNERS if key == "models" else METRICS)[name]
        except StudyError as error:
            raise StudyError(f"{key}: {error}") from None
    for fault in _model_faults(study):
        raise StudyError(f"models: {fault}")
    if isinstance(study.threshold, str) and METRICS[study.threshold].uses != "labels":
        raise StudyError(
            f"threshold: '{study.threshold}' does not depend on a threshold. Name a metric that is "
            "computed from labels, such as f1 or balanced_accuracy."
        )
    if study.task:
        vet_for_task(study, study.task)


def _model_faults(study: Study) -> Iterator[str]:
    for model in own_models(study):
        learner = LEARNERS[model.learner]
        if not find_spec(learner.library):
            yield (
                f"'{model.learner}' needs the package {learner.library}, which is not installed. "
                f"Install it wherever Lacre runs: pip install {learner.library}"
            )
        if learner.ready_made and not study.by_horizon:
            yield f"'{model.learner}' forecasts series; add a line such as forecast: {{steps: 12}}."
        if learner.ready_made and (model.search or model.features or model.where):
            yield f"{model.name}: '{model.learner}' takes no search, features or where."
        if is_tuned(model) and not learner.tuning:
            able = listing([name for name, each in LEARNERS.built_in.items() if each.tuning], 20)
            yield f"{model.name}: '{model.learner}' cannot tune itself; use search. These can: {able}."
        if learner.build is no_parameters and learner.tuning and not is_tuned(model):
            yield (
                f"{model.name}: '{model.learner}' always tunes itself, so it takes no params, "
                "search or tune: false."
            )
    names = [model.name for model in own_models(study)]
    for blend in blends(study):
        for name in set(blend.members or []) - set(names):
            hint = did_you_mean(name, names) if names else "List it under models too."
            yield f"{blend.name}: '{name}' is not a listed model that can be blended. {hint}"


def vet_for_task(study: Study, task_name: str) -> None:
    from lacre.tasks.task import (
        task_named,
    )  # not above, since it brings pandas into every DAG's parse

    task = task_named(task_name)
    because = f"the task of '{study.target}' is {task.name}"
    for key, name in named_metrics(study):
        if not task.is_among(METRICS[name].tasks):
            fitting = listing(
                [metric.name for metric in metrics_for(task, series=study.by_horizon)], 20
            )
            raise StudyError(f"{key}: '{name}' does not fit, as {because}. Choose from: {fitting}.")
    for key in ("threshold", "positive", "target_transform", "classes", "event", "times", "unit"):
        if getattr(study, key) is not None and key not in task.keys:
            takers = " or ".join(n for n in get_args(TaskName) if key in task_named(n).keys)
            article = "an" if takers[0] in "aeiou" else "a"
            raise StudyError(f"{key} is only for {article} {takers} task, and {because}.")
    if study.interval != Study.model_fields["interval"].default and "interval" not in task.keys:
        raise StudyError(f"interval is only for a regression task, and {because}.")
    for model in study.models or []:
        if task.learned_as not in LEARNERS[model.learner].tasks:
            fitting = listing(
                [n for n, each in LEARNERS.built_in.items() if task.learned_as in each.tasks], 20
            )
            raise StudyError(
                f"models: '{model.learner}' does not fit, as {because}. Choose from: {fitting}."
            )


def vet_params(study: Study, task: "Task") -> None:
    from lacre.learners.listed import try_params

    for model in study.models or []:
        for params in _settings(model):
            try:
                try_params(LEARNERS[model.learner], task.learned_as, params)
            except (StudyError, TypeError, ValueError) as error:
                why = str(error).strip().splitlines()[0]
                raise StudyError(f"models: {model.name}: {why}") from None


def _settings(model: Listed) -> list[dict[str, Any]]:
    """The fixed parameters, then each searched value or bound beside them."""
    settings = [model.params] if model.params else []
    for name, values in model.search.items():
        tried = [values.low, values.high] if isinstance(values, Range) else values
        settings += [{**model.params, name: value} for value in tried if name != "features"]
    return settings
