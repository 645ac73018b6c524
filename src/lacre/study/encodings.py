"""Which encoding some bytes are in."""

from dataclasses import dataclass

import charset_normalizer


@dataclass(frozen=True)
class Encoding:
    name: str
    misread_as: str | None = None
    """What the first release took this UTF-8 for: it went by the library's ranking alone."""


def detect_encoding(raw: bytes) -> Encoding | None:
    """Bytes that are valid UTF-8 are UTF-8: other text is almost never valid UTF-8 by chance."""
    valid = charset_normalizer.from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf")
    )
    if (best := valid.best()) is None:
        return None
    if best.encoding != "utf_8" and any(match.encoding == "utf_8" for match in valid):
        return Encoding("utf_8", best.encoding)
    return Encoding(best.encoding)
