"""The stored ledger, and the looks at the validation sample.

Each state of the ledger is a numbered file that only one writer can create. So two runs at once
cannot both extend the same state: the second reads the first's and deals again.
"""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from lacre.judging.result import check_format
from lacre.records.storage import StoragePath
from lacre.records.study_store import StudyStore
from lacre.samples.ledger import Ledger, Terms

_TERMS = b"lacre.terms"


def read_ledger_file(place: StoragePath) -> Ledger:
    table = parquet.read_table(io.BytesIO(place.read()))
    terms = json.loads(table.schema.metadata[_TERMS])
    check_format(terms["format"], "the sample ledger")
    return Ledger(Terms.model_validate(terms), table.to_pandas())


def read_ledger(store: StudyStore) -> tuple[int, Ledger]:
    """The latest state, with its number."""
    folder = store.place / "ledger"
    for name in folder.names()[-1:]:
        return int(name.partition(".")[0]), read_ledger_file(folder / name)
    return 0, Ledger()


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
    """Note that the run opens these rows, and count the runs that have opened any of them."""
    folder = store.place / "looks"
    if not (folder / f"{run}.npy").exists():
        with (folder / f"{run}.npy").writing() as draft:
            np.save(draft, keys)
    opened = (np.load(io.BytesIO((folder / name).read())) for name in folder.names())
    return sum(bool(np.isin(keys, theirs, assume_unique=True).any()) for theirs in opened)
