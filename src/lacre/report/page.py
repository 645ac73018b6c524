"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

from lacre.judging.result import Estimate, Result
from lacre.report import tables, words
from lacre.report.details import Details
from lacre.report.exports import write_csv_tables
from lacre.report.plots import plots
from lacre.report.templating import template
from lacre.study.language import _, locale, number

_MOST_ROWS = 60


def publish(result: Result, details: Details, folder: Path) -> None:
    """Write `report.html`, with its plots and tables as files of their own beside it."""
    for name in ("plots", "tables"):
        (folder / name).mkdir()
    write_csv_tables(result, details, folder / "tables")
    figures = {}
    for plot in plots(result, details):
        picture = plot.render("svg")
        (folder / "plots" / f"{plot.name}.svg").write_bytes(picture)
        source = f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
        figures[plot.name] = {"title": plot.title, "source": source}
    page = template("report.html").render(
        _=_,
        number=number,
        is_estimate=lambda cell: isinstance(cell, Estimate),
        words=words,
        locale=locale().replace("_", "-"),
        result=result,
        study=details.study,
        tables=tables.every_table(result, details, tables.headline(result)),
        figures=figures,
        most_rows=_MOST_ROWS,
    )
    (folder / "report.html").write_text(page, "utf-8")
