"""Which encoding some bytes are in."""

import charset_normalizer

# In order of precedence: text in another encoding is almost never valid UTF-8 by chance.
_KNOWN = ["utf_8", "utf_16", "cp1252"]


def detect_encoding(raw: bytes) -> str | None:
    valid = charset_normalizer.from_bytes(raw, cp_isolation=_KNOWN, threshold=float("inf"))
    return min((match.encoding for match in valid), key=_KNOWN.index, default=None)
