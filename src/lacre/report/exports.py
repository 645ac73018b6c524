"""Tables as CSV and LaTeX, and figures as vector files."""

import csv
import re
import unicodedata
from pathlib import Path

from lacre.columns.text import FORMULA, SIGNED_NUMBER
from lacre.judging.result import Estimate, Result
from lacre.report import tables
from lacre.report.details import Details
from lacre.report.plots import plots
from lacre.report.tables import Cell, Table
from lacre.report.words import interval
from lacre.study.language import number

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, a bracket or a star would be read as part of the line break.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≈": r"$\approx$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "²": r"\textsuperscript{2}",
    "\N{EN DASH}": "--",
    "…": r"\dots{}",
}
_NOT_IN_BASIC_FONTS = "«»ÐðÞþ"


def export(result: Result, details: Details, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = write_csv_tables(result, details, folder)
    for table in tables.every_table(result, details, tables.headline(result, 3)).values():
        written.append(folder / f"{table.name}.tex")
        written[-1].write_text(latex(table), "utf-8")
    for plot in plots(result, details):
        written.append(folder / f"{plot.name}.pdf")
        written[-1].write_bytes(plot.render("pdf"))
    return sorted(written)


def write_csv_tables(result: Result, details: Details, folder: Path) -> list[Path]:
    written = []
    for table in tables.every_table(result, details, list(result.final.metrics)).values():
        frame = table.frame()
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        written.append(folder / f"{table.name}.csv")
        # The byte order mark is what makes Excel read the accents.
        with written[-1].open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(
                [_inert(cell) for cell in row] for row in [list(frame), *cells]
            )
    return written


def _inert(cell: object) -> object:
    runs = isinstance(cell, str) and re.match(FORMULA, cell) and not re.match(SIGNED_NUMBER, cell)
    return f"'{cell}" if runs else cell


def escape(text: str) -> str:
    """Text that plain pdfLaTeX sets. A letter that it lacks loses its accent, or shows its code."""

    def letter(sign: str) -> str:
        if sign in _LATEX or (
            sign.isprintable() and ord(sign) < 256 and sign not in _NOT_IN_BASIC_FONTS
        ):
            return _LATEX.get(sign, sign)
        bare = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
        return (
            "".join(_LATEX.get(s, s) for s in bare)
            if bare.isprintable() and bare
            else f"U+{ord(sign):04X}"
        )

    return "".join(map(letter, " ".join(text.split())))


def _cell(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        if cell.value is None:
            return "--"
        return number(cell.value) + (
            rf" {{\scriptsize({escape(interval(cell))})}}" if interval(cell) else ""
        )
    return "" if cell is None else escape(cell) if isinstance(cell, str) else number(cell)


def latex(table: Table) -> str:
    """A `tabular` that needs no package."""
    columns = "".join("l" if isinstance(cell, str) else "r" for cell in table.rows[0])
    cells: list[list[Cell]] = [[*table.head], *table.rows]
    head, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in cells)
    lines = [
        f"% {escape(table.title)}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        head,
        r"\hline",
    ]
    return "\n".join([*lines, *rows, r"\hline", r"\end{tabular}", ""])
