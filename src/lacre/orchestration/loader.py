"""One DAG for each study in a folder.

An error in a DAG file removes all the DAGs of that file. So one file calls `study_dags`, which
passes over a broken study, and another calls `raise_faults`, which shows it as an import error.
"""

import os
from pathlib import Path

from airflow.sdk import DAG, get_parsing_context

from lacre.actions.studies import opened
from lacre.orchestration.dags.factory import score_dag, study_dag
from lacre.orchestration.dags.outline import (
    NO_DAG,
    SCORE_SUFFIX,
    Outline,
    outline_of,
    recall,
    remember,
)
from lacre.orchestration.services import home
from lacre.study.errors import StudyError
from lacre.study.loading import name_for

Folder = str | os.PathLike[str] | None


def study_dags(folder: Folder = None) -> dict[str, DAG]:
    """By DAG id. `LACRE_STUDIES`, if set, names the folder instead."""
    parsing, (outlines, faults) = get_parsing_context(), _read(folder)
    for outline in outlines:
        remember(outline)
    for file, fault in faults.items():
        earlier = recall(file, fault) or _guess(file, fault, parsing.dag_id, parsing.task_id)
        if earlier and not any(set(earlier.dag_ids) & set(each.dag_ids) for each in outlines):
            outlines.append(earlier)
    dags = []
    for outline in outlines:
        if parsing.dag_id in (None, *outline.dag_ids):
            dags += [study_dag(outline), *([score_dag(outline)] if outline.scored else [])]
    return {f"dag_{dag.dag_id}": dag for dag in dags}


def raise_faults(folder: Folder = None) -> None:
    if faults := _read(folder)[1]:
        raise StudyError("\n".join([NO_DAG, *faults.values()]))


def study_files(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    found = (path for path in place.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(
        path for path in found if not path.name.startswith((".", "docker-compose", "compose."))
    )


def _read(folder: Folder) -> tuple[list[Outline], dict[Path, str]]:
    """The studies that can be read, and what is wrong with each of the other files."""
    place = os.environ.get("LACRE_STUDIES") or folder
    own = study_files(Path(place)) if place else []
    outlines: list[Outline] = []
    faults: dict[Path, str] = {}
    taken: dict[str, Path] = {}
    for path in [*own, *(link for link in study_files(home.guests()) if link.exists())]:
        try:
            with opened(path if path in own else path.resolve()) as study:
                study.require_source()
                outline = outline_of(study, guest=path not in own)
                for dag_id in set(outline.dag_ids) & set(taken):
                    raise StudyError(f"the name '{dag_id}' is taken by {taken[dag_id].name}.")
        except StudyError as error:
            faults[path.resolve()] = str(error)
        except Exception as error:  # such as another package's learner that does not import
            faults[path.resolve()] = f"{path.name}: {type(error).__name__}: {error}"
        else:
            taken |= dict.fromkeys(outline.dag_ids, path)
            outlines.append(outline)
    return outlines, faults


def _guess(file: Path, fault: str, dag_id: str | None, task_id: str | None) -> Outline | None:
    """A worker that never read the file whole must still find the DAG of the task it was sent."""
    if dag_id is None:
        return None
    name = dag_id.removesuffix(SCORE_SUFFIX) if task_id == "score" else dag_id
    if name == name_for(file) or (file.is_file() and name.encode() in file.read_bytes()):
        return Outline(file, name, scored=task_id == "score", fault=fault)
    return None
