"""Where a page may break a line or a table, so that it fits a phone and a sheet of paper."""

import re
from typing import NamedTuple

from markupsafe import Markup

# In digits, with the gaps between columns.
_PHONE, _PAPER, _GAP = 37, 88, 1.1
_MOST_COLUMNS = 9
_PIECE = re.compile(r".*?(?:_|[^\s_]{18}(?=[^\s\d._,-])|[^\s_]{28})|.+", re.DOTALL)


class Block(NamedTuple):
    """Columns of a table that fit on paper together."""

    places: list[int]
    width: float

    @property
    def fits_a_phone(self) -> bool:
        return self.width <= _PHONE


def whole_numbers(text: str) -> Markup:
    """The text with its dates and exponents marked, since a line may end after a hyphen."""
    parts = re.split(r"((?:≈ -?)?\d[\d.,]{0,20}(?:e?-\d{1,4}){1,2}|≈ -?\d[\d.,]*)", text)
    return Markup("").join(
        Markup('<span class="whole">{}</span>').format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )


def breakable(text: str) -> Markup:
    """A cell's text, which may also break after an underscore and within a very long word."""
    return Markup("<wbr>").join(map(whole_numbers, _PIECE.findall(text)))


def _least_width(text: str) -> float:
    """That of its longest word. Chinese may break anywhere, but should get a few letters a line."""
    words = (word for piece in _PIECE.findall(text) for word in piece.split())
    widths = (
        6 if re.search(r"[\u2e80-\U0003ffff]", word) else sum(map(_letter_width, word))
        for word in words
    )
    return max(widths, default=0)


def _letter_width(letter: str) -> float:
    return (
        0.5 if letter in ".,'iíjlftrI()" else 1.5 if letter in "mwMW%" else 1 + letter.isupper() / 8
    )


def blocks(head: list[str], rows: list[list[tuple[str, ...]]], whole: bool) -> list[Block]:
    """The table cut into blocks, each of which repeats the first column, unless it stays `whole`."""
    widths = [
        _GAP + max([1.13 * _least_width(name), *(_room_for(row[place]) for row in rows)])
        for place, name in enumerate(head)
    ]
    cut = [[0]]
    for place in range(1, len(head)):
        room = _PAPER - sum(widths[at] for at in cut[-1])
        if (
            not whole
            and len(cut[-1]) > 1
            and (widths[place] > room or len(cut[-1]) == _MOST_COLUMNS)
        ):
            cut.append([0])
        cut[-1].append(place)
    return [Block(each, sum(widths[at] for at in each)) for each in cut]


def _room_for(cell: tuple[str, ...]) -> float:
    text, interval, *_reason = cell
    return max(_least_width(text), _least_width(interval.replace("≈ ", "≈")), 20 * (len(text) > 60))
