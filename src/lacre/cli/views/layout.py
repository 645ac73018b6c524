"""Tables and lists as lines of text."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from lacre.judging.result import Estimate, Finding
from lacre.report import words
from lacre.report.tables import Cell, Table
from lacre.study.language import _, number


def _text(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return words.with_interval(cell)
    return "" if cell is None else cell if isinstance(cell, str) else number(cell)


def grid(title: str, head: list[str], rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    lines = [head, *([_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    right = [any(isinstance(row[place], int | float) for row in rows) for place in range(len(head))]
    yield f"\n{title}"
    for line in lines:
        cells = (
            t.rjust(w) if r else t.ljust(w) for t, w, r in zip(line, widths, right, strict=True)
        )
        yield f"  {'  '.join(cells)}".rstrip()


def table_lines(table: Table | None) -> Iterator[str]:
    if table:
        yield from grid(table.title, table.head, table.rows)


def bullet(text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(
        text, width, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False
    )


def finding_lines(findings: list[Finding]) -> Iterator[str]:
    yield f"\n{_('Findings')}" if findings else f"\n{_('The audit found nothing to report.')}"
    yield from (
        bullet(f"{finding.code}: {finding.message} {finding.remedy}") for finding in findings
    )
