"""One run's files, as one task may use them."""

import io
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from lacre.columns.errors import StudyError
from lacre.columns.frames import cells_of
from lacre.judging.result import Record, Result
from lacre.records.migrations import pickles
from lacre.records.storage import StoragePath
from lacre.records.study_store import Stored, StudyStore, load, save
from lacre.study.errors import RunError

# The files that hold validation rows, with the only tasks that may read them.
SEALED = {
    "*source.parquet": ("clean", "split", "validate"),
    "*joined-*.parquet": ("clean", "split", "validate"),
    "validation.parquet": ("validate",),
    "validation_inputs.parquet": ("validate",),
    "work/test_border.parquet": ("validate",),
    "validation_predictions.parquet": (),
    "backtest_predictions.parquet": (),
}

_SMALL_CELLS = 5_000_000


class SealBroken(RunError):
    pass


class RunFolder:
    """A run's files, as the DAG's `task` may read them. With None, all of them can be read."""

    def __init__(self, store: StudyStore, run: str, task: str | None = None) -> None:
        self.store, self.run, self.task = store, run, task
        self.place = store.runs / run
        if task is not None:
            self._refuse_if_removed()

    def _refuse_if_removed(self) -> None:
        """Stop a run whose folder was removed, which would judge a new model but promote the old version."""
        if self.store.was_removed(self.run):
            raise StudyError(
                f"the folder of run {self.run} was pruned, so the run cannot be cleared or "
                "continued. Trigger a new run instead."
            )

    def manifest(self, task: str, kind: type[Stored]) -> Stored:
        try:
            return load(self._manifest(task), kind)
        except FileNotFoundError:
            self._refuse_if_removed()
            raise

    def has_done(self, task: str) -> bool:
        return self._manifest(task).exists()

    def commit(self, record: Stored) -> Stored:
        """Store the manifest that marks the task as done. If another try did so first, return that one."""
        assert self.task is not None
        try:
            save(self._manifest(self.task), record, exclusive=True)
        except FileExistsError:
            return self.manifest(self.task, type(record))
        return record

    def _manifest(self, task: str) -> StoragePath:
        return self.place / f"manifests/{task}.json"

    def reading(self, name: str) -> StoragePath:
        readers = [tasks for pattern, tasks in SEALED.items() if fnmatchcase(name, pattern)]
        if self.task is not None and any(self.task not in tasks for tasks in readers):
            raise SealBroken(f"{name} is sealed; the task '{self.task}' may not read it")
        return self.place / name

    def writing(self, name: str) -> StoragePath:
        if self.task is None or self.has_done(self.task):
            raise RunError(f"{name} belongs to a task that has finished, and cannot change")
        return self.place / name

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return read_parquet(self.reading(name), columns)

    def tables(self, names: list[str]) -> pd.DataFrame:
        """Files with the same columns, one below the other."""
        parts = [self.table(name) for name in names]
        filled = [part for part in parts if len(part)] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        if filled[0].size < _SMALL_CELLS:
            return pd.concat(filled, ignore_index=True)
        # A column at a time, so that a large table is never held twice.
        stacked = {
            n: pd.concat([p.pop(n) for p in filled], ignore_index=True) for n in [*filled[0]]
        }
        pa.default_memory_pool().release_unused()
        return pd.DataFrame(stacked, copy=False)

    def write_table(self, name: str, rows: pd.DataFrame) -> None:
        self.write_tables(name, [rows])

    def write_tables(self, name: str, parts: Iterable[pd.DataFrame]) -> None:
        """Parts with the same columns as one file, with one part in memory at a time."""
        with self.writing(name).writing() as draft:
            writer = None
            for part in parts:
                table = to_arrow(part)
                text = [
                    field.name for field in table.schema if not pa.types.is_floating(field.type)
                ]
                writer = writer or parquet.ParquetWriter(draft, table.schema, use_dictionary=text)
                writer.write_table(table, row_group_size=250_000)
            assert writer is not None
            writer.close()

    def array(self, name: str) -> np.ndarray:
        return np.load(io.BytesIO(self.reading(name).read()))

    def write_array(self, name: str, values: np.ndarray) -> None:
        with self.writing(name).writing() as draft:
            np.save(draft, values)

    def unpickle(self, name: str) -> Any:
        return pickles.loads(self.reading(name).read())

    def pickle(self, name: str, value: object) -> None:
        self.writing(name).write(pickles.dumps(value))

    def write_record(self, name: str, record: Record) -> None:
        save(self.writing(name), record)

    def result(self) -> Result:
        # The stored path is where the folder was then; the home may have moved since.
        stored = load(self.place / "result.json", Result)
        result = stored.model_copy(update={"run_dir": str(self.place)})
        result._report = (self.place / "report.html").read().decode()
        return result


def to_arrow(rows: pd.DataFrame) -> pa.Table:
    """The rows as Arrow, with categories as text so that no file lists another sample's values."""
    arrays = (pa.array(cells_of(column), from_pandas=True) for _name, column in rows.items())
    plain = [a.cast(pa.large_string()) if pa.types.is_dictionary(a.type) else a for a in arrays]
    return pa.table(plain, [str(name) for name in rows])


def read_parquet(place: StoragePath, columns: list[str] | None = None) -> pd.DataFrame:
    """A large file is read a column at a time, which halves the peak of memory."""
    wanted = None if columns is None else set(columns)
    with pa.OSFile(place.path) if place.local else pa.BufferReader(place.read()) as handle:
        file = parquet.ParquetFile(handle)
        if file.metadata.num_rows * file.metadata.num_columns < _SMALL_CELLS:
            names = [n for n in file.schema_arrow.names if wanted is None or n in wanted]
            return file.read(use_threads=False).select(names).to_pandas(use_threads=False)
        read = {
            name: file.reader.read_column(position).to_pandas()
            for position, name in enumerate(file.schema_arrow.names)
            if wanted is None or name in wanted
        }
    pa.default_memory_pool().release_unused()
    return pd.DataFrame(read, copy=False)
