"""Which century a year of two digits is in."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

_NARROWEST_GAP, _WIDE_GAP = 4, 20
_SOON, _WITHIN_REACH = 5, 25
_LAST_DOUBTFUL = 39
"""Nobody writes a later year of this century in two digits, unless earlier ones lead up to it."""


def this_year() -> int:
    return datetime.now(UTC).year


def have_short_years(text: pd.Series, pattern: str | None = None) -> np.ndarray:
    """True for the texts that, if they are dates, write their year in two digits."""
    if pattern and "%y" in pattern:
        return ~text.str.match(r"\d{4}[-/]\d").to_numpy(dtype=bool)
    if not (pattern and "%Y" in pattern):
        text = text.str.replace(r"\d\d?[:h]\d\d.*", "", regex=True)
    return ~text.str.contains(r"\d{4}").to_numpy(dtype=bool)


def from_year(first: int, dates: np.ndarray, short: np.ndarray) -> np.ndarray:
    """The dates, with the `short` ones moved into the hundred years that begin with `first`."""
    moved = pd.Series(dates)
    centuries = ((first + 99 - moved.dt.year) // 100).where(short, 0).fillna(0)
    for count in set(centuries) - {0}:
        moved[centuries == count] += pd.DateOffset(years=100 * int(count))
    return moved.to_numpy()


def earliest_years(years: np.ndarray, now: int) -> list[int]:
    """The earliest of a column's two-digit years, in full; two, if it may be in either century.

    The years lie together: 25 to 95 is one run, and 95 to 25 another. The run is as late as it can
    be without reaching into the future. One that would end in the coming decades is in doubt.
    """
    past = np.unique(now - (now - years) % 100)
    gaps = np.diff(past, prepend=past[-1] - 100)
    # In a sparse column, gaps of some years come by chance.
    plain = min(_WIDE_GAP, 2 * np.sort(gaps)[-2:][0])
    if gaps.max() >= max(_NARROWEST_GAP, plain, 2 * gaps[0]):
        cut = gaps.argmax()
        first, last = int(past[cut]) - 100, int(past[cut - 1])
    else:
        first, last = int(past[0]), int(past[-1])
    if last + 100 > now + _WITHIN_REACH or first + 100 > 2000 + _LAST_DOUBTFUL:
        return [first]
    begun = first + 100 <= now
    if first < 1900 or (begun and last + 100 <= now + _SOON):
        return [first + 100]
    return [first, first + 100]


def first_year_around(dates: pd.Series) -> int | None:
    """Where the hundred years begin that have these dates in their middle."""
    if not dates.count():
        return None
    first, last = dates.min().year, dates.max().year
    return int((first + last) // 2 - 49 if last - first < 100 else last - 89)
