"""The faults of `ranking` and `effects` that show before any fitting."""

import pandas as pd

from lacre.columns.target import Target
from lacre.explaining.regression_design import formula_columns, vet_columns
from lacre.judging.metrics import METRICS
from lacre.study.errors import StudyError
from lacre.study.schema import Study
from lacre.tasks.task import task_of
from lacre.training.study_checks import named_metrics


def vet_deciding(study: Study, target: Target, features: list[str], rows: pd.DataFrame) -> None:
    for key, name in named_metrics(study):
        if METRICS[name].needs_ranking and not study.ranking:
            raise StudyError(
                f"{key}: '{name}' needs to know how many rows are selected. Add a line such as "
                "'ranking: {top: 10}'."
            )
    for key in ("ranking", "effects"):
        if getattr(study, key) and key not in task_of(target).keys:
            raise StudyError(
                f"{key} needs a number or two classes, and '{target.name}' has "
                f"{len(target.classes)} classes. Name the ones that count under positive."
            )
    if study.effects:
        vet_columns(rows[formula_columns(study.effects, features)])
