"""The report: one HTML file that needs nothing else."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path

from lacre.judging.result import Result
from lacre.report import explaining_words, opening, words
from lacre.report.class_lines import class_labels, classes_note
from lacre.report.details import Details
from lacre.report.explaining_tables import leading_coefficients, words_by_class
from lacre.report.exports import every_plot, every_table, write_csv_tables
from lacre.report.figure import Plot
from lacre.report.tables import headline
from lacre.report.templating import template
from lacre.study.language import N_, locale, percent, stated_percent

# What each table means, for a reader who first meets it in the report.
_INTRODUCTIONS = {
    "samples": N_(
        "A model always looks good on the rows that it learned from, so Lacre divides the rows "
        "into samples with different jobs. The validation sample stays sealed until the model has "
        "been chosen."
    ),
    "leaderboard": N_(
        "A candidate is one of the models that Lacre tried, and the winner is the one that it "
        "chose. These rows made the choice, so the winner's score here may be a little too good."
    ),
    "horizons": N_(
        "A horizon is the number of periods from the last known value to the one that is "
        "predicted. Errors usually grow with it."
    ),
    "blend": N_("The greater a member's weight, the more it counts in each prediction."),
    "confusion_matrix": N_(
        "Each row of this table is what really happened, and each column is what the model "
        "predicted. The diagonal from the top left counts the right answers."
    ),
    "per_class": N_("Each class in turn is treated as the event, against all the others."),
    "slices": N_(
        "A slice is the set of rows that share one value of a column. Slices show whether the "
        "model does worse for some of them. With few rows, the intervals are wide."
    ),
    "slice_differences": N_(
        "Among many slices, one would stand out by luck alone. So these intervals are widened "
        "until, for each metric, all of them hold together 95 times in 100."
    ),
    "seats": N_(
        "A list's expected seats are the sum of its rows' chances of a seat. The interval allows "
        "for a list doing better or worse as a whole, by as much as lists did in the rows that "
        "chose the model."
    ),
    "backtest": N_(
        "A backtest replays history: the model learns from the past, predicts the next period, and "
        "moves on. The periods after the choice are the fairest evidence."
    ),
    "worst_errors": N_(
        "These are the rows that the model got most wrong. They often reveal a typing mistake, or "
        "something that the features do not capture."
    ),
}
_IN_SAMPLE = {
    "samples": N_("This study has no split, so the same rows fit the models and score them."),
    "leaderboard": N_(
        "A candidate is one of the models that Lacre tried, and the winner is the one that it "
        "chose. Each is scored on the rows that it learned from, which favours one that memorises."
    ),
}
_WITHOUT_VALIDATION = {
    "samples": N_(
        "A model always looks good on the rows that it learned from, so Lacre scores it on other "
        "rows. This study keeps no sealed sample for a final score."
    ),
}

Pictures = Iterator[tuple[Plot, bytes]]


def pictures_of(result: Result, details: Details) -> Pictures:
    """The plots as SVG, drawn lazily. No plot depends on the verdict or on the model's version."""
    plots = [] if os.environ.get("LACRE_PLOTS") == "0" else every_plot(result, details)
    return ((plot, plot.render("svg")) for plot in plots)


def _introductions(result: Result) -> dict[str, str]:
    if result.selection == "in_sample":
        return _INTRODUCTIONS | _IN_SAMPLE
    return _INTRODUCTIONS | ({} if result.samples["validation"].rows else _WITHOUT_VALIDATION)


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
        percent=percent,
        stated_percent=stated_percent,
        explaining=explaining_words,
        introductions=_introductions(result),
        locale=locale().replace("_", "-"),
        result=result,
        details=details,
        study=details.study,
        tables=every_table(result, details, shown),
        coefficients=leading_coefficients(result, details.explained.coefficients),
        words_by_class=words_by_class(result),
        classes_note=classes_note,
        curve_labels=[class_labels(result)[curve.code] for curve in details.curves.classes],
        figures=figures,
        meanings={
            table: [name for name in names if words.metric_meaning(name, result)]
            for table, names in (("leaderboard", shown), ("final_scores", others))
        },
    )
    (folder / "report.html").write_text(page, "utf-8")
