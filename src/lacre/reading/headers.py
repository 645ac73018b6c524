"""Finding the table in a file and its header below any title, and naming the columns."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from lacre.columns.errors import StudyError, did_you_mean, listing
from lacre.columns.names import fold, match_names
from lacre.reading.notes import begins_a_note
from lacre.reading.request import Request
from lacre.study.limits import check_width

UNNAMED = "unnamed_"


def filled(row: Sequence[object]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def find_header(rows: Sequence[Sequence[object]], request: Request) -> int:
    """The row that names most of the expected columns, or else the first that is about full."""
    counts = [filled(row) for row in rows]
    if not any(counts):
        raise StudyError("the file is empty.")
    # Notes at the end may have more separators than the table has.
    upper = [
        0 if begins_a_note("".join(map(str, row[:2]))) else filled(row)
        for row in rows[: max(12, len(rows) * 3 // 5)]
    ]
    widest = sorted(upper)[-2 if len(upper) > 2 else -1] or max(counts)
    candidates = [place for place, count in enumerate(counts) if count > widest * 0.5]
    named = [len(request.expected & set(map(fold, rows[place]))) for place in candidates[:30]]
    full = next((place for place in candidates if counts[place] >= widest * 0.7), candidates[0])
    place = candidates[named.index(max(named))] if any(named) else full
    # SIDRA writes a short line of headings above the full one, and starts both alike.
    while (
        place + 1 < len(rows)
        and rows[place + 1][:1] == rows[place][:1]
        and filled(rows[place][:1])
        and counts[place + 1] > counts[place]
    ):
        place += 1
    return place


def chosen_table(tables: Mapping[str, Sequence[str]], request: Request) -> str:
    """Of a file's tables, each with its columns: the one that the study names, or the only fit."""
    if (wanted := request.options.table) is not None:
        if (found := match_names([wanted], tables).get(wanted)) is None:
            raise StudyError(f"data.table '{wanted}' is not in it. {did_you_mean(wanted, tables)}")
        return found
    fitting = [name for name in tables if request.expected & set(map(fold, tables[name]))]
    if len(fitting or tables) > 1:
        raise StudyError(f"it holds {listing(fitting or tables, 20)}; name one in data.table.")
    return (fitting or list(tables))[0]


def column_names(header: Sequence[object]) -> list[str]:
    check_width(len(header))
    tidy = (" ".join(unicodedata.normalize("NFC", str(cell)).split()) for cell in header)
    names = [name or f"{UNNAMED}{place}" for place, name in enumerate(tidy, 1)]
    name, count = Counter(names).most_common(1)[0] if names else ("", 0)
    if count > 1:
        raise StudyError(f"{count} columns are named '{name}'; give each its own name.")
    return names
