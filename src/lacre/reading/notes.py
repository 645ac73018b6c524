"""Where a table ends and its notes and legends begin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lacre.columns.spelling import Dash
from lacre.columns.text import NOT_AVAILABLE

Row = Sequence[str]

_HEADING = (
    r"fontes?|sources?|notas?|notes?|footnotes?|legendas?|legend|obs|observaç(?:ão|ões)"
    r"|elaboração|símbolos?|symbols?|sinais convencionais|data from database|last updated"
)
_OPENING = re.compile(
    rf"\W{{0,3}}(?:{_HEADING})(?:\W*$|(?: \w+)?\.? ?[:(\N{{EN DASH}}-])"
    r"|(?:\(\w\w?\)|\[\w\w?\]|\*+|[¹²³†#])\s*[^\W\d]\S*\s+\S",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[^\w]*(?:R\$|US\$)?[\d\W]*\d[\d\W]*(?:[eE][+-]?\d+)?")
_SIGNS = {"-", "..", "...", ":", "x", *NOT_AVAILABLE}
_TWO_WORDS = re.compile(r"[^\W\d]\S*\s+\S|:$")
_ABOUT_DASH = re.compile(r"(?:^|[\s;,:])[\"'(]?[-\N{EN DASH}\N{EM DASH}][\"')]?\s+([^;]*)")
_ZERO = re.compile(r"\bzero|\bnil\b|\bnulo\b", re.IGNORECASE)
_UNKNOWN = re.compile(
    r"\W*(?:\w+ ){0,3}(?:not? |não |sem |un)(?:\w+ )?(?:avail|appl|known|data|dispon|aplic|inform|dado)"
    r"|\W*(?:\w+ ){0,2}(?:missing|ausente)",
    re.IGNORECASE,
)


def begins_a_note(cell: str) -> bool:
    return bool(_OPENING.match(cell.strip()))


def is_figure(cell: str) -> bool:
    """A number, a date or a time: digits, and no words."""
    return bool(_NUMBER.fullmatch(cell))


@dataclass(frozen=True)
class Shape:
    """What the rows of one table look like."""

    width: int
    figures: list[int]
    """The places of the columns that hold figures."""
    longest_first: int
    """The length of the longest cell in the first column."""

    @classmethod
    def of(cls, body: Sequence[Row], width: int) -> "Shape":
        full = [row for row in body if len(row) >= width and _count(row) >= min(width, 2)][:100]
        # Notes may be among these rows, but they are in the later half.
        full = full[: (len(full) + 1) // 2]
        columns = [[row[place].strip() for row in full] for place in range(width)]
        real = [[c for c in cells if c and c.lower() not in _SIGNS] for cells in columns]
        figures = [n for n, cells in enumerate(real) if sum(map(is_figure, cells)) * 2 > len(cells)]
        return cls(width, figures, max(map(len, columns[0]), default=0) if columns else 0)

    def _votes(self, row: Row) -> tuple[int, int]:
        """How many of the columns of figures hold a figure here, and how many hold words."""
        cells = [
            cell for place in self.figures if place < len(row) and (cell := row[place].strip())
        ]
        figures = sum(map(is_figure, cells))
        return figures, sum(cell.lower() not in _SIGNS for cell in cells) - figures

    def fits(self, row: Row) -> bool:
        if len(row) < self.width or _count(row[self.width + 1 :]):
            return False
        if not self.figures:
            return _count(row) * 2 > self.width
        figures, words = self._votes(row)
        return figures > words

    def opens_notes(self, row: Row, *, after_gap: bool) -> bool:
        cells = [cell.strip() for cell in row if cell.strip()]
        if not cells or self.fits(row):
            return False
        first, alone = cells[0], len(cells) == 1
        if begins_a_note(first):
            return self.width > 1 or ":" in first
        if self.width == 1 or is_figure(first):
            return False
        if len(row) == 1:
            return after_gap or bool(_TWO_WORDS.search(first)) or not re.search(r"\w", first)
        figures, words = self._votes(row)
        prose = len(first.split()) >= 4 and len(first) > self.longest_first
        if after_gap:
            return not figures and (len(row) < self.width or bool(words) or prose)
        return prose and not figures and bool(row[0].strip()) and (alone or len(row) != self.width)


def _count(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def table_end(rows: Sequence[Row], shape: Shape) -> int:
    """How many of the file's last `rows` still belong to the table. No row of data follows notes."""
    data = next((n for n in reversed(range(len(rows))) if shape.fits(rows[n])), -1)
    for place in range(data + 1, len(rows)):
        gap = place > 0 and not _count(rows[place - 1])
        if shape.opens_notes(rows[place], after_gap=gap):
            while place > 0 and not _count(rows[place - 1]):
                place -= 1
            return place
    return len(rows)


def as_lines(rows: Sequence[Row]) -> list[str]:
    return [" ".join(" ".join(row).split()) for row in rows if _count(row)]


def dash_by(notes: Sequence[str]) -> Dash | None:
    """What the legend says of a dash. Without one, a table that cites its source means zero."""
    for meaning in (found[1] for line in notes for found in _ABOUT_DASH.finditer(line)):
        if _UNKNOWN.match(meaning):
            return "missing"
        if _ZERO.search(meaning):
            return "zero"
    return "zero" if any(map(begins_a_note, notes)) else None
