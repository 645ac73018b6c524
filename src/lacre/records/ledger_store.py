"""The stored ledger, and the looks at the validation sample.

Each state of the ledger is a numbered file that only one writer can create. So two runs at once
cannot both extend the same state: the second reads the first's and deals again.
"""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from lacre.columns.errors import StudyError
from lacre.model.formats import check_format
from lacre.records import settings
from lacre.records.migrations.ledgers import rehashed, with_target_basis
from lacre.records.run_folder import RunFolder
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore
from lacre.samples.ledger import LEDGER_FORMAT, Ledger, Terms
from lacre.version import __version__

_TERMS = b"lacre.terms"


def read_ledger_file(place: StoragePath) -> Ledger:
    table = parquet.read_table(io.BytesIO(place.read()))
    terms = json.loads(table.schema.metadata[_TERMS])
    check_format(terms["format"], LEDGER_FORMAT, "the sample ledger")
    return Ledger(Terms.model_validate({"read_by": "", **terms}), table.to_pandas())


def read_ledger(
    store: StudyStore, rows: pd.DataFrame | None = None, read_by: str = __version__
) -> tuple[int, Ledger]:
    """The latest state, with its number. Give the source's `rows` if they are to be dealt."""
    folder = store.place / "ledger"
    for name in folder.names()[-1:]:
        ledger = replace(read_ledger_file(folder / name), last_table=partial(_last_table, store))
        ledger = with_target_basis(ledger, store)
        if rows is not None and ledger.terms and ledger.terms.read_by != read_by:
            ledger = rehashed(ledger, rows)
        return int(name.partition(".")[0]), ledger
    if rows is not None and store.latest():
        raise StudyError(
            f"the study has been run before, but its ledger is no longer in {folder}. Dealt afresh, "
            "rows that its models learned from would enter validation. Restore that folder from a "
            "backup, or give the study a new `name` to start its history again."
        )
    return 0, Ledger(of_other_studies=partial(_other_ledgers, store, rows))


def _last_table(store: StudyStore) -> pd.DataFrame | None:
    folders = (RunFolder(store, run) for run in reversed(store.runs.names()))
    return next((each.table("source.parquet") for each in folders if each.has_done("split")), None)


def _other_ledgers(store: StudyStore, rows: pd.DataFrame | None) -> Iterator[tuple[str, Ledger]]:
    for name in StoragePath(settings.storage_url()).names():
        # Storage may hold stray files, and other people's studies that we cannot read.
        with suppress(StudyError, NotADirectoryError, PermissionError):
            if name != store.study and (StudyStore(name).place / "ledger").names():
                yield name, read_ledger(StudyStore(name), rows)[1]


def extend_ledger(store: StudyStore, number: int, ledger: Ledger) -> bool:
    """Store the state that follows state `number`. False if another run has done so first."""
    assert ledger.terms is not None
    table = pa.Table.from_pandas(ledger.entries, preserve_index=False)
    table = table.replace_schema_metadata({_TERMS: ledger.terms.model_dump_json()})
    folder, name = store.place / "ledger", f"{number + 1:08}.parquet"
    try:
        with (folder / name).writing(exclusive=True) as draft:
            few = ["identity", "label", "stratum", "sample"]
            parquet.write_table(table, draft, use_dictionary=few, write_statistics=False)
    except FileExistsError:
        return False
    # After a prune, an old number is free again although later states exist.
    return folder.names()[-1] == name


def record_look(store: StudyStore, run: str, keys: np.ndarray) -> int:
    """Note that the run opens these rows, and count the runs that have opened any of them.

    Studies that share a deal share one count, which the study that dealt first keeps.
    """
    np.save(content := io.BytesIO(), keys)
    for folder in _look_folders(store):
        if not (folder / f"{run}.npy").exists():
            (folder / f"{run}.npy").write(content.getvalue())
    opened = (np.load(io.BytesIO(look.read())) for look in _looks(store).values())
    return sum(bool(np.isin(keys, theirs, assume_unique=True).any()) for theirs in opened)


def copy_looks(giver: StudyStore, taker: StudyStore) -> None:
    """Copy another study's looks at validation, so that the count survives if that study is deleted."""
    for name, look in _looks(giver).items():
        (taker.place / "looks" / name).write(look.read())


def _look_folders(store: StudyStore) -> list[StoragePath]:
    terms = read_ledger(store)[1].terms
    sharing = [store, *([StudyStore(terms.origin)] if terms and terms.origin else [])]
    return [each.place / "looks" for each in sharing]


def _looks(store: StudyStore) -> dict[str, StoragePath]:
    return {name: folder / name for folder in _look_folders(store) for name in folder.names()}
