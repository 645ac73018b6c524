"""Making a task's failure known: in storage for the Report tab, and by an alert."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from lacre.columns.errors import StudyError
from lacre.orchestration.connections import resolve_in_task
from lacre.orchestration.dags.addresses import folder_of, report_url, study_of
from lacre.study.schema import Study

TRIGGER_A_NEW_RUN = (
    "A run keeps the study and the data as they were when it began, so clearing it gives the same "
    "result again. After you have corrected either of them, trigger a new run."
)
_NOTIFY_SECTION = re.compile(r"^notify *:.*(?:\n(?:[ \t#].*|\r?$))*", re.MULTILINE)


def alert_of_failure(context: Any) -> None:
    """Airflow calls this after a task's last try, also for a task that was killed."""
    task = context["task"]
    if study := whom_to_alert(Path(task.study_file), study_of(task)):
        from lacre.actions.alerts import alert_failure

        cause = str(context.get("exception") or "")
        cause = cause or f"The task '{task.task_id}' was stopped from outside."
        alert_failure(study, folder_of(context), cause, resolve_in_task, link=report_url(context))


def whom_to_alert(file: Path, name: str) -> Study | None:
    """A study with only the file's `notify`, since a typo elsewhere may be what must be told."""
    from lacre.study.loading import load_study

    with suppress(StudyError, OSError):
        study = load_study(file)
        return study.model_copy(update={"name": name}) if study.notify else None
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    for part in (*_NOTIFY_SECTION.findall(text), text):
        with suppress(YAMLError, ValueError, KeyError, TypeError, RecursionError):
            notify = YAML(typ="safe", pure=True).load(part)["notify"]
            return Study(name=name, target="unknown", notify=notify)
    return None
