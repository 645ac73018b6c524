"""Numbers of which only a bound is given, such as "<1", "60+" and "mais de 60"."""

import numpy as np
import pandas as pd

from lacre.columns.numbers import as_numbers
from lacre.columns.text import folded

_LIMIT = r"(?P<limit>(?:r\$|us\$|[$€£])? ?-?[.,]?\d[\d.,]*(?:e-?\d+)? ?%?)"
_FORMS = {
    rf"(?:<|less than|fewer than|under|below|menos de|menor (?:de|que)|abaixo de) ?{_LIMIT}": -1,
    rf"(?:>|more than|over|above|mais de|más de|maior (?:de|que)|acima de) ?{_LIMIT}": 1,
    rf"(?:<=|>=|≤|≥|up to|at least|at most|até|hasta) ?{_LIMIT}": 0,
    rf"{_LIMIT} ?(?:\+|(?:or|and|ou|e|o|y) (?:more|over|above|older|less|under|mais|más|menos))": 0,
}
"""Each spelling, with the side of its limit on which the value lies; 0 if it may be the limit."""


def bounds_in(text: pd.Series) -> pd.DataFrame:
    """The `limit`, as text, and the `side` of each cell that is a bound, under its index."""
    text = folded(text[text.str.contains(r"\d") & text.str.contains(r"[^\d.,/:-]")])
    found = [
        text[text.str.fullmatch(form)].str.extract(f"^{form}$").assign(side=side)
        for form, side in _FORMS.items()
    ]
    bounds = pd.concat(found)
    return bounds.assign(limit=bounds["limit"].str.strip().str.upper())


def beyond(limits: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Half a unit of the limit's last digit past it: "<1" is 0.5, and "<0.01" is 0.005."""
    decimals = [len(np.format_float_positional(limit).partition(".")[2]) for limit in limits]
    return limits + sides * 0.5 / 10.0 ** np.array(decimals)


def bound_values(text: pd.Series, decimal: str = ".") -> pd.Series:
    """The number that stands for each bound; NaN for the other cells."""
    bounds, values = bounds_in(text.reset_index(drop=True)), np.full(len(text), np.nan)
    limits = as_numbers(bounds["limit"], decimal).to_numpy()
    values[bounds.index] = beyond(limits, bounds["side"].to_numpy())
    return pd.Series(values, index=text.index)
