"""A study as Airflow DAGs."""

import os
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, AssetOrTimeSchedule, CronTriggerTimetable, Param

from lacre.orchestration import operators
from lacre.stages.pipeline import MAPPED, STAGES
from lacre.study.schema import Study
from lacre.study.secrets import redact

TAG, SCORE_TAG = "lacre", "lacre-score"
_OPERATORS = {"ingest": operators.Ingest, "split": operators.Split, "register": operators.Register}


def _dag(dag_id: str, **keys: Any) -> DAG:
    delay = timedelta(seconds=float(os.environ.get("LACRE_RETRY_SECONDS", "30")))
    return DAG(
        dag_id,
        start_date=datetime(2020, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=1,
        is_paused_upon_creation=False,
        auto_register=False,
        default_args={"owner": "lacre", "retries": 3, "retry_delay": delay},
        **keys,
    )


def _fenced(text: str) -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}yaml\n{text.strip()}\n{fence}"


def study_dag(study: Study, *, scheduled: bool = True) -> DAG:
    assert study.file is not None
    dag = _dag(
        study.name,
        schedule=study.schedule if scheduled else None,
        tags=[TAG],
        description=f"Finds, judges and registers a model of {study.target}",
        doc_md="Rows are split into **train** (fitting), **test** (selection) and **validation** "
        "(final). Each run's **Report** tab gives the verdict. The study:\n\n"
        + _fenced(redact(study.text)[:20_000]),
        params={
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
        },
    )
    previous: Any = None
    for stage, doc in STAGES.items():
        keys: dict[str, Any] = {
            "task_id": stage,
            "dag": dag,
            "doc_md": doc,
            "study_file": str(study.file),
        }
        if stage == MAPPED:
            mapped = operators.Train.partial(map_index_template="{{ task.candidate.name }}", **keys)
            task = mapped.expand(candidate=previous.output)
        else:
            outlets = [operators.champion_alias(study.name)] if stage == "register" else []
            task = _OPERATORS.get(stage, operators.Stage)(outlets=outlets, **keys)
        if previous is not None:
            task.set_upstream(previous)
        previous = task
    return dag


def score_dag(study: Study) -> DAG:
    assert study.file is not None and study.score is not None
    schedule: Any = [operators.champion_asset(study.name)]
    if study.score.schedule:
        timetable = CronTriggerTimetable(study.score.schedule, timezone="UTC")
        schedule = AssetOrTimeSchedule(timetable=timetable, assets=schedule[0])
    doc = "Applies the champion, writes its predictions, and logs drift and any live scores to MLflow."
    dag = _dag(
        f"{study.name}_score", schedule=schedule, tags=[SCORE_TAG], description=doc, doc_md=doc
    )
    operators.Score(task_id="score", dag=dag, doc_md=doc, study_file=str(study.file))
    return dag
