"""Predictions kept until their targets arrive. They outlive runs, scorings and model versions."""

import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from lacre.columns.target import Target
from lacre.judging.live import Monitoring
from lacre.judging.result import FORMAT, Estimate, Record
from lacre.records.study_store import StudyStore, load, load_if_any, save, stamp
from lacre.version import __version__

_ABOUT, _BATCH, _ROW = "model.json", b"lacre.batch", "row "


class LoggedVersion(Record):
    """All that judging a version's predictions needs, so that the model is never loaded for it."""

    format: int = FORMAT
    run: str
    """The run that made it. A version's number can be used again; this cannot."""
    version: int
    study: str | None
    target: Target
    threshold: float | None
    final: Estimate | None


@dataclass(frozen=True)
class LoggedBatch:
    """The rows that one scoring was the first to predict with this version."""

    time: str
    columns: list[str]
    """The columns that identify a row."""
    keys: np.ndarray
    too_late: np.ndarray
    """True where the target was known when the prediction was made."""
    scores: np.ndarray
    """One column of values, or a column of probabilities for each class."""
    read_by: str = __version__
    """The release that read the rows from which the keys were made."""
    rows: pd.DataFrame | None = None
    """Of snapshots, which no source holds: each one's entity and time."""


def log_predictions(store: StudyStore, model: LoggedVersion, batch: LoggedBatch) -> None:
    """Add the rows that are new for this version, so that a retry adds none twice."""
    folder = store.place / "kept" / model.run
    if not (folder / _ABOUT).exists():
        save(folder / _ABOUT, model)
    new = ~pd.Index(batch.keys).duplicated()
    for earlier in logged_batches(store, model):
        if earlier.columns == batch.columns:
            new &= ~pd.Index(batch.keys).isin(earlier.keys)
    if not new.any():
        return
    scores = {f"score_{place}": column for place, column in enumerate(batch.scores[new].T)}
    rows = {} if batch.rows is None else dict(batch.rows[new].add_prefix(_ROW).items())
    table = pa.table(
        {"key": batch.keys[new], "too_late": batch.too_late[new], **scores, **rows},
        metadata={
            _BATCH: json.dumps(
                {"time": batch.time, "columns": batch.columns, "read_by": batch.read_by}
            )
        },
    )
    with (folder / f"{stamp()}.parquet").writing() as draft:
        parquet.write_table(table, draft)


def logged_versions(store: StudyStore) -> list[LoggedVersion]:
    folder = store.place / "kept"
    places = [folder / name / _ABOUT for name in folder.names()]
    models = [load(place, LoggedVersion) for place in places if place.exists()]
    return sorted(models, key=lambda model: (model.run[:15], model.version))


def logged_batches(store: StudyStore, model: LoggedVersion) -> list[LoggedBatch]:
    folder, batches = store.place / "kept" / model.run, []
    for name in folder.names():
        if name != _ABOUT:
            table = parquet.read_table(io.BytesIO((folder / name).read()))
            about = json.loads(table.schema.metadata[_BATCH])
            named = [name for name in table.column_names if name.startswith(_ROW)]
            rows = table.select(named).to_pandas().rename(columns=lambda name: name[len(_ROW) :])
            keys, too_late, *scores = (
                each.to_numpy() for each in table.drop_columns(named).columns
            )
            batches.append(
                LoggedBatch(
                    about["time"],
                    about["columns"],
                    keys,
                    too_late,
                    np.column_stack(scores),
                    about.get("read_by", ""),
                    rows if named else None,
                )
            )
    return batches


def save_monitoring(store: StudyStore, monitoring: Monitoring) -> None:
    save(store.place / "monitoring.json", monitoring)


def last_monitoring(store: StudyStore) -> Monitoring | None:
    """The live scores as the last scoring or `monitor` found them."""
    return load_if_any(store.place / "monitoring.json", Monitoring)
