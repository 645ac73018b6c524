"""Several horizons in one study. Each row is then an origin, from which several questions are asked."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacre.columns.errors import StudyError
from lacre.columns.spans import span_of
from lacre.series.seasons import season_of

if TYPE_CHECKING:
    from lacre.table.rows import StudyRows

Questions = tuple[np.ndarray, np.ndarray]
"""Each question's origin, as a position among the study's rows, and how far ahead it looks."""

MOST_HORIZONS = 1000
_MOST_QUESTIONS, _MOST_ORIGINS, _MOST_FOR_CHRONOS = 150_000, 30_000, 4_000


def horizons_of(own: "StudyRows") -> np.ndarray:
    """In periods. A duration counts as many as it holds from the table's last row on."""
    forecast, line = own.study.forecast, own.line
    assert forecast is not None
    last = np.nanargmax(np.where(own.counted, line.periods, np.nan))
    counts = [(line.periods_on(span_of(each)) - line.periods)[last] for each in forecast.horizons]
    found = np.unique(np.arange(1, counts[0] + 1) if forecast.steps else counts).astype(int)
    if found[-1] > MOST_HORIZONS:
        raise StudyError(
            f"forecast looks {found[-1]:,} periods ahead, and {MOST_HORIZONS:,} is the limit. Sum "
            "the rows into longer periods."
        )
    return found


def every_horizon(own: "StudyRows", origins: np.ndarray) -> Questions:
    return origins.repeat(len(own.horizons)), np.tile(own.horizons, len(origins))


def questions_to_learn(own: "StudyRows", rows: np.ndarray) -> Questions:
    """Of many series, a random share, since neighbouring origins and horizons say much the same.

    Lots are drawn by series and period, so a growing table keeps most of its questions.
    """
    if not own.is_series:
        return every_horizon(own, rows)
    periods, series = own.line.periods[rows], own.groups(own.study.entity)[0][rows]
    by_series, season = pd.Series(periods).groupby(series), season_of(own.line.axis.calendar)
    first, last = (by_series.transform(end).to_numpy() for end in ("min", "max"))
    # A forecast from the very start of a long series teaches little about those that are wanted.
    usable = periods - first >= np.clip((last - first) // 4, 1, max(2 * season - 1, 2))
    usable &= periods + own.horizons[0] <= last
    rows, lots = rows[usable], pd.util.hash_array(series ^ _hashes(periods))[usable]
    most = _MOST_FOR_CHRONOS if own.study.listed("chronos") else _MOST_ORIGINS / max(season / 18, 1)
    drawn = _drawn(lots, max(most, 3 * by_series.ngroups))
    origins, ahead = every_horizon(own, rows[drawn])
    lots = pd.util.hash_array(lots[drawn].repeat(len(own.horizons)) ^ _hashes(ahead))
    drawn = _drawn(lots, max(_MOST_QUESTIONS, 10 * by_series.ngroups))
    return origins[drawn], ahead[drawn]


def _hashes(numbers: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(numbers.astype(np.int64))


def _drawn(lots: np.ndarray, most: float) -> np.ndarray:
    return lots / 2.0**64 * len(lots) <= most


def last_rows(own: "StudyRows") -> tuple[np.ndarray, np.ndarray]:
    """Each series' last row with a value, and whether the series is still live.

    It is live unless it has been silent for longer than one period, and longer than ever before.
    A row that awaits its value beyond the table's latest one keeps it live too.
    """
    (series, named), line = own.groups(own.study.entity), own.line
    rows = np.flatnonzero(own.counted & named)
    table = pd.DataFrame({"series": series[rows], "period": line.periods[rows]}, rows)
    listed_until = table.groupby("series")["period"].max()
    known = table[own.today.notna().to_numpy()[rows]].sort_values("period", kind="stable")
    gaps = known.groupby("series")["period"].diff().groupby(known["series"]).max() - 1
    last, now = known.drop_duplicates("series", keep="last").sort_index(), known["period"].max()
    usual = last["series"].map(gaps).fillna(0).clip(lower=1 * own.is_series)
    live = (now - last["period"] <= usual) | (last["series"].map(listed_until) > now)
    return last.index.to_numpy(), live.to_numpy()
