"""The last run's tables and figures, for a paper."""

import os
from pathlib import Path

from lacre.actions.studies import StudyLike, opened
from lacre.columns.errors import StudyError
from lacre.library_warnings import data_warnings_hidden
from lacre.records.overwriting import protect_inputs
from lacre.records.study_store import StudyStore
from lacre.report.exports import exported
from lacre.runs.context import Context
from lacre.runs.results import details_of


def export(study: StudyLike, folder: str | os.PathLike[str]) -> list[Path]:
    """Write each table as CSV and LaTeX and each figure as PDF, and return their paths."""
    with opened(study) as loaded, data_warnings_hidden():
        if (last := StudyStore(loaded.name).latest()) is None:
            raise StudyError(f"'{loaded.name}' has no finished run; run the study first.")
        context = Context(loaded.name, last.run, None)
        # The results of earlier releases do not name the classes that were merged.
        merged = {"merged": context.dataset.target.merged}
        files = exported(context.folder.result().model_copy(update=merged), details_of(context))
        paths = sorted(Path(folder) / name for name in files)
        protect_inputs(loaded, *paths)
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            for path in paths:
                path.write_bytes(files[path.name])
        except OSError as error:
            raise StudyError(
                f"'{folder}' cannot be written as a folder: {error.strerror}."
            ) from None
        return paths
