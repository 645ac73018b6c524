"""The target of a forecast, taken from the entity's later rows."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.target import Target, classes_in
from lacre.columns.text import is_number
from lacre.table.targets import event_in, task_choice
from lacre.table.windows import taken
from lacre.tasks.task import task_of

if TYPE_CHECKING:
    from lacre.table.rows import Rows


def happened(labels: pd.Series, event: Target) -> np.ndarray:
    return np.where(labels.isna(), np.nan, task_of(event).encode(event.merge(labels)) == 1)


def future_target(rows: "Rows") -> tuple[pd.Series, Target | None]:
    """With its classes, if it is whether an event comes."""
    own = rows.own
    later = own.row_in("forecast", rows, rows.predicted_periods)
    return _within(rows) if rows.study.sums_periods else (taken(own.today, later), None)


def _within(rows: "Rows") -> tuple[pd.Series, Target | None]:
    """Whether the event comes by the predicted period, in the target's own labels; or else the sum.

    Each period of the window must have a value, unless the event has ended the entity. Keeping any
    other unfinished window because it holds an event would make events look commoner than they are.
    """
    own, last = rows.own, rows.predicted_periods
    study, labels = own.study, own.today.where(own.counted)
    counts = is_number(labels) and labels.nunique() > 2
    if counts and task_choice(study).wants_classes and not study.positive:
        labels = (labels != 0).astype(float).mask(labels.isna())
    event = event_in(study, labels, own.earlier)
    if event is None and not is_number(labels):
        raise StudyError(
            f"forecast.within needs an event or a number, but target '{study.target}' holds "
            f"{listing(classes_in(labels))}. Name the classes that are the event under positive."
        )
    values = happened(labels, event) if event else labels.to_numpy()
    records, (groups, named) = own.records(study.entity), rows.groups(study.entity)
    periods = np.where(named, rows.line.periods, np.nan)
    window = records.window(groups, periods + 1, last + 1)
    total, seen = records.reduce(window, values, "sum"), records.cells_with(window, values)
    complete = seen == last - periods
    if event is None:
        return pd.Series(np.where(complete, total, np.nan)), None
    onward = records.window(groups, periods + 1, np.full(len(rows), np.inf))
    with_value = np.where(np.isnan(values), np.nan, own.line.periods)
    final, final_event = (
        records.reduce(onward, each, "max")
        for each in (with_value, np.where(values > 0, own.line.periods, np.nan))
    )
    ended = (final == final_event) & (seen == final - periods)
    complete |= ended & (last <= np.nanmax(with_value, initial=-np.inf))
    classes = pd.Series(list(classes_in(labels)))
    spelt = classes.groupby(happened(classes, event)).first().reindex([0, 1])
    return taken(spelt, np.where(complete, total > 0, -1)), event
