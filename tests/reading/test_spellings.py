"""A file as people save it reads as the clean one does, or is refused with the key that settles it."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lacre
from lacre.reading.request import Request
from lacre.reading.sources import read_chunks, read_table
from lacre.study.sections.data import Data


def read(content, name="t.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(name, Path.cwd(), Request(Data(**options)), None).rows


def original(seed):
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2019-01-25") + pd.to_timedelta([0, *rng.integers(0, 900, 29)], "D")
    return pd.DataFrame(
        {
            "município": rng.choice(
                ["São Paulo", "Itaú; MG", 'O "Porto", RS', "NA", "Goiânia"], 30
            ),
            "código": [f"{n:04}" for n in rng.integers(0, 900, 30)],
            "votos": rng.integers(1, 3_000_000, 30),
            "renda": np.where(rng.random(30) < 0.2, np.nan, rng.uniform(-5000, 5000, 30).round(2)),
            "data": days.astype("datetime64[us]"),
            "posse": pd.Series([pd.Timestamp("2020-04-03")] * 30, dtype="datetime64[us]"),
        }
    )


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    separator=st.sampled_from(",;\t"),
    comma=st.booleans(),
    thousands=st.booleans(),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y"]),
    title=st.sampled_from(
        [[], [["Eleições, 2020"], []], [["Tabela 1", "", "", "", "", ""], ["Fonte:", "TSE"]]]
    ),
    empty_rows=st.booleans(),
    trailing=st.sampled_from(["none", "rows", "all", "some"]),
    spaces=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    chunked=st.booleans(),
)
@pytest.mark.slow
def test_every_spelling_reads_back_as_the_same_table(
    seed,
    encoding,
    separator,
    comma,
    thousands,
    dates,
    title,
    empty_rows,
    trailing,
    spaces,
    ending,
    chunked,
):
    expected = original(seed)

    def number(value, places):
        text = "" if np.isnan(value) else f"{value:{',' if thousands else ''}.{places}f}"
        return text.translate(str.maketrans(",.", ".,")) if comma else text

    rows = [list(expected)] + [
        [town, code, number(votes, 0), number(income, 2), f"{day:{dates}}", f"{start:{dates}}"]
        for town, code, votes, income, day, start in expected.itertuples(index=False)
    ]
    for place, row in enumerate(rows):
        row[:] = [f" {cell} " if spaces and place % 2 == 0 else cell for cell in row]
        row += [""] * {"none": 0, "rows": place > 0, "all": 1, "some": place % 3 == 1}[trailing]
    if empty_rows:
        rows = [*rows[:9], [], [""] * len(rows[1]), *rows[9:], []]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(title + rows)
    found = read(text.getvalue().encode(encoding))
    if chunked:
        parts = [part.rows for part in read_chunks("t.csv", Path.cwd(), Request(), None)]
        found = pd.concat(parts, ignore_index=True)[list(expected)]
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("text", "column", "key", "options", "first"),
    [
        ('v,y\n"1,234",a\n"5,678",b\n', "v", "data.decimal", {"decimal": ","}, 1.234),
        ("v;y\n1.234;a\n5.678;b\n", "v", "data.decimal", {"thousands": "."}, 1234),
        ("v,y\n1.234,a\n987,b\n5.678,c\n", "v", "data.decimal", {"decimal": "."}, 1.234),
        (
            "d,y\n03/04/2020,a\n",
            "d",
            "data.date_format",
            {"date_format": "%d/%m/%Y"},
            pd.Timestamp("2020-04-03"),
        ),
    ],
)
def test_a_true_ambiguity_names_the_column_and_the_key_that_settles_it(
    text, column, key, options, first
):
    with pytest.raises(lacre.StudyError, match=f"column '{column}'.*{key}"):
        read(text)
    assert read(text, **options)[column][0] == first


def test_an_ambiguity_in_an_excluded_column_stops_nothing(write_study):
    rows = pd.DataFrame({"d": "03/04/2020", "a": range(40), "y": [0, 1] * 20})
    assert lacre.check(write_study(rows, features={"exclude": ["d"]})).features == ["a"]


def test_a_month_may_be_named_in_english_or_portuguese():
    cells = ["5 Mar 1964", "05-mar-64", "05mar1964", "5 de Março de 1964", "March 5, 1964"]
    rows = read("n;born\n" + "".join(f"1;{cell}\n" for cell in [*cells, "5/ago/1964"]))
    assert rows["born"].dt.strftime("%Y-%m-%d").tolist() == ["1964-03-05"] * 5 + ["1964-08-05"]
    assert read("n;seat\n1;12abc34\n2;15 row 20\n")["seat"].tolist() == ["12abc34", "15 row 20"]


def test_na_is_missing_among_numbers_and_a_value_among_codes():
    rows = read("country,gdp\nBR,1.5\nNA,NA\nZA,2\n")
    assert rows["country"].tolist() == ["BR", "NA", "ZA"]
    assert rows["gdp"].isna().tolist() == [False, True, False]


def test_long_identifiers_and_money_survive():
    rows = read("id;valor\n12345678901234567891;R$ 1.234,50\n12345678901234567892;-R$ 2,00\n")
    assert rows["id"].nunique() == 2
    assert rows["valor"].tolist() == [1234.5, -2]


def test_a_word_far_below_the_first_rows_loses_nothing():
    rows = read("a,b\n" + "0.25,x\n" * 3000 + "Unknown,x\n")
    assert rows["a"].value_counts().to_dict() == {"0.25": 3000, "Unknown": 1}


def test_a_note_under_the_table_is_no_row():
    assert len(read("a;b\n1;2\n3;4\n5;6\nFonte: Tribunal Superior Eleitoral\n")) == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "2 columns are named 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "line 3 has a quote"),
        (",".join(f"c{n}" for n in range(10_002)) + "\n", "limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_refused_with_the_place(text, expected):
    with pytest.raises(lacre.StudyError, match=f"{expected}"):
        read(text)


def test_case_and_spaces_in_headers_and_labels_change_nothing(write_study):
    from support.tables import table

    clean = table()
    messy = clean.assign(
        colour=[f" {c.upper()}" if n % 3 == 0 else c for n, c in enumerate(clean["colour"])]
    )
    first = lacre.check(write_study(clean, slices=["colour"]))
    assert (
        lacre.check(
            write_study(messy.rename(columns={"y": " Y ", "colour": "COLOUR"}), slices=["colour"])
        )
        == first
    )
