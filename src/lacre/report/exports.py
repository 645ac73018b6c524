"""Every table and plot of a report, and their export as CSV, LaTeX and vector files."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lacre.columns.text import FORMULA, SIGNED_NUMBER
from lacre.judging.result import Result
from lacre.report.details import Details
from lacre.report.explaining_plots import explaining_plots
from lacre.report.explaining_tables import explaining_tables
from lacre.report.figure import Plot
from lacre.report.groups import group_plots, group_tables
from lacre.report.plots import score_plots
from lacre.report.series import horizons, series_plots
from lacre.report.table import Shown, Table
from lacre.report.tables import headline, score_tables


def every_table(result: Result, details: Details, metrics: list[str]) -> dict[str, Table]:
    """The report's tables, with `metrics` as the leaderboard's columns."""
    tables = [*score_tables(result, details, metrics), *explaining_tables(result, details)]
    tables += [*group_tables(result), *filter(None, [horizons(result)])]
    return {table.name: table for table in tables}


def every_plot(result: Result, details: Details) -> list[Plot]:
    return [
        *score_plots(result, details),
        *explaining_plots(result, details),
        *group_plots(result),
        *series_plots(result, details),
    ]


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


def exported(result: Result, details: Details) -> dict[str, bytes]:
    """The content of each file, by its name."""
    files = _csv_tables(result, details)
    for table in every_table(result, details, headline(result, 3)).values():
        files[f"{table.name}.tex"] = latex(table).encode()
    with _quiet_fonts():
        return files | {
            f"{each.name}.pdf": each.render("pdf") for each in every_plot(result, details)
        }


def write_csv_tables(result: Result, details: Details, folder: Path) -> None:
    for name, content in _csv_tables(result, details).items():
        (folder / name).write_bytes(content)


def _csv_tables(result: Result, details: Details) -> dict[str, bytes]:
    files = {}
    for table in every_table(result, details, list(result.final.metrics)).values():
        frame, text = table.frame(), io.StringIO()
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        csv.writer(text).writerows([_inert(cell) for cell in row] for row in [list(frame), *cells])
        # The byte order mark is what makes Excel read the accents.
        files[f"{table.name}.csv"] = text.getvalue().encode("utf-8-sig")
    return files


@contextmanager
def _quiet_fonts() -> Iterator[None]:
    """fontTools logs dozens of lines for each font that it puts into a PDF."""
    logger = logging.getLogger("fontTools")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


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


def _cell(cell: Shown, text: bool) -> str:
    ends = rf" {{\scriptsize({escape(cell.interval)})}}" if cell.interval else ""
    plain = escape(cell.text) + ends
    return plain if text and not re.match(SIGNED_NUMBER, cell.text) else _with_minus(plain)


def _with_minus(numbers: str) -> str:
    """In text, LaTeX would set a hyphen."""
    return re.sub(r"-(?=\d)", "$-$", numbers)


def latex(table: Table) -> str:
    """A `tabular` that needs no package. The table's note comes before it, as a comment."""
    table = table.readable()
    texts = [*map(table.text_columns().__contains__, range(len(table.head)))]
    columns = "".join("l" if text else "r" for text in texts)
    head = " & ".join(_cell(Shown(name), text=True) for name in table.head) + r" \\"
    rows = [" & ".join(map(_cell, row, texts)) + r" \\" for row in table.shown()]
    comments = [f"% {escape(text)}" for text in (table.title, table.caveat, table.note) if text]
    lines = [*comments, rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline"]
    return "\n".join([*lines, *rows, r"\hline", r"\end{tabular}", ""])
