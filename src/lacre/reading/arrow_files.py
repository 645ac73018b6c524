"""Parquet and Feather files."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather as feather
import pyarrow.parquet as parquet

from lacre.reading.headers import check_width
from lacre.reading.request import CHUNK_ROWS, Piece, Request
from lacre.reading.sizes import check_unpacked
from lacre.study import limits
from lacre.study.errors import StudyError


def read_parquet(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        file = parquet.ParquetFile(path, pre_buffer=not chunked)
        check_width(file.metadata.num_columns)
        check_unpacked(
            file.metadata.num_rows * file.metadata.num_columns * 8, limits.UNPACKED_BYTES
        )
        chunked = chunked and file.metadata.num_rows > 0
        for batch in file.iter_batches(CHUNK_ROWS) if chunked else [file.read()]:
            yield _piece(batch)
    except (pa.ArrowInvalid, OSError) as error:
        raise StudyError(f"the file is not readable Parquet ({error}).") from None


def read_feather(path: Path, request: Request, chunked: bool) -> Iterator[Piece]:
    try:
        table = feather.read_table(path)
    except (pa.ArrowInvalid, OSError) as error:
        raise StudyError(f"the file is not readable Feather ({error}).") from None
    check_width(table.num_columns)
    for batch in table.to_batches(CHUNK_ROWS) if chunked and len(table) else [table]:
        yield _piece(batch)


def _piece(batch: pa.Table | pa.RecordBatch) -> Piece:
    # As floats, long whole numbers beside a blank would lose their last digits.
    rows = batch.to_pandas(split_blocks=True, integer_object_nulls=_has_long_gaps(batch))
    return Piece(with_named_index(rows))


def _has_long_gaps(batch: pa.Table | pa.RecordBatch) -> bool:
    gapped = [c for c in batch.columns if pa.types.is_integer(c.type) and c.null_count]
    return any((pc.max(column).as_py() or 0) >= 2**53 for column in gapped)


def with_named_index(rows: pd.DataFrame) -> pd.DataFrame:
    """A named index is data; an unnamed one is only pandas' count of the rows."""
    named = [name for name in rows.index.names if name is not None and name not in rows]
    return (rows.reset_index(named) if named else rows).reset_index(drop=True)
