"""Durations from text, in seconds."""

from typing import Literal

import numpy as np
import pandas as pd

Lead = Literal["hours", "minutes"]
"""What the first number of "12:30" counts."""

_SECONDS = r"(?P<seconds>[0-5]\d(?:[.,]\d+)?)"
_SHORT = rf"^(?P<sign>-)?(?P<minutes>\d+):{_SECONDS}$"
_CLOCK = rf"(?P<hours>\d+):(?P<minutes>[0-5]\d):{_SECONDS}"
_BEYOND_DOUBT = (
    rf"^(?P<sign>-)?{_CLOCK}$",
    rf"^(?P<days>-?\d+) days?,? \+?{_CLOCK}$",
    r"^P(?:(?P<days>-?\d+)D)?[T ](?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?"
    r"(?P<seconds>\d+(?:\.\d+)?)S$",
    r"^P(?:(?P<days>\d+)D)?T(?:(?P<hours>\d+)H)?(?P<minutes>\d+)M$",
    r"^P(?:(?P<days>\d+)D)?T(?P<hours>\d+)H$",
)
_IN_WORDS = (
    r"^(?P<days>-?\d+) (?:days?|dias?)$",
    r"^(?P<hours>\d+) ?h(?: ?(?P<minutes>\d\d?) ?(?:min|m)?)?(?: ?(?P<seconds>\d\d?) ?s)?$",
    r"^(?P<minutes>\d+) ?min(?: ?(?P<seconds>\d\d?) ?s)?$",
)
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_FEW_VALUES = 12


def seconds_in(text: pd.Series, lead: Lead) -> np.ndarray:
    """Each text as a number of seconds; NaN where it is no duration."""
    seconds = np.full(len(text), np.nan)
    for form in (_SHORT, *_BEYOND_DOUBT, *_IN_WORDS):
        if (found := _matches(text, form)).any():
            parts = text[found].str.extract(form)
            amount = sum(
                parts[unit].fillna("0").str.replace(",", ".").astype(float).to_numpy() * size
                for unit, size in _UNITS.items()
                if unit in parts
            )
            sign = np.where(parts["sign"] == "-", -1, 1) if "sign" in parts else 1
            seconds[found] = amount * sign * (60 if form == _SHORT and lead == "hours" else 1)
    return seconds


def lead_of(text: pd.Series) -> Lead | None:
    """How to read these distinct values as durations; None if they are not, or may be labels.

    A few values such as "08:00" and "7 days" are as likely to name shifts or plans. "12:30" is
    hours and minutes, as in a spreadsheet, unless it stands beside "1:02:03" or has a fraction.
    """
    sample = text.iloc[:: len(text) // 1000 + 1]
    forms = _BEYOND_DOUBT if len(text) <= _FEW_VALUES else (_SHORT, *_BEYOND_DOUBT, *_IN_WORDS)
    if not any(_matches(sample, form).any() for form in forms):
        return None
    short = text[_matches(text, _SHORT)]
    beside_hours = len(short) and _matches(text, _BEYOND_DOUBT[0]).any()
    return "minutes" if beside_hours or short.str.contains("[.,]").any() else "hours"


def _matches(text: pd.Series, form: str) -> np.ndarray:
    return text.str.match(form).to_numpy(dtype=bool)
