"""Everything that is stored for one study, and the small records that index its runs."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Literal, TypeVar

from lacre.columns.errors import StudyError
from lacre.judging.result import FORMAT, Estimate, Record
from lacre.model.formats import check_format
from lacre.records import settings
from lacre.records.storage import StoragePath
from lacre.study.secrets import redact

Stored = TypeVar("Stored", bound=Record)


class Finished(Record):
    """A run that reached its end. It outlives the run's folder."""

    format: int = FORMAT
    run: str
    time: str
    fingerprint: str
    model_version: int
    mlflow_run_id: str
    mlflow_experiment_id: str
    outcome: str
    winner: str
    metric: str
    score: Estimate


class Receipt(Record):
    """What became of a run that has no result of its own."""

    format: int = FORMAT
    kind: Literal["unchanged", "fault", "error"]
    text: str
    """The run that it repeats, or the message."""

    @classmethod
    def of(cls, error: BaseException, task: str = "") -> "Receipt":
        if isinstance(error, StudyError):
            return cls(kind="fault", text=str(error))
        if not isinstance(error, Exception):
            text = f"{task or 'The task'} was stopped from outside, or marked as failed."
            return cls(kind="error", text=text)
        text = f"{f'{task} failed: ' if task else ''}{type(error).__name__}: {error}"
        return cls(kind="error", text=redact(text))


class LastScoring(Record):
    """Which scoring ended last. The names do not tell, since a late run is named after its slot."""

    format: int = FORMAT
    run: str
    time: datetime


class LostAlert(Record):
    """An alert that was not delivered. It is kept until a later one is."""

    format: int = FORMAT
    time: datetime
    event: str
    why: str


@contextmanager
def recorded(keep: Callable[[Receipt], None]) -> Iterator[None]:
    """Keep a receipt of an error in the block. A stage records its own."""
    try:
        yield
    except BaseException as error:
        # The storage may be the very cause, and the first error is the one to show.
        with suppress(Exception):
            keep(Receipt.of(error))
        raise


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def stamp() -> str:
    """The time, as a name that sorts."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}"


def run_id(start: datetime | None = None, key: str | None = None) -> str:
    """The name of a run's folder. Every task of a DAG run derives the same one."""
    tail = hashlib.sha256(key.encode()).hexdigest()[:6] if key else secrets.token_hex(3)
    return f"{(start or datetime.now(UTC)).astimezone(UTC):%Y%m%dT%H%M%S}-{tail}"


def started(run: str) -> datetime:
    """The time in the name of a run's folder."""
    return datetime.strptime(run.partition("-")[0], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)


def load(place: StoragePath, kind: type[Stored]) -> Stored:
    fields = json.loads(place.read())
    check_format(fields.get("format", FORMAT), FORMAT, str(place))
    return kind.model_validate(fields)


def load_if_any(place: StoragePath, kind: type[Stored]) -> Stored | None:
    return load(place, kind) if place.exists() else None


def save(place: StoragePath, record: Record, *, exclusive: bool = False) -> None:
    place.write(record.model_dump_json(indent=1).encode(), exclusive=exclusive)


class StudyStore:
    def __init__(self, study: str) -> None:
        self.study = study
        self.place = StoragePath(f"{settings.storage_url()}/{study}")
        self.runs, self.scores = self.place / "runs", self.place / "scores"
        self.lost_alert = self.place / "alerts/lost.json"

    def finished(self, last: int | None = None) -> list[Finished]:
        """The study's finished explorations, from the oldest on."""
        names = (self.place / "finished").names()[-last if last else None :]
        return [load(self.place / "finished" / name, Finished) for name in names]

    def latest(self) -> Finished | None:
        return next(iter(self.finished(last=1)), None)

    def has_finished(self, run: str) -> bool:
        return any(name.endswith(f"_{run}.json") for name in (self.place / "finished").names())

    def mark_finished(self, record: Finished) -> None:
        if not self.has_finished(record.run):
            save(self.place / "finished" / f"{stamp()}_{record.run}.json", record)

    def leave_receipt(self, run: str, receipt: Receipt) -> None:
        save(self.place / "receipts" / run / f"{stamp()}.json", receipt)

    def receipt(self, run: str) -> Receipt | None:
        folder = self.place / "receipts" / run
        return next((load(folder / name, Receipt) for name in folder.names()[-1:]), None)

    def end_scoring(self, run: str, failure: Receipt | None = None) -> None:
        if failure:
            save(self.scores / run / "failure.json", failure)
        else:
            (self.scores / run / "failure.json").remove()  # left by an earlier try
        save(self.place / "last_scoring.json", LastScoring(run=run, time=datetime.now(UTC)))

    def last_scoring(self) -> LastScoring | None:
        named = (LastScoring(run=run, time=started(run)) for run in self.scores.names()[-1:])
        return load_if_any(self.place / "last_scoring.json", LastScoring) or next(named, None)

    def scoring_failure(self, run: str) -> Receipt | None:
        return load_if_any(self.scores / run / "failure.json", Receipt)

    def answering_run(self, run: str) -> str:
        """The run whose folder holds this run's result."""
        # A run that was unchanged at first may have been cleared since, and have trained.
        receipt = None if self.has_begun(run) else self.receipt(run)
        return receipt.text if receipt and receipt.kind == "unchanged" else run

    def has_begun(self, run: str) -> bool:
        """Whether the run's study and rows are frozen in its folder."""
        return (self.runs / run / "manifests/ingest.json").exists()

    def remove_run(self, run: str) -> None:
        (self.place / "pruned" / run).write(b"")
        # The manifests go first, so that a folder half removed does not pass for whole.
        (self.runs / run / "manifests").remove()
        (self.runs / run).remove()

    def was_removed(self, run: str) -> bool:
        if (self.place / "pruned" / run).exists():
            return True
        # Neither format 1's prune nor a person who deletes the folder leaves that mark.
        return not self.has_begun(run) and self.has_finished(run)


class Explored(Record):
    format: int = FORMAT
    run: str
    time: str
    label: str | None
    fingerprint: str
    mlflow_run_id: str


def explorations(store: StudyStore) -> list[Explored]:
    """The study's finished explorations, from the oldest on."""
    folder = store.place / "explorations"
    return [load(folder / name, Explored) for name in folder.names()]


def mark_explored(store: StudyStore, record: Explored) -> None:
    folder = store.place / "explorations"
    if not any(name.endswith(f"_{record.run}.json") for name in folder.names()):
        save(folder / f"{stamp()}_{record.run}.json", record)
