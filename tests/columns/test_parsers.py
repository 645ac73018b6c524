import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.reading import values

from lacre.columns.dates import as_dates
from lacre.columns.durations import lead_of, seconds_in
from lacre.columns.names import match_names, missing_in
from lacre.columns.numbers import as_numbers
from lacre.columns.values import blank_out, holds

MINUS = "\N{MINUS SIGN}"


def text(cells):
    return pd.Series(list(cells), dtype="str")


def test_numbers_are_read_as_people_write_them():
    expected = {
        "1,234.50": 1234.5,
        "1.234,50": 1234.5,
        "(1,234.50)": -1234.5,
        "(R$ 1.234,50)": -1234.5,
        "$ (5)": -5,
        "(12%)": -12,
        f"{MINUS}5": -5,
        "\N{EN DASH}5": -5,
        "- 5": -5,
        "5-": -5,
        "2.677,50-": -2677.5,
        "\u00a012\u00a0": 12,
        "1\u00a0234,5": 1234.5,
        "1\u202f234": 1234,
        "1\u2009234": 1234,
        "1'234.5": 1234.5,
        **dict.fromkeys(["(-5)", "-5-", "18-24", "-", "()", "3*", "1:30", "1e999", "TRUE"]),
    }
    assert dict(zip(expected, values(as_numbers(text(expected))), strict=True)) == expected


def test_footnote_marks_are_removed_only_where_numbers_are_expected():
    expected = {"4321(1)": 4321, "12345 (2)": 12345, "(1) 7": 7, "8,5**": 8.5, "9¹": 9, "6 [a]": 6}
    assert values(as_numbers(text(expected), footnotes=True)) == list(expected.values())
    assert as_numbers(text(expected)).isna().all()
    assert as_numbers(text(["12 (345)", "(11) 912"]), footnotes=True).isna().all()


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("number", [1.234, Decimal("1.234"), 1.234e-07, np.float64(12.345)])
def test_a_true_number_is_itself_under_a_decimal_comma(number, dtype):
    column = pd.Series([number, "1.234", "2,5"], dtype=dtype)
    assert values(as_numbers(column, ",")) == [float(number), 1234, 2.5]


def test_dates_with_a_clock_and_a_zone_keep_their_clock_or_move_to_the_one_named():
    expected = {
        "2023/05/01 3:10:07 PM GMT-3": "2023-05-01 18:10:07",
        "2023/05/01 12:10:07\u202fAM GMT+5:30": "2023-04-30 18:40:07",
        "2023/05/01 3:10:07 da tarde GMT-3": "2023-05-01 18:10:07",
        "2023-05-01 15:10:07 UTC": "2023-05-01 15:10:07",
        "2023/05/01 12:00:00 PM EDT": "2023-05-01 16:00:00",
        "Mon, 01 May 2023 15:10:07 -0300": "2023-05-01 18:10:07",
        "25/04/2020 às 15h10": "2020-04-25 15:10:00",
        "2023/05/01 3:10:07 PM IST": None,
    }
    in_utc = as_dates(text(expected), zone="UTC")
    assert values(in_utc) == [d and pd.Timestamp(d) for d in expected.values()]
    assert values(as_dates(text(expected)).dt.hour) == [15, 0, 15, 15, 12, 15, 15, None]


def test_a_date_that_reads_two_ways_needs_an_order():
    cells = text(["03/04/2020", "03/04/2020 1:00 PM GMT", "25/04/2020"])
    assert values(as_dates(cells).dt.month) == [None, None, 4]
    assert values(as_dates(cells, "day").dt.month) == [4, 4, 4]
    assert values(as_dates(cells, "month").dt.month) == [3, 3, 4]


def test_durations_are_seconds():
    expected = {
        "1:02:03": 3723,
        "36:00:00.5": 129600.5,
        "-0:00:30": -30,
        "2 days 00:00:01": 172801,
        str(datetime.timedelta(hours=-1)): -3600,
        pd.Timedelta(hours=-1).isoformat(): -3600,
        "PT1H30M": 5400,
        "1h30": 5400,
        "45 min": 2700,
        "3 days": 259200,
        "1:30": 5400,
        "90s": None,
        "2:1": None,
    }
    assert values(seconds_in(text(expected), "hours")) == list(expected.values())
    assert values(as_numbers(pd.Series(pd.to_timedelta(["90s", None])))) == [90, None]


def test_a_short_duration_is_hours_unless_its_neighbours_say_minutes():
    times = [f"{hour}:30" for hour in range(8, 22)]
    assert lead_of(text(times)) == "hours"
    assert lead_of(text(["59:30", "1:02:03"])) == "minutes"
    assert lead_of(text(["08:00", "14:00"])) is None


def test_a_value_matches_however_it_is_spelt_but_a_quoted_code_is_exact():
    column = text(["01", "1.0", " Refused ", None, "2"])
    assert holds(column, [1]).tolist() == [True, True, False, False, False]
    assert holds(column, ["01"]).tolist() == [True, False, False, False, False]
    assert holds(column, ["REFUSED", None]).tolist() == [False, False, True, True, False]
    assert values(blank_out(pd.Series([-99, 5], dtype="int64[pyarrow]"), ["-99"])) == [None, 5]


def test_names_match_exactly_before_they_match_loosely():
    assert match_names(["Age", "sexo", "x"], ["age", "Age", " SEXO "]) == {
        "Age": "Age",
        "sexo": " SEXO ",
    }


def test_missing_codes_apply_to_every_column_or_to_those_named():
    assert missing_in([9], "age") == [9]
    assert missing_in({"Trust": [8, 9], "*": [-1]}, "trust") == [8, 9, -1]
    assert missing_in({"Trust": [8, 9]}, "age") == []
