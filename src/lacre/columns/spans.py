"""Lengths of time as a study writes them, such as "90 days". Nothing heavy is imported here."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from lacre.columns.names import fold

DAY = 86_400
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_PORTUGUESE = {
    "anos?": "year",
    "trimestres?": "quarter",
    "m[eê]s|meses": "month",
    "semanas?": "week",
    "dias?": "day",
    "horas?": "hour",
    "minutos?": "minute",
    "segundos?": "second",
}
_LONGEST = 1000 * 365 * DAY


@dataclass(frozen=True)
class Duration:
    """Months differ in length, so a duration is either whole months or a number of seconds."""

    months: int = 0
    seconds: float = 0

    @classmethod
    def parse(cls, text: str) -> "Duration":
        found = re.fullmatch(r"(\d+(?:\.\d+)?)? ?([^\W\d]+)", fold(text))
        count, word = (float(found[1] or 1), found[2]) if found else (0, "")
        translated = (unit for form, unit in _PORTUGUESE.items() if re.fullmatch(form, word))
        unit = next(translated, word.removesuffix("s"))
        months, seconds = count * _MONTHS.get(unit, 0), count * _SECONDS.get(unit, 0)
        duration = cls(int(months), seconds)
        if months % 1 or not 0 < duration.usual_seconds <= _LONGEST:
            raise ValueError(
                f"'{text}' is not a duration. Write a number above 0 and a unit, such as 3 hours, "
                "90 days, 2 weeks, 6 months or 1 year"
            )
        return duration

    @property
    def usual_seconds(self) -> float:
        return self.seconds + self.months * 365.25 / 12 * DAY

    def __str__(self) -> str:
        amount, units = (self.months, _MONTHS) if self.months else (self.seconds, _SECONDS)
        whole = (unit for unit, size in units.items() if amount % size == 0 and unit != "quarter")
        unit = next(whole, "second")
        count = amount / units[unit]
        return f"{count:.10g} {unit}{'s' * (count != 1)}"


Span: TypeAlias = int | Duration
"""A number of periods, or a duration."""


def span_of(written: int | str) -> Span:
    return Duration.parse(written) if isinstance(written, str) else written
