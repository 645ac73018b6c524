"""Numbers from text, as people write them: either decimal mark, any minus, footnote marks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lacre.columns.frozen.numbers import CODE as CODE
from lacre.columns.frozen.numbers import Readings as Readings
from lacre.columns.text import arrow, as_unmistakable_text, by_value, is_number, plain_dtype

Rewrites = Sequence[tuple[str, str]]
"""Patterns, each with its replacement, that turn a spelling into one that `Readings` knows."""

EITHER_MARK = "either"
"""In place of a decimal mark: whichever mark a text has is its decimal mark."""

_MINUS = "[-\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}]"
_MONEY = r"(?:R\$|US\$|[$€£])"
DASH = f"^{_MONEY}?[ \u00a0]*{_MINUS}$"
"""A lone dash, as tables write zero or an unknown value."""
LONE_FOOTNOTE = r"^\(\d\d?\)$"
"""Beside "4321 (1)", a lone "(2)" is a footnote too, and not minus two."""
_MARK = r"(?:\((?:\d\d?|[A-Za-z])\)|\[(?:\d\d?|[A-Za-z])\]|\*{1,3}|[†‡]|⁽?[¹²³⁰⁴-⁹]+⁾?)"
_SPACE = r"[\x{a0}\x{2007}-\x{200a}\x{202f}]"
# One quick look, so that columns of names or dates do not go through every rewrite.
_UNUSUAL = rf"[(\[*†‡¹²³⁰⁴-⁹'\x{{2019}}]|{_SPACE}|{_MINUS}$|^{_MINUS}|\d [a-z]{{1,3}}$"

SPACES: Rewrites = [(_SPACE, " "), (r"(\d)['\x{2019}](\d\d\d)", r"\1 \2")]
NEGATIVES: Rewrites = [
    *SPACES,
    (rf"^({_MONEY}?) *\( *([^()]+?) *\) *([%€]?)$", r"-\1\2\3"),
    (rf"^(.*[\d%€]) *{_MINUS}$", r"-\1"),
    (rf"^{_MINUS} *", "-"),
]
FOOTNOTES: Rewrites = [
    (_SPACE, " "),
    (rf"^(.*?[\d%)]) *(?:{_MARK} *)+$", r"\1"),
    (r"^(.*\d) (?:[bdepu]{1,3}|[frs])$", r"\1"),  # Eurostat's flags, as in "5.1 p"
    (r"^\(\d\) *([^()]*\d)$", r"\1"),
    *NEGATIVES,
]


def with_spellings(readings: Readings, text: pd.Series, rewrites: Rewrites) -> Readings:
    """The readings of `text`, and those of its unread cells once they are rewritten."""
    unread = np.flatnonzero(~readings.readable)
    cells = arrow(text.iloc[unread])
    unusual = pc.fill_null(pc.match_substring_regex(cells, _UNUSUAL), False)
    if not pc.any(unusual).as_py():
        return readings
    cells, places = cells.filter(unusual), unread[unusual.to_numpy(zero_copy_only=False)]
    for pattern, replacement in rewrites:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    more = Readings.of(pd.Series(cells, dtype="str"))
    point, comma = readings.point.copy(), readings.comma.copy()
    point[places], comma[places] = more.point, more.comma
    return Readings(point, comma)


def read_numbers(text: pd.Series, *, footnotes: bool = False) -> Readings:
    """Footnotes are for a column known to hold numbers: elsewhere "3*" may be a hotel's class."""
    return with_spellings(Readings.of(text), text, FOOTNOTES if footnotes else NEGATIVES)


def times_ten_to(power: int, numbers: Any) -> Any:
    """Without the rounding error that makes 0.55 times 100 a little more than 55."""
    return np.round(numbers * 10.0**power, 15 - max(power + 2, 1))


def under_mark(readings: Readings, decimal: str) -> np.ndarray:
    if decimal != EITHER_MARK:
        return readings.under(decimal)
    smaller = np.abs(readings.comma) < np.abs(readings.point)
    return np.where(smaller, readings.comma, readings.under("."))


def as_numbers(column: pd.Series, decimal: str = ".", *, footnotes: bool = False) -> pd.Series:
    """Floats, with NaN for whatever is not a finite number. `decimal` settles the text "1,234"."""

    def read(text: pd.Series) -> pd.Series:
        return pd.Series(under_mark(read_numbers(text, footnotes=footnotes), decimal))

    column = plain_dtype(column)
    if is_number(column) or column.dtype.kind == "b":
        numbers = column.astype("float64")
    elif column.dtype.kind == "m":
        numbers = column.dt.total_seconds()
    else:
        numbers = by_value(as_unmistakable_text(column), read)
    infinite = np.isinf(numbers.to_numpy())
    return numbers.mask(infinite) if infinite.any() else numbers
