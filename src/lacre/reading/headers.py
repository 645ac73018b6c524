"""Finding the header below any title, and naming the columns."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from lacre.columns.text import fold
from lacre.reading.request import Request
from lacre.study import limits
from lacre.study.errors import StudyError

UNNAMED = "unnamed_"


def filled(row: Sequence[object]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def find_header(rows: Sequence[Sequence[object]], request: Request) -> int:
    """The first row that names an expected column, or else the first that is about full."""
    counts = [filled(row) for row in rows]
    if not any(counts):
        raise StudyError("the file is empty.")
    widest = sorted(counts)[-2 if len(counts) > 2 else -1]
    candidates = [place for place, count in enumerate(counts) if count > widest * 0.5]
    for place in candidates[:30]:
        if request.expected & {fold(cell) for cell in rows[place]}:
            return place
    return next((place for place in candidates if counts[place] >= widest * 0.7), candidates[0])


def column_names(header: Sequence[object]) -> list[str]:
    check_width(len(header))
    tidy = (" ".join(unicodedata.normalize("NFC", str(cell)).split()) for cell in header)
    names = [name or f"{UNNAMED}{place}" for place, name in enumerate(tidy, 1)]
    name, count = Counter(names).most_common(1)[0] if names else ("", 0)
    if count > 1:
        raise StudyError(f"{count} columns are named '{name}'; give each its own name.")
    return names


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise StudyError(f"the table has {columns:,} columns; the limit is {limits.COLUMNS:,}.")
