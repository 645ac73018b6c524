"""A study as Airflow DAGs."""

import os
import re
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, AssetOrTimeSchedule, Param

from lacre.orchestration.dags import operators
from lacre.orchestration.dags.champion import champion_alias, watched_champion
from lacre.orchestration.dags.failures import alert_of_failure
from lacre.orchestration.dags.outline import BROKEN_TAG, SCORE_SUFFIX, SCORE_TAG, TAG, Outline
from lacre.orchestration.dags.timetable import CronSince
from lacre.stages import MAPPED, STAGES

_OPERATORS = {
    "ingest": operators.IngestOperator,
    "split": operators.SplitOperator,
    "validate": operators.ValidateOperator,
    "register": operators.RegisterOperator,
}
_LONGEST_DESCRIPTION, _LONGEST_STUDY = 1000, 20_000


def study_dag(study: Outline) -> DAG:
    dag = _dag(
        study.name,
        study,
        TAG,
        f"Finds, judges and registers a model of {study.target}",
        "Rows are split into **train** (fitting), **test** (selection) and **validation** "
        "(final). Each run's **Report** tab gives the verdict. The study:\n\n"
        + _fenced(study.text[:_LONGEST_STUDY]),
        schedule=_timetable(study.schedule, study.since),
        params=_trigger_form(),
    )
    previous: Any = None
    for stage, doc in STAGES.items():
        keys = {"task_id": stage, "dag": dag, "doc_md": doc, **_about(study)}
        if stage == MAPPED:
            mapped = operators.TrainOperator.partial(
                map_index_template="{{ task.candidate.name }}", **keys
            )
            task = mapped.expand(candidate=previous.output)
        else:
            announces = stage == "register" and not study.guest
            outlets = [champion_alias(study.name)] if announces else []
            task = _OPERATORS.get(stage, operators.StageOperator)(outlets=outlets, **keys)
        if previous is not None:
            task.set_upstream(previous)
        previous = task
    return dag


def score_dag(study: Outline) -> DAG:
    schedule: Any = [watched_champion(study.name, study.score_since)]
    if timetable := _timetable(study.score_schedule, study.score_since):
        schedule = AssetOrTimeSchedule(timetable=timetable, assets=schedule[0])
    doc = "Applies the champion, writes its predictions, and reports on drift and the live score."
    dag = _dag(study.name + SCORE_SUFFIX, study, SCORE_TAG, doc, doc, schedule=schedule)
    operators.ScoreOperator(task_id="score", dag=dag, doc_md=doc, **_about(study))
    return dag


def _timetable(schedule: str | None, since: str | None) -> Any:
    return CronSince(schedule, since) if schedule and since and schedule != "@once" else schedule


def _about(study: Outline) -> dict[str, Any]:
    return {"study_file": str(study.file), "fault": study.fault}


def _dag(dag_id: str, study: Outline, tag: str, description: str, doc: str, **keys: Any) -> DAG:
    if study.fault:
        description = study.fault
        doc = f"New runs fail until the study is corrected:\n\n{_fenced(study.fault)}"
    return DAG(
        dag_id,
        description=description[:_LONGEST_DESCRIPTION],
        doc_md=doc,
        tags=[tag, *([BROKEN_TAG] if study.fault else [])],
        catchup=False,
        max_active_runs=1,
        is_paused_upon_creation=False,
        auto_register=False,
        default_args={
            "owner": "lacre",
            "retries": 3,
            "retry_delay": timedelta(seconds=float(os.environ.get("LACRE_RETRY_SECONDS", "30"))),
            "on_failure_callback": alert_of_failure,
        },
        **keys,
    )


def _trigger_form() -> dict[str, Param]:
    return {
        "force": Param(
            False, type="boolean", title="Force", description="Run although nothing changed."
        ),
        "budget": Param(
            None,
            type=["null", "number"],
            exclusiveMinimum=0,
            title="Budget",
            description="Seconds of fitting for this run. Empty: as the study says.",
        ),
        "explore": Param(
            False,
            type="boolean",
            title="Explore",
            description="Only compare the candidates on the test rows. The validation rows stay "
            "sealed, and no model is registered.",
        ),
        "label": Param(
            None,
            type=["null", "string"],
            title="Label",
            description="A name for this exploration, by which `lacre compare` lists it.",
        ),
    }


def _fenced(text: str) -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}yaml\n{text.strip()}\n{fence}"
