"""Opening a study, and naming it in every message about it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lacre.columns.errors import StudyError
from lacre.judging.functions import metric_of
from lacre.judging.metrics import METRICS, Metric
from lacre.learners.catalogue import LEARNERS
from lacre.learners.estimators import learner_of
from lacre.learners.learner import Learner
from lacre.records.study_file import refuse_shared_name
from lacre.study.language import speaking
from lacre.study.loading import load_study
from lacre.study.schema import Study
from lacre.training.study_checks import vet_names

StudyLike = Study | str | os.PathLike[str]


def _label(study: StudyLike) -> str:
    if isinstance(study, Study):
        return study.file.name if study.file else study.name
    return Path(study).name


@contextmanager
def opened(study: StudyLike, *, check_name: bool = True) -> Iterator[Study]:
    """The study, checked. A fault found inside the block gets the study's name in front.

    `check_name` refuses a file whose name belongs to another study.
    """
    try:
        loaded = study if isinstance(study, Study) else load_study(Path(study))
        with LEARNERS.giving(_learners(loaded)), METRICS.giving(_metrics(loaded)):
            vet_names(loaded)
            if check_name:
                refuse_shared_name(loaded)
            with speaking(loaded.language):
                yield loaded
    except StudyError as error:
        prefix = f"{_label(study)}: "
        raise StudyError(prefix + str(error).removeprefix(prefix)) from None


def _learners(study: Study) -> dict[str, Learner]:
    return {
        name: replace(given, name=name) if isinstance(given, Learner) else learner_of(name, given)
        for name, given in study.code.learners.items()
    }


def _metrics(study: Study) -> dict[str, Metric]:
    return {
        name: replace(given, name=name)
        if isinstance(given, Metric)
        else metric_of(name, given, weighted=bool(study.weight))
        for name, given in study.code.metrics.items()
    }
