"""One DAG for each study in a folder.

An error in a DAG file removes all the DAGs of that file. So one file calls `study_dags`, which
passes over a broken study, and another calls `raise_faults`, which shows it as an import error.
"""

import os
from pathlib import Path

from airflow.configuration import AIRFLOW_HOME
from airflow.sdk import DAG, get_parsing_context

from lacre.columns.errors import StudyError
from lacre.orchestration.dags.factory import score_dag, study_dag
from lacre.orchestration.dags.outline import NO_DAG, SCORE_SUFFIX, Outline, StudyFolder
from lacre.study.loading import name_for

Folder = str | os.PathLike[str] | None


def study_dags(folder: Folder = None) -> dict[str, DAG]:
    """By DAG id. `LACRE_STUDIES`, if set, names the folder instead."""
    parsing, studies = get_parsing_context(), _read(folder)
    studies.save()
    outlines = studies.outlines
    if parsing.dag_id:
        wanted = studies.owner_of(parsing.dag_id)
        outlines = [wanted] if wanted else _broken(studies, parsing.dag_id, parsing.task_id)
    dags = [*map(study_dag, outlines), *(score_dag(each) for each in outlines if each.scored)]
    return {f"dag_{dag.dag_id}": dag for dag in dags}


def raise_faults(folder: Folder = None) -> None:
    if faults := _read(folder).faults:
        raise StudyError("\n".join([NO_DAG, *faults.values()]))


def _read(folder: Folder) -> StudyFolder:
    place = os.environ.get("LACRE_STUDIES") or folder
    return StudyFolder(Path(place) if place else None, Path(AIRFLOW_HOME))


def _broken(studies: StudyFolder, dag_id: str, task_id: str | None) -> list[Outline]:
    """A worker that never read the file whole must still find the DAG of the task it was sent."""
    name = dag_id.removesuffix(SCORE_SUFFIX) if task_id == "score" else dag_id
    return [
        Outline(file, name, scored=task_id == "score", fault=fault)
        for file, fault in studies.faults.items()
        if name == name_for(file) or (file.is_file() and name.encode() in file.read_bytes())
    ][:1]
