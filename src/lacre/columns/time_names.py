"""Names of columns that hold a period, as in a file with one column for each year."""

from collections.abc import Iterable

import pandas as pd

from lacre.columns.dates import as_dates, read_dates

_YEAR = r"^(?P<before>\D*?)(?P<year>1[5-9]\d\d|2[01]\d\d)(?:\.0| \[YR\d{4}\])?(?P<after>\D*)$"
# R and Stata put a letter before a name that begins with a digit.
_PREFIXES = ["x", "y", "yr", "v"]


def times_in_names(names: Iterable[str]) -> dict[str, tuple[str, str, float]]:
    """For each name with a period in it: the rest of the name, the period, and its start in seconds.

    The rest is empty for `1960`, `X1960` and `2021-Q2`, and is `gdp` for `gdp_1960`.
    """
    text = pd.Series([name for name in names if any(map(str.isdigit, name))], dtype="str")
    if not len(text):
        return {}
    parts, readings = text.str.extract(_YEAR), read_dates(text)
    whole = pd.Series(readings.under(min(readings.marks, default="day")))
    stems = (parts["before"] + parts["after"]).str.strip(" _.-()[]").str.lower()
    stems = stems.mask(whole.notna() | stems.isin(_PREFIXES), "")
    starts = whole.fillna(as_dates(parts["year"] + "-01"))
    periods = text.where(whole.notna(), parts["year"])
    found = zip(
        text, stems, periods, (starts - pd.Timestamp(0, unit="s")).dt.total_seconds(), strict=True
    )
    return {name: (stem, period, start) for name, stem, period, start in found if start == start}
