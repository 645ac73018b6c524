"""What a study's DAGs are built from, and how it outlasts a typo in the study's file.

Airflow stops scheduling a DAG that disappears, so its runs would stay `running` for ever, and its
schedule would end without a word. A broken study therefore keeps the DAGs that it last had, whose
runs fail with the study's message.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.score import hide_address

TAG, SCORE_TAG, BROKEN_TAG = "lacre", "lacre-score", "lacre-broken"
SCORE_SUFFIX = "_score"
NO_DAG = "These studies cannot be read:"
_REMEMBERED = ("name", "schedule", "scored", "score_schedule")


@dataclass(frozen=True)
class Outline:
    file: Path
    name: str
    schedule: str | None = None
    scored: bool = False
    score_schedule: str | None = None
    target: str = ""
    text: str = ""
    """The study as it may be shown, without its secrets."""
    fault: str | None = None
    """Why the file can no longer be read."""

    @property
    def dag_ids(self) -> list[str]:
        return [self.name, *([self.name + SCORE_SUFFIX] if self.scored else [])]


def outline_of(study: Study, *, guest: bool = False) -> Outline:
    """A guest comes from outside the served folder, so none of its schedules is followed."""
    assert study.file is not None
    score = None if guest else study.score
    return Outline(
        file=study.file,
        name=study.name,
        schedule=None if guest else study.schedule,
        scored=score is not None,
        score_schedule=score.schedule if score else None,
        target=study.target,
        text=redact(hide_address(study.text)),
    )


def remember(outline: Outline) -> None:
    memory = _memory(outline.file)
    content = json.dumps({key: getattr(outline, key) for key in _REMEMBERED})
    # Where Airflow's home is read-only, a broken study merely loses its DAGs.
    with suppress(OSError):
        if not memory.exists() or memory.read_text() != content:
            memory.parent.mkdir(exist_ok=True)
            memory.write_text(content)


def recall(file: Path, fault: str) -> Outline | None:
    """The outline that a broken file had when it could last be read."""
    with suppress(OSError, ValueError):
        return Outline(file, **json.loads(_memory(file).read_text()), fault=fault)
    return None


def _memory(file: Path) -> Path:
    """By the file's name alone, since a folder that is synced from Git moves with each commit."""
    airflow_home = Path(os.environ.get("AIRFLOW_HOME") or "~/airflow").expanduser()
    return airflow_home / "lacre_outlines" / f"{file.name}.json"
