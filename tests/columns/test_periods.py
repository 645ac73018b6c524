import pandas as pd
import pytest
from support.reading import as_the_model_sees, learned, read, saved

from lacre.columns.dates import as_dates
from lacre.columns.types import decide_type

SPELLINGS = {
    "2011-03-01": "03/2011|3/2011|03-2011|2011/03|2011M03|2011m3|2011-M03|M03 2011|mar2011|"
    "março de 2011|Marzo 2011|2011/Mar|March, 2011|2011 mar.",
    "2020-08-01": "Ago/2020|AGO-2020|agosto 2020|Aug. 2020",
    "1939-01-01": "1939 Jan|ene. 1939|enero de 1939|1939 T1|1939-S1|1939H1",
    "2021-04-01": "2021-Q2|2021Q2|2021 Q2|Q2 2021|2021:Q2|2T2021|T2/2021|2º trimestre 2021|"
    "segundo trimestre de 2021|2nd quarter 2021|Quarter 2, 2021|2021 2° trim.",
    "2021-07-01": "2021-S2|H2 2021|2S2021|2º semestre de 2021|4º bimestre 2021|3er trimestre 2021",
    "2021-07-26": "2021-W30|2021W30|2021 W30|W30 2021|2021-W30-1|2021M07D26",
    "2019-12-30": "2020-W01|2020-W1|30 de diciembre de 2019|30-dic-2019",
    "2020-12-28": "2020-W53",
}


@pytest.mark.parametrize(("start", "spellings"), SPELLINGS.items())
def test_a_period_is_the_day_on_which_it_starts(start, spellings):
    text = pd.Series(spellings.split("|"))
    assert dict(zip(text, as_dates(text), strict=True)) == dict.fromkeys(text, pd.Timestamp(start))


@pytest.mark.parametrize(
    "text", ["13/2011", "00/2011", "2021-Q5", "2021-S3", "2021-S01", "2021-W53", "T1", "Q2 9021"]
)
def test_a_period_that_no_calendar_has_is_no_date(text):
    assert as_dates(pd.Series([text])).isna().all()


@pytest.mark.parametrize(
    "cells",
    [
        [f"{year}/{(year + 1) % 100:02}" for year in range(2000, 2013)],
        [f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2012)],
        [f"{year}/{term}" for year in range(2010, 2020) for term in (1, 2)],
    ],
)
def test_seasons_and_terms_are_not_taken_for_months(cells):
    column = read(pd.DataFrame({"season": cells * 3})).rows["season"]
    assert decide_type(column).kind == "category"


def test_a_file_keeps_the_names_of_its_periods_and_a_model_reads_them_as_dates():
    source = saved("month;y\n" + "".join(f"{month:02}/2015;1,5\n" for month in range(1, 13)))
    assert read(source).rows["month"].iloc[2] == "03/2015"
    new = saved("month\nAgo/2020\n2020-08-01\n44044\n", "new.csv")
    assert as_the_model_sees(learned(source), new) == {"month": [pd.Timestamp("2020-08-01")] * 3}


@pytest.mark.parametrize("serials", [1, 15, 29])
def test_serials_among_dates_are_dates(serials):
    days = pd.date_range("2020-01-01", periods=30)  # a spreadsheet calls the first of them 43831
    cells = [*map(str, range(43831, 43831 + serials)), *days[serials:].strftime("%d/%m/%Y")]
    assert read(pd.DataFrame({"day": cells})).rows["day"].tolist() == days.tolist()


def test_a_stray_date_among_amounts_does_not_make_them_dates():
    cells = [*map(str, range(12000, 12030)), "2020-01-05"]
    assert decide_type(read(pd.DataFrame({"pay": cells})).rows["pay"]).kind == "number"
