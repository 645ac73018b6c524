"""The last run's tables and figures, for a paper."""

import os
import warnings
from pathlib import Path

from lacre.actions.studies import StudyLike, opened
from lacre.records.study_store import StudyStore
from lacre.report import exports
from lacre.stages.context import Context
from lacre.stages.register import details_of
from lacre.study.errors import StudyError


def export(study: StudyLike, folder: str | os.PathLike[str]) -> list[Path]:
    """Write each table as CSV and LaTeX and each figure as PDF, and return their paths."""
    with opened(study) as loaded, warnings.catch_warnings(action="ignore"):
        if (last := StudyStore(loaded.name).latest()) is None:
            raise StudyError(f"'{loaded.name}' has no finished run; run the study first.")
        context = Context(loaded.name, last.run, None)
        result, details = context.folder.result(), details_of(context)
        try:
            return exports.export(result, details, Path(folder))
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise StudyError(
                f"'{folder}' cannot be written as a folder: {error.strerror}."
            ) from None
