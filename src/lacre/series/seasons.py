"""How many periods make a season, which follows from the period itself."""

from lacre.columns.calendar import Calendar, EvenSteps, WorkingDays
from lacre.columns.spans import DAY


def cycles(calendar: Calendar) -> list[int]:
    """The cycles that a series may follow, in periods, the shortest first. Years have none."""
    lengths: list[float] = []
    if isinstance(calendar, WorkingDays):
        lengths = [calendar.weekmask.count("1")]
    elif isinstance(calendar, EvenSteps) and calendar.unit == "month":
        lengths = [12 / calendar.step]
    elif isinstance(calendar, EvenSteps) and calendar.unit != "number":
        # A year of 364 days keeps the day of the week.
        lengths = [days * DAY / calendar.length.seconds for days in (1, 7, 364)]
    return [int(length) for length in lengths if length > 1 and length % 1 == 0]


def season_of(calendar: Calendar) -> int:
    """12 for months, 7 for days, and 1 where there is no season."""
    return next(iter(cycles(calendar)), 1)
