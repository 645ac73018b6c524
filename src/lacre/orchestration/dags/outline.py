"""A folder of studies, read as outlines: the few facts from which their DAGs are built.

Each parse of a DAG file starts afresh, so the outlines are also saved in Airflow's home. The saved
ones say which file had a name first, when each schedule began, and which DAGs a file had before a
typo broke it. A broken study keeps those DAGs, because Airflow stops scheduling a DAG that
disappears, and its runs would stay `running` for ever.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lacre.actions.studies import opened
from lacre.columns.errors import StudyError
from lacre.orchestration.services import home
from lacre.study.schema import Study
from lacre.study.secrets import redact
from lacre.study.sections.score import hide_address

TAG, SCORE_TAG, BROKEN_TAG = "lacre", "lacre-score", "lacre-broken"
SCORE_SUFFIX = "_score"
NO_DAG = "These studies cannot be read:"
_SAVED = ("file", "name", "schedule", "since", "scored", "score_schedule", "score_since")


@dataclass(frozen=True)
class Outline:
    file: Path
    name: str
    schedule: str | None = None
    since: str | None = None
    """When Airflow first saw this schedule."""
    scored: bool = False
    score_schedule: str | None = None
    score_since: str | None = None
    guest: bool = False
    """A guest is run by `lacre run` from outside the served folder, and has no schedules."""
    target: str = ""
    text: str = ""
    """The study as it may be shown, without its secrets."""
    fault: str | None = None
    """Why the file can no longer be read."""

    @property
    def dag_ids(self) -> list[str]:
        return [self.name, *([self.name + SCORE_SUFFIX] if self.scored else [])]


def outline_of(study: Study, *, guest: bool = False) -> Outline:
    assert study.file is not None
    score = None if guest else study.score
    return Outline(
        file=study.file,
        name=study.name,
        schedule=None if guest else study.schedule,
        scored=score is not None,
        score_schedule=score.schedule if score else None,
        guest=guest,
        target=study.target,
        text=redact(hide_address(study.text)),
    )


class StudyFolder:
    """The studies in a folder, and the guests. No two of its outlines share a DAG id."""

    def __init__(self, folder: Path | None, airflow_home: Path) -> None:
        self.folder, self.memory = folder, airflow_home / "lacre_dags"
        self.saved = {each.name: each for each in self._load()}
        self.outlines: list[Outline] = []
        self.faults: dict[Path, str] = {}
        """What is wrong with each file that gives no DAG, or only the DAGs that it had before."""
        own = [each for path in _study_files(folder) if (each := self._read(path))]
        for outline in sorted([*own, *self._broken()], key=self._precedence):
            self._admit(outline)
        # A file that has just lost a name to another keeps the DAGs that it had before.
        for outline in self._broken():
            self._admit(outline)
        for link in _study_files(home.guests()):
            file = link.resolve()
            self._admit(
                self._read(file, guest=True)
                or Outline(file, link.stem, guest=True, fault=self.faults[file])
            )

    def owner_of(self, dag_id: str) -> Outline | None:
        return next((each for each in self.outlines if dag_id in each.dag_ids), None)

    def save(self) -> None:
        """Give each schedule the time at which it began, and keep the outlines for the next parse."""
        self.outlines = [each if each.guest else self._save(each) for each in self.outlines]
        for name, earlier in self.saved.items():
            ours = self.folder and earlier.file.parent == self.folder.resolve()
            if ours and not self.owner_of(name):
                with suppress(OSError):
                    (self.memory / f"{name}.json").unlink()

    def _read(self, path: Path, *, guest: bool = False) -> Outline | None:
        try:
            with opened(path, check_name=False) as study:
                study.require_source()
                return outline_of(study, guest=guest)
        except StudyError as error:
            self.faults[path.resolve()] = str(error)
        except Exception as error:  # such as another package's learner that does not import
            self.faults[path.resolve()] = f"{path.name}: {type(error).__name__}: {error}"
        return None

    def _precedence(self, outline: Outline) -> tuple[int, bool, float]:
        """The file that had a DAG keeps it. Among new files, one that is called by the study's
        name comes first, and then the oldest.

        Only files' names are compared, since a folder synced from Git moves with each commit.
        """
        earlier = self.saved.get(outline.name)
        had = earlier.dag_ids if earlier and earlier.file.name == outline.file.name else []
        claim = 0 if set(outline.dag_ids) <= set(had) else 1 if had else 2
        return claim, outline.file.stem != outline.name, outline.file.stat().st_mtime

    def _broken(self) -> list[Outline]:
        return [
            replace(earlier, file=file, fault=fault)
            for file, fault in self.faults.items()
            for earlier in self.saved.values()
            if earlier.file.name == file.name
        ]

    def _admit(self, outline: Outline) -> None:
        for dag_id in outline.dag_ids:
            if owner := self.owner_of(dag_id):
                if owner.file != outline.file:
                    fault = f"{outline.file.name}: {name_is_taken(dag_id, owner.file.name)}"
                    self.faults.setdefault(outline.file, fault)
                return
        self.outlines.append(outline)

    def _load(self) -> list[Outline]:
        found = []
        for path in self.memory.glob("*.json"):
            with suppress(OSError, ValueError):
                fields = json.loads(path.read_text())
                found.append(Outline(**fields | {"file": Path(fields["file"])}))
        return found

    def _save(self, outline: Outline) -> Outline:
        earlier = self.saved.get(outline.name)
        dated = _dated(outline, earlier, datetime.now(UTC))
        if earlier and _as_json(earlier) == _as_json(dated):
            return dated
        try:
            self.memory.mkdir(exist_ok=True)
            draft = self.memory / f"{os.urandom(8).hex()}.draft"
            draft.write_text(_as_json(dated))
            draft.replace(self.memory / f"{outline.name}.json")
        except OSError:
            # In a read-only home, a schedule that began anew at each parse would never fire.
            changed = datetime.fromtimestamp(outline.file.stat().st_ctime, UTC)
            return _dated(outline, earlier, changed)
        return dated


def name_is_taken(name: str, by: object) -> str:
    return f"the name '{name}' is taken by {by}. Give this study a `name` of its own."


def _study_files(folder: Path | None) -> list[Path]:
    return sorted(
        path
        for path in (folder.glob("*") if folder else [])
        if path.exists()
        and path.suffix.lower() in (".yaml", ".yml")
        and not path.name.startswith((".", "docker-compose", "compose."))
    )


def _dated(outline: Outline, earlier: Outline | None, now: datetime) -> Outline:
    """A schedule that is new, or has changed, begins now."""

    def began(schedule: str, since: str) -> str | None:
        if earlier and getattr(earlier, schedule) == getattr(outline, schedule):
            return getattr(earlier, since)
        return now.isoformat() if getattr(outline, schedule) else None

    return replace(
        outline,
        since=began("schedule", "since"),
        score_since=began("score_schedule", "score_since"),
    )


def _as_json(outline: Outline) -> str:
    return json.dumps({key: getattr(outline, key) for key in _SAVED}, default=str)
