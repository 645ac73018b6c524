"""The index of a study's finished explorations."""

from lacre.judging.result import FORMAT, Record
from lacre.records.study_store import StudyStore, load, save, stamp


class Explored(Record):
    format: int = FORMAT
    run: str
    time: str
    label: str | None
    fingerprint: str
    mlflow_run_id: str


def explorations(store: StudyStore) -> list[Explored]:
    """From the oldest on."""
    folder = store.place / "explorations"
    return [load(folder / name, Explored) for name in folder.names()]


def mark_explored(store: StudyStore, record: Explored) -> None:
    folder = store.place / "explorations"
    if not any(name.endswith(f"_{record.run}.json") for name in folder.names()):
        save(folder / f"{stamp()}_{record.run}.json", record)
