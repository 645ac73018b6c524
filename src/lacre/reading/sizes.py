"""The limit on what a packed file may unpack to."""

import io
from collections.abc import Iterator

from lacre.study import limits
from lacre.study.errors import StudyError


def check_unpacked(size: int, packed: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise StudyError(
            f"the file unpacks to over {limits.UNPACKED_BYTES // 10**9} GB, the limit."
        )
    if size > max(limits.PACKING_RATIO_FROM_BYTES, limits.PACKING_RATIO * packed):
        raise StudyError(
            f"the file unpacks to over {limits.PACKING_RATIO} times its size, the limit. If it "
            "really is a table, unpack it first."
        )


def unpacked_blocks(stream: io.BufferedIOBase, packed: int) -> Iterator[bytes]:
    size = 0
    while block := stream.read(1 << 22):
        size += len(block)
        check_unpacked(size, packed)
        yield block
