"""One DAG for each study in a folder.

An error in a DAG file removes all the DAGs of that file. So one file calls `study_dags`, which
passes over a broken study, and another calls `raise_faults`, which shows it as an import error.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from airflow.sdk import DAG, get_parsing_context

from lacre.actions.studies import opened
from lacre.orchestration import home
from lacre.orchestration.factory import score_dag, study_dag
from lacre.study.errors import StudyError
from lacre.study.schema import Study

Folder = str | os.PathLike[str] | None


def study_dags(folder: Folder = None) -> dict[str, DAG]:
    """By DAG id. `LACRE_STUDIES`, if set, names the folder instead."""
    wanted, dags = get_parsing_context().dag_id, []
    for study, guest in _studies(folder):
        if isinstance(study, Study) and wanted in (None, study.name, f"{study.name}_score"):
            dags.append(study_dag(study, scheduled=not guest))
            if study.score and not guest:
                dags.append(score_dag(study))
    return {f"dag_{dag.dag_id}": dag for dag in dags}


def raise_faults(folder: Folder = None) -> None:
    if faults := [str(each) for each, _ in _studies(folder) if not isinstance(each, Study)]:
        raise StudyError("\n".join(["These studies have no DAG:", *faults]))


def study_files(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    found = (path for path in place.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(
        path for path in found if not path.name.startswith((".", "docker-compose", "compose."))
    )


def _studies(folder: Folder) -> Iterator[tuple[Study | StudyError, bool]]:
    place = os.environ.get("LACRE_STUDIES") or folder
    own = study_files(Path(place)) if place else []
    taken: dict[str, Path] = {}
    for path in [*own, *(link for link in study_files(home.guests()) if link.exists())]:
        try:
            with opened(path if path in own else path.resolve()) as study:
                study.require_source()
                ids = [study.name, *([f"{study.name}_score"] if study.score else [])]
                for dag_id in set(ids) & set(taken):
                    raise StudyError(f"the name '{dag_id}' is taken by {taken[dag_id].name}.")
        except StudyError as error:
            yield error, False
        except Exception as error:  # such as another package's learner that does not import
            yield StudyError(f"{path.name}: {type(error).__name__}: {error}"), False
        else:
            taken |= dict.fromkeys(ids, path)
            yield study, path not in own
