"""Months, quarters, semesters and weeks by their names, each as the day on which it starts."""

import numpy as np
import pandas as pd

from lacre.columns.text import folded

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
MONTHS = {"marco": 3, "setiembre": 9} | {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}
_UNITS = {
    1: "m|month|m[eê]s",
    2: "bim|bimestre",
    3: "q|t|qtr|quarter|tri|trim|trimestre",
    4: "quadrimestre|cuatrimestre",
    6: "s|h|sem|semestre|semester|half",
}
"""The words for a part of the year, by its length in months."""
_ORDINALS = ("first|primeiro|primer", "second|segundo", "third|terceiro|tercer", "fourth|[qc]uarto")
_YEAR = r"(?P<year>1[5-9]\d\d|2[01]\d\d)"
_GAP = r"(?:[ ,./:_-]{0,3}| del? | of )"
_NAME = rf"(?P<name>{'|'.join(MONTHS)})\.?"
_WEEK = r"(?:w|wk|week) ?(?P<week>\d\d?)"


def _either_side(part: str) -> list[str]:
    return [_YEAR + _GAP + part, part + _GAP + _YEAR]


def _numbered(months: int) -> list[str]:
    # "S01" is more often a week, "semana", than a semester.
    unit, number = (
        rf"(?:{_UNITS[months]})\.?",
        r"(?P<part>\d)" if months == 6 else r"(?P<part>\d\d?)",
    )
    ordinal = rf"{number}(?:\.?[º°o]|\.|st|nd|rd|th|er|do|to)? ?{unit}"
    return [*_either_side(f"{unit} ?{number}"), *_either_side(ordinal)]


_FORMS = [
    *((1, form) for form in _either_side(_NAME)),
    (1, rf"(?P<part>\d\d?)[/-]{_YEAR}"),
    (1, rf"{_YEAR}[/-](?P<part>\d\d?)"),
    (1, rf"{_NAME}[/-](?P<year>\d\d)"),
    (3, r"(?P<part>[1-4])[qt](?P<year>\d\d)"),
    (1, rf"{_YEAR}m(?P<part>\d\d)d(?P<day>\d\d)"),
    (1, rf"(?P<day>\d\d?){_GAP}{_NAME}{_GAP}{_YEAR}"),
    *((months, form) for months in _UNITS for form in _numbered(months)),
    *((0, form) for form in _either_side(_WEEK)),
    (0, rf"{_YEAR}-{_WEEK}-(?P<day>[1-7])"),
]
"""Each spelling, after the months in the part that it counts; 0 for a week."""


def period_starts(text: pd.Series) -> np.ndarray:
    """The first day of the period that each text names; NaT where it names none."""
    starts = np.full(len(text), np.datetime64("NaT", "us"))
    text = text.reset_index(drop=True)
    if not len(text := text[(text.str.len() <= 32) & text.str.contains(r"\d\d")]):
        return starts
    text = folded(text)
    for number, words in enumerate(_ORDINALS, 1):
        text = text.str.replace(rf"\b(?:{words}) ", f"{number} ", regex=True)
    for months, form in _FORMS:
        if len(found := text[text.str.fullmatch(form)]):
            starts[found.index] = _starts(found.str.extract(f"^{form}$"), months)
    return starts


def _starts(parts: pd.DataFrame, months: int) -> np.ndarray:
    year, day = parts["year"], parts.get("day", "1")
    year = year.mask(year.str.len() == 2, ("19" + year).mask(year < "40", "20" + year))
    if not months:
        iso = year + "-" + parts["week"] + "-" + day
        return pd.to_datetime(iso, format="%G-%V-%u", errors="coerce").to_numpy()
    part = parts["name"].map(MONTHS) if "name" in parts else parts["part"].astype(int)
    calendar = pd.DataFrame({"year": year, "month": (part - 1) * months + 1, "day": day})
    return pd.to_datetime(calendar.astype(int), errors="coerce").to_numpy()


def only_look_like_months(text: pd.Series) -> bool:
    """Whether distinct values are seasons such as "2010/11", or terms such as "2020/2"."""
    if len(text) < 2 or not text.str.fullmatch(r"\d{4}[/-]\d\d?|\d[/-]\d{4}").all():
        return False
    if text.str.fullmatch(r"\d{4}[/-][1-4]|[1-4][/-]\d{4}").all():
        return True
    parts = text.str.extract(r"^(\d{4})[/-](\d\d)$").astype(float)
    return bool(((parts[0] + 1) % 100 == parts[1]).all())
