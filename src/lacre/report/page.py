"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

from lacre.judging.result import Result
from lacre.report import explaining_words, glossary, opening, words
from lacre.report.contents import every_plot, every_table
from lacre.report.details import Details
from lacre.report.exports import write_csv_tables
from lacre.report.tables import headline
from lacre.report.templating import template
from lacre.side_process import aside
from lacre.study.language import locale, speaking


@aside
def publish(result: Result, details: Details, folder: Path) -> None:
    """Write `report.html`, with its plots and tables as files of their own beside it."""
    with speaking(details.study.language):
        _write(result, details, folder)


def _write(result: Result, details: Details, folder: Path) -> None:
    for name in ("plots", "tables"):
        (folder / name).mkdir()
    write_csv_tables(result, details, folder / "tables")
    figures = {}
    for plot in every_plot(result, details):
        picture = plot.render("svg")
        (folder / "plots" / f"{plot.name}.svg").write_bytes(picture)
        source = f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
        figures[plot.name] = {"title": plot.title, "source": source, "caption": plot.caption}
    shown = headline(result)
    others = [name for name in result.final.metrics if name not in shown]
    page = template("report.html").render(
        words=words,
        opening=opening,
        explaining=explaining_words,
        glossary=glossary,
        locale=locale().replace("_", "-"),
        result=result,
        details=details,
        study=details.study,
        tables=every_table(result, details, shown),
        figures=figures,
        meanings={
            table: [name for name in names if name in glossary.METRICS]
            for table, names in (("leaderboard", shown), ("final_scores", others))
        },
    )
    (folder / "report.html").write_text(page, "utf-8")
