"""Spells in a time split: what was known of each when a later period began."""

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError, listing
from lacre.columns.spans import DAY
from lacre.columns.target import endings
from lacre.columns.time_axis import Timeline
from lacre.study.schema import Study

_YEAR = 365.2425 * DAY
_SECONDS = {"years": _YEAR, "months": _YEAR / 12, "weeks": 7 * DAY, "days": DAY, "hours": DAY / 24}
_IN_FULL = "{} (uncensored)"


def spell_starts(study: Study, line: Timeline) -> np.ndarray:
    """When each spell began, and when that period was over, both in the unit of the durations."""
    if line.axis.scale.dated and not study.unit:
        raise StudyError(
            f"a spell that is open at a cut-off is censored there, and nothing shows what "
            f"'{study.target}' counts. Set unit to years, months, weeks, days or hours."
        )
    size = _SECONDS[study.unit] if study.unit and line.axis.scale.dated else 1
    began = line.times.instants
    starts = np.column_stack([began, np.fmax(began, line.starts(line.periods + 1))]) / size
    if study.unit not in ("years", "months") or not line.axis.scale.dated:
        return starts
    # Years and months differ in length, but from the first day of one to another's is a whole number.
    return np.where(np.abs(starts - starts.round()) * size < 2.5 * DAY, starts.round(), starts)


def require_endings(study: Study, cells: pd.Series) -> None:
    if len(unread := cells[np.isnan(endings(cells))]):
        raise StudyError(
            f"event '{study.event}' holds {listing(unread.unique())}. It must be true, yes or 1 "
            "where the spell has ended, and false, no or 0 where it is still open. Derive such a "
            f'column, as in ended: "{study.event} = 2".'
        )


def censor(spells: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """The spells as they stood when each had been `watched` for so long."""
    watched = np.maximum(watched, 0).round(9)
    duration, ended = spells.T
    return np.column_stack([np.minimum(duration, watched), ended * (duration <= watched)])


def as_known(
    study: Study, rows: pd.DataFrame, spells: np.ndarray, starts: np.ndarray, sealed: np.ndarray
) -> pd.DataFrame:
    """The rows with every spell but the `sealed` ones censored where the first of those began."""
    assert study.event is not None
    if not sealed.any():
        return rows
    duration, ended = censor(spells, np.where(sealed, np.inf, starts[sealed].min() - starts)).T
    now = {study.target: duration, study.event: ended == 1}
    return rows.assign(**{_IN_FULL.format(name): rows[name] for name in now}, **now)


def in_full(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """The way back from `as_known`, for what is fitted after the verdict."""
    names = [name for name in (study.target, study.event) if _IN_FULL.format(name) in rows]
    return rows.assign(**{name: rows[_IN_FULL.format(name)] for name in names if name})
