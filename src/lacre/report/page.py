"""The report: one HTML file that needs nothing else."""

import base64
from collections.abc import Iterator
from pathlib import Path

from lacre.judging.result import Result
from lacre.report import explaining_words, glossary, opening, words
from lacre.report.details import Details
from lacre.report.exports import every_plot, every_table, write_csv_tables
from lacre.report.figure import Plot
from lacre.report.tables import headline
from lacre.report.templating import template
from lacre.study.language import locale

Pictures = Iterator[tuple[Plot, bytes]]


def pictures_of(result: Result, details: Details) -> Pictures:
    """The plots as SVG, drawn lazily. No plot depends on the verdict or on the model's version."""
    return ((plot, plot.render("svg")) for plot in every_plot(result, details))


def publish(result: Result, details: Details, pictures: Pictures, folder: Path) -> None:
    """Write `report.html`, with its plots and tables as files of their own beside it."""
    for name in ("plots", "tables"):
        (folder / name).mkdir()
    write_csv_tables(result, details, folder / "tables")
    figures = {}
    for plot, picture in pictures:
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
            table: [name for name in names if words.metric_meaning(name)]
            for table, names in (("leaderboard", shown), ("final_scores", others))
        },
    )
    (folder / "report.html").write_text(page, "utf-8")
