"""Limits on input, far above real use. docs/limits.md states them."""

import io
from collections.abc import Iterator

from lacre.columns.errors import StudyError

STUDY_BYTES = 1_000_000
STUDY_ALIASES = 100
STUDY_VALUES = 200_000
STUDY_DEPTH = 20
COLUMNS = 10_000
SNAPSHOTS = 10_000_000
UNPACKED_BYTES = 20 * 10**9
# Real tables pack 5 to 100 times; a file that packs far better than that is mostly padding.
PACKING_RATIO = 500
PACKING_RATIO_FROM_BYTES = 200 * 10**6


def check_width(columns: int) -> None:
    if columns > COLUMNS:
        raise StudyError(f"the table has {columns:,} columns; the limit is {COLUMNS:,}.")


def check_unpacked(size: int, packed: int) -> None:
    if size > UNPACKED_BYTES:
        raise StudyError(f"the file unpacks to over {UNPACKED_BYTES // 10**9} GB, the limit.")
    if size > max(PACKING_RATIO_FROM_BYTES, PACKING_RATIO * packed):
        raise StudyError(
            f"the file unpacks to over {PACKING_RATIO} times its size, the limit. If it "
            "really is a table, unpack it first."
        )


def unpacked_blocks(stream: io.BufferedIOBase, packed: int) -> Iterator[bytes]:
    size = 0
    while block := stream.read(1 << 22):
        size += len(block)
        check_unpacked(size, packed)
        yield block
