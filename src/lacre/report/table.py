"""A table of the report, and how its cells are written for a reader and for a program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from lacre.judging.result import Estimate
from lacre.report.words import interval
from lacre.study.language import _, number, punctuate

Cell = str | int | float | Estimate | None
_LONGEST_TEXT = 200


class Shown(NamedTuple):
    """A cell as a reader sees it."""

    text: str
    interval: str = ""
    reason: str = ""
    """Why an estimate has no value."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    head: list[str]
    rows: list[list[Cell]]
    note: str = ""
    caveat: str = ""
    """What a reader must know before the table."""

    def readable(self) -> "Table":
        """The table for a page, where `frame` has it for a program."""
        return self

    def text_columns(self) -> set[int]:
        return {at for row in self.rows for at, cell in enumerate(row) if isinstance(cell, str)}

    def shown(self) -> list[list[Shown]]:
        columns = [self._column(place) for place in range(len(self.head))]
        return [list(row) for row in zip(*columns, strict=True)]

    def _column(self, place: int) -> list[Shown]:
        cells = [row[place] for row in self.rows]
        values = (cell.value if isinstance(cell, Estimate) else cell for cell in cells)
        thousands = any(isinstance(value, int | float) and abs(value) >= 999.5 for value in values)

        def written(value: float) -> str:
            text = self._number(value, self.head[place])
            # Beside 37,885, the number 1.394 could be read as 1,394.
            unclear = thousands and abs(value) < 999.5 and re.fullmatch(r"-?[1-9]\d*\D\d{3}", text)
            return punctuate(f"{value:.{2 + 2 * (abs(value) < 10)}f}") if unclear else text

        def shown(cell: Cell) -> Shown:
            if not isinstance(cell, Estimate):
                return Shown(
                    "" if cell is None else cell if isinstance(cell, str) else written(cell)
                )
            if cell.value is None:
                return Shown("\N{EN DASH}", reason=cell.reason or "")
            return Shown(written(cell.value), interval(cell, written))

        return [shown(cell) for cell in cells]

    def _number(self, value: float, head: str) -> str:
        return number(value)

    def frame(self) -> pd.DataFrame:
        """Numbers in full, and each interval in columns of its own."""
        columns: list[tuple[str, Sequence[object]]] = []
        for place, head in enumerate(self.head):
            cells = [row[place] for row in self.rows]
            found = [cell for cell in cells if isinstance(cell, Estimate)]
            if not found:
                columns.append((head, cells))
                continue
            columns.append((head, [each.value for each in found]))
            columns.append((_("{name} (low)", name=head), [each.low for each in found]))
            columns.append((_("{name} (high)", name=head), [each.high for each in found]))
        names = [name for name, _cells in columns]
        unique = [name + "_" * names[:place].count(name) for place, name in enumerate(names)]
        return pd.DataFrame(
            {name: cells for name, (_name, cells) in zip(unique, columns, strict=True)}
        )


@dataclass(frozen=True)
class Matrix(Table):
    """A table with the same classes down its side and along its top."""

    def readable(self) -> Table:
        """Unless the classes are few, a column is headed by a short name, or else by a number."""
        if len(self.rows) <= 3:
            return self
        names = [str(row[0]) for row in self.rows]
        if all(len(name) <= 4 for name in names):
            return replace(
                self, head=[self.head[0], *names], note=_("Each column is a predicted class.")
            )
        rows: list[list[Cell]] = [
            [f"({place}) {label}", *counts] for place, (label, *counts) in enumerate(self.rows, 1)
        ]
        head = [self.head[0], *(f"({place + 1})" for place in range(len(rows)))]
        note = _("Each column is the predicted class that has its number.")
        return replace(self, head=head, rows=rows, note=note)


@dataclass(frozen=True)
class Excerpts(Table):
    """A table of the user's own cells, of which a page shows only the start of a long one."""

    def readable(self) -> Table:
        def start(cell: Cell) -> Cell:
            text = re.sub(r"^(-?\d+[.,]\d{8})\d+$", r"\1…", str(cell))
            return f"{text[:_LONGEST_TEXT]}…" if len(text) > _LONGEST_TEXT else text

        return replace(self, rows=[[start(cell) for cell in row] for row in self.rows])
