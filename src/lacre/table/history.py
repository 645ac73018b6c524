"""Columns made from a group's other periods: summaries of the past, and the forecast's target."""

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.numbers import as_numbers
from lacre.columns.target import Target, classes_in
from lacre.columns.text import as_text, by_value, is_date, is_number
from lacre.columns.types import decide_type
from lacre.study.schema import Study
from lacre.study.sections.table import History
from lacre.table.labels import yes_or_no
from lacre.table.panel import Panel
from lacre.table.targets import asks_for_classes, event_in


def amounts(key: str, history: History, cells: pd.Series, event: Target | None) -> np.ndarray:
    """A column as numbers to sum up. A yes is 1, and so is the `event` of a target."""
    if history.how == "count":
        return np.where((cells if is_number(cells) else as_text(cells)).isna(), np.nan, 1.0)
    if event is not None:
        return _happened(cells, event)
    if is_number(cells) or cells.isna().all():
        return as_numbers(cells).to_numpy()
    if not is_date(cells):
        if decide_type(cells).kind == "number":
            return as_numbers(cells).to_numpy()
        answers = by_value(as_text(cells), lambda words: words.map(yes_or_no).astype(float))
        if answers.count() >= 0.9 * cells.count():
            return answers.to_numpy()
    found = as_text(cells).dropna().unique()
    raise StudyError(
        f"{key}: {history.how} needs numbers, or yes and no, but '{history.column}' holds "
        f"{listing(found, 3)}. Make such a column under derive, for example with the condition "
        f""""{history.column} = '{found[0]}'"."""
    )


def _happened(labels: pd.Series, event: Target) -> np.ndarray:
    return np.where(labels.isna(), np.nan, event.encode(event.merge(labels)) == 1)


def summarise(panel: Panel, values: np.ndarray, history: History, delay: int) -> np.ndarray:
    """Over the periods that end `delay` periods before each row's. Blank if they hold no value."""
    first = None if history.over is None else 1 - delay - history.over
    if history.how == "since":
        now = panel.row_periods
        return now - panel.window(np.where(np.abs(values) > 0, now, np.nan), "max", first, -delay)
    if history.how in ("min", "max"):
        return panel.window(values, history.how, first, -delay)
    count = panel.window(~np.isnan(values) * 1.0, "sum", first, -delay)
    if history.how == "count":
        return count
    total = np.where(count > 0, panel.window(values, "sum", first, -delay), np.nan)
    return total if history.how == "sum" else total / np.maximum(count, 1)


def taken(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """The cells at these positions, with a blank for -1."""
    cells = column.astype("boolean") if column.dtype == bool else column
    values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
    return pd.Series(pd.api.extensions.take(values, rows, allow_fill=True))


def within(
    study: Study, panel: Panel, labels: pd.Series, earlier: Target | None
) -> tuple[pd.Series, Target | None]:
    """Whether the event comes in the next periods, in the target's own labels; or else their sum.

    Blank unless each of those periods has a value, even if the event has come: keeping only the
    unfinished windows that hold an event would make events look commoner than they are.
    """
    if (
        is_number(labels)
        and labels.nunique() > 2
        and asks_for_classes(study)
        and not study.positive
    ):
        labels = (labels != 0).astype(float).mask(labels.isna())
    event = event_in(study, labels, earlier)
    if event is None and not is_number(labels):
        raise StudyError(
            f"forecast.within needs an event or a number, but target '{study.target}' holds "
            f"{listing(classes_in(labels))}. Name the classes that are the event under positive."
        )
    values = _happened(labels, event) if event else labels.to_numpy()
    complete = panel.periods_with(values, 1, study.horizon) == study.horizon
    total = np.where(complete, panel.window(values, "sum", 1, study.horizon), np.nan)
    if event is None:
        return pd.Series(total), None
    classes = pd.Series(list(classes_in(labels)))
    spelt = classes.groupby(_happened(classes, event)).first().reindex([0, 1])
    return taken(spelt, np.where(complete, total > 0, -1)), event
