"""Where a page may break a line or a table, so that it fits a phone and a sheet of paper."""

import re
from typing import NamedTuple

from markupsafe import Markup

# In digits, with the gaps between columns.
_PHONE, _PAPER, _GAP = 37, 82, 1.2
_MOST_COLUMNS = 8
_PIECE = re.compile(r".*?(?:_|\S{18}(?=[^\s\d.,-])|\S{28})|.+", re.DOTALL)


class Block(NamedTuple):
    """Columns of a table that fit on paper together."""

    places: list[int]
    wide: bool
    """Whether they are too wide for a phone."""


def whole_numbers(text: str) -> Markup:
    """The text with its dates and exponents marked, since a line may end after a hyphen."""
    parts = re.split(r"(\d[\d.,]{0,20}(?:e?-\d{1,4}){1,2})", text)
    return Markup("").join(
        Markup('<span class="whole">{}</span>').format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )


def breakable(text: str) -> Markup:
    """A cell's text, which may also break after an underscore and within a very long word."""
    return Markup("<wbr>").join(map(whole_numbers, _PIECE.findall(text)))


def _least_width(text: str) -> int:
    words = (word for piece in _PIECE.findall(text) for word in piece.split())
    return max((6 if re.search(r"[\u2e80-\U0003ffff]", w) else len(w) for w in words), default=0)


def blocks(head: list[str], rows: list[list[tuple[str, ...]]]) -> list[Block]:
    """The table cut into blocks, each of which repeats the first column."""
    widths = [
        _GAP + max(1.1 * _least_width(name), *(_room_for(row[place]) for row in rows))
        for place, name in enumerate(head)
    ]
    cut = [[0]]
    for place in range(1, len(head)):
        room = _PAPER - sum(widths[at] for at in cut[-1])
        if len(cut[-1]) == _MOST_COLUMNS or (widths[place] > room and len(cut[-1]) > 1):
            cut.append([0])
        cut[-1].append(place)
    return [Block(each, len(each) > 4 or sum(widths[at] for at in each) > _PHONE) for each in cut]


def _room_for(cell: tuple[str, ...]) -> int:
    text, interval, *_reason = cell
    return max(_least_width(text), _least_width(interval), 20 * (len(text) > 60))
