"""Text that can be read in two ways, in new rows for a model whose own table did not settle it."""

from dataclasses import replace

import pandas as pd

from lacre.columns.dates import DateReadings, read_dates
from lacre.columns.errors import StudyError
from lacre.columns.numbers import Readings, read_numbers
from lacre.columns.spelling import Spelling
from lacre.columns.text import as_unmistakable_text, is_date, is_number


def settled(spelling: Spelling, name: str, kind: str, raw: pd.Series) -> Spelling:
    """The spelling, with what it leaves open taken from the column's own cells."""
    is_open = {"number": not spelling.decimal, "date": not spelling.date_order}.get(kind)
    if not is_open or is_number(raw) or is_date(raw):
        return spelling
    text = pd.Series(as_unmistakable_text(raw).dropna().unique(), dtype="str")
    readings: Readings | DateReadings = (
        read_numbers(text, footnotes=True)
        if kind == "number"
        else read_dates(text, spelling.date_format)
    )
    doubtful = text[readings.ambiguous]
    if kind == "number":
        doubtful = doubtful[doubtful.str.contains(",")]
    if not len(doubtful):
        return spelling
    if len(readings.marks) != 1:
        raise StudyError(doubt_in_new_rows(name, doubtful.iloc[0], kind))
    (mark,) = readings.marks
    if kind == "number":
        return replace(spelling, decimal=mark)
    return replace(spelling, date_order=mark)


def doubt_in_new_rows(name: str, example: str, kind: str) -> str:
    doubt, remedy = (
        ("that mark is decimal or for thousands", "numbers as 1234.5, with no thousands mark")
        if kind == "number"
        else ("the day or the month comes first", "dates as year-month-day, such as 2020-04-03")
    )
    return (
        f"column '{name}' holds '{example}', and neither these rows nor the training table show "
        f"whether {doubt}. Write its {remedy}."
    )
