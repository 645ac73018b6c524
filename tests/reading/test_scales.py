"""Values that two files write on different scales: centuries, percentages, long ids and bounds."""

import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.reading import as_the_model_sees, learned, read, said, saved, values
from support.tables import finding, study, table

import lacre
from lacre.columns.centuries import earliest_years
from lacre.columns.types import decide_type
from lacre.reading.study_sources import read_sources
from lacre.runs.preparing import prepare
from lacre.samples.ledger import Ledger


def prepared(plan, rows=None):
    sources = read_sources(plan, rows, None)
    return prepare(plan, sources, sources.provenance, None, Ledger())


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        *[(first, last, [first]) for first, last in ((1925, 1995), (1930, 1999), (1912, 2005))],
        *[(first, last, [first]) for first, last in ((1995, 2025), (2015, 2029), (1995, 2040))],
        (1940, 1950, [1940]),
        (1930, 1945, [1930, 2030]),
        (2020, 2045, [1920, 2020]),
    ],
)
def test_a_run_of_two_digit_years_is_placed_as_a_whole(first, last, expected):
    assert earliest_years(np.arange(first, last + 1) % 100, now=2026) == expected


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        *[(each, {}) for each in ("%d/%m/%y", "%m/%d/%y %H:%M", "%d-%b-%y")],
        ("%y%m%d!", {"date_format": "%y%m%d!"}),
    ],
)
def test_births_of_the_last_century_stay_in_it(pattern, options):
    born = [pd.Timestamp(year, 3, 15) for year in range(1925, 1996)]
    source = saved("born\n" + "\n".join(day.strftime(pattern) for day in born))
    assert read(source, **options).rows["born"].tolist() == born
    schema, new = learned(source, **options), pd.DataFrame({"born": [born[0].strftime(pattern)]})
    assert as_the_model_sees(schema, new) == {"born": born[:1]}


def test_new_rows_take_their_century_from_the_table_that_was_learned_from():
    schema = learned(pd.DataFrame({"born": pd.to_datetime(["1925-01-01", "1995-01-01"])}))
    new = saved("born\n15/03/26\n15/03/02\n")
    assert [day.year for day in as_the_model_sees(schema, new)["born"]] == [1926, 2002]


@pytest.mark.parametrize(("cell", "month"), [("jan/{}", 1), ("Aug-{}", 8), ("2T{}", 4)])
def test_periods_may_have_two_digit_years(cell, month):
    rows = read(pd.DataFrame({"t": [cell.format(year) for year in range(30, 100)]})).rows
    assert rows["t"].tolist() == [pd.Timestamp(year, month, 1) for year in range(1930, 2000)]


def test_years_that_may_be_in_either_century_are_asked_about(monkeypatch):
    monkeypatch.setattr("lacre.reading.normalise.this_year", lambda: 2026)
    due = pd.DataFrame({"due": [f"15/03/{year}" for year in range(30, 46)]})
    with pytest.raises(lacre.StudyError, match=r"'due'.*first_year to 1930 or 2030"):
        read(due)
    for year in (1930, 2030):
        assert read(due, first_year=year).rows["due"].dt.year.tolist() == [*range(year, year + 16)]


def workbook(name, cells, number_format="0.0%"):
    book = openpyxl.Workbook()
    for row in (["Turnout by town"], ["n", "share"], *enumerate(cells)):
        book.active.append(row)
    for cell in book.active["B"][2:]:
        cell.number_format = number_format
    book.save(name)
    return name


def open_document(name, cells):
    def cell(kind, value):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    head = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{each}</text:p></table:table-cell>'
        for each in ("n", "share")
    )
    rows = [head, *(cell("float", n) + cell("percentage", share) for n, share in enumerate(cells))]
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            '<table:table table:name="t">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return name


POINTS, FRACTIONS = [55, 7.3, 90], [0.55, 0.073, 0.9]
SHARES = {
    "signs": lambda name: saved("n,share\n0,55%\n1,7.3%\n2,90%\n", f"{name}.csv"),
    "commas": lambda name: saved("n;share\n0;55 %\n1;7,3 %\n2;90 %\n", f"{name}.csv"),
    "xlsx": lambda name: workbook(f"{name}.xlsx", FRACTIONS),
    "ods": lambda name: open_document(f"{name}.ods", FRACTIONS),
    "printed sign": lambda name: workbook(f"{name}.xlsx", POINTS, '0.0"%"'),
    "text in cells": lambda name: workbook(f"{name}.xlsx", [0.55, "7.3%", 0.9]),
}


@pytest.mark.parametrize("new", SHARES)
@pytest.mark.parametrize("old", SHARES)
def test_a_percentage_reaches_a_model_on_the_scale_that_it_learned(old, new):
    source = SHARES[old]("old")
    taught = values(read(source).rows["share"])
    assert taught == (FRACTIONS if old in ("xlsx", "ods") else POINTS)
    assert as_the_model_sees(learned(source), SHARES[new]("new"))["share"] == taught


def test_a_percentage_in_a_frame_reaches_a_model_of_a_workbook_as_a_fraction():
    rows = pd.DataFrame({"share": ["55%", "0.073", 0.9]})
    assert as_the_model_sees(learned(SHARES["xlsx"]("old")), rows) == {"share": FRACTIONS}


@pytest.mark.parametrize("plain", [POINTS, FRACTIONS])
def test_a_model_of_plain_numbers_takes_a_workbooks_percentages_on_their_scale(plain):
    schema = learned(pd.DataFrame({"share": plain}))
    assert as_the_model_sees(schema, SHARES["xlsx"]("new")) == {"share": plain}


@pytest.mark.parametrize("other", ["xlsx", "ods", "plain"])
def test_stacked_files_have_one_scale(other):
    SHARES["signs"]("part1")
    if other == "plain":
        saved("n,share\n0,0.55\n1,0.073\n2,0.9\n", "part2.csv")
    else:
        SHARES[other]("part2")
    stack = read("part*")
    assert values(stack.rows["share"]) == POINTS * 2
    assert "'share'" in said(stack)["percentages_rescaled"].message


@pytest.mark.slow
def test_a_champion_of_a_csv_file_keeps_its_scale_when_the_source_becomes_a_workbook(home):
    points = np.random.default_rng(0).integers(1, 100, 300)
    rows = pd.DataFrame({"n": range(300), "share": [f"{each}%" for each in points]})
    rows.assign(y=(points + np.arange(300) % 30).tolist()[:290] + [None] * 10).to_csv(
        "t.csv", index=False
    )
    keys = {"name": "shares", "id": "n", "models": ["linear"], "score": {"output": "out.csv"}}
    lacre.run(study(data={"source": "t.csv"}, **keys))
    expected = lacre.predict(study(data={"source": "t.csv"}, **keys), rows[290:])[
        "prediction"
    ].tolist()
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        pd.read_csv("t.csv").assign(share=points / 100).to_excel(book, index=False)
        for cell in book.book.active["B"][1:]:
            cell.number_format = "0%"
    moved = study(data={"source": "t.xlsx"}, **keys)
    assert lacre.predict(moved, "t.xlsx")["prediction"][290:].tolist() == pytest.approx(expected)
    lacre.score(moved)
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx(expected)
    assert "not clearly better" in " ".join(lacre.run(moved).verdict.reasons)


def test_a_stacked_file_of_serials_joins_the_dates_of_the_others():
    saved("day,n\n2020-01-01,1\n", "part1.csv")
    saved("day,n\n43832,2\n", "part2.csv")
    assert read("part*").rows["day"].tolist() == list(pd.date_range("2020-01-01", periods=2))


@pytest.mark.parametrize(
    "ids",
    [[Decimal(10**19 + n) for n in range(200)], [10**18 + n for n in range(200)]],
    ids=["decimal", "int64"],
)
def test_long_ids_stay_apart(ids):
    table().assign(who=ids * 2).to_parquet("t.parquet")
    keys = {"data": {"source": "t.parquet"}, "split": {"by": "group", "column": "who"}}
    built = prepared(study(**keys, derive={"end": "right(who, 3)"})).rows.astype(str)
    assert set(built["who"]) == set(map(str, ids))
    assert set(built["who"].value_counts()) == {2}
    assert built["end"].tolist() == built["who"].str[-3:].tolist()


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[("<1", 0.5), ("< 0,01", 0.005), (">60", 60.5), ("60+", 60), ("≤ 5", 5), ("<-5", -5.5)],
        *[("mais de 1.000", 1000.5), ("65 and over", 65), ("<1%", 0.5), ("5,1 p", 5.1)],
        *[(word, None) for word in ("NA", "n.d.", ":", ": c", "#DIV/0!", "?", "Unknown", "s/i")],
    ],
)
def test_bounds_and_unknowns_leave_a_few_numbers_numbers(cell, number):
    source = saved("x;y\n" + "1,5;1\n2.000;1\n3,5;1\n" + f"{cell};1\n" * 2)
    column = read(source).rows["x"]
    typed = decide_type(column).apply(column).values
    assert values(typed) == [1.5, 2000, 3.5, number, number]
    assert as_the_model_sees(learned(source), source)["x"] == values(typed)


def test_bands_stay_a_category():
    for bands in (["<18", "18-30", "31-60", ">60"], ["<=50", ">50"], ["<1", "NA"]):
        assert decide_type(read(pd.DataFrame({"x": bands * 9})).rows["x"]).kind == "category"


def test_a_target_keeps_the_rows_at_its_ends():
    cells = [*["<1"] * 20, *map(str, range(1, 61)), *[">60"] * 20]
    made = prepared(study(models=["linear"]), table(100).assign(y=cells))
    assert made.rows["y"].tolist() == [*[0.5] * 20, *range(1, 61), *[60.5] * 20]
    assert "'<1' counts as 0.5" in finding(made.dataset, "bounds_among_numbers").message


def test_a_few_counts_with_an_open_end_are_classes_unless_the_metric_says_otherwise():
    rows = table().assign(y=["1", "2", "3", "4+"] * 100)
    assert lacre.check(study(), rows).classes == ["1", "2", "3", "4+"]
    assert lacre.check(study(models=["linear"], metric="rmse"), rows).rows == 400


@pytest.mark.parametrize(
    ("cell", "message"), [("-", "data.dash"), ("60 to 70", "'60 to 70' cannot be read")]
)
def test_a_target_does_not_lose_one_end_in_silence(cell, message):
    rows = table(100).assign(y=[*map(str, range(95)), *[cell] * 5])
    with pytest.raises(lacre.StudyError, match=message):
        lacre.check(study(models=["linear"]), rows)
    assert lacre.check(study(models=["linear"], data={"missing": cell}), rows).rows == 95


def test_else_does_not_invent_a_target():
    rows = table().drop(columns="y")
    rows.loc[:49, "b"] = None
    with pytest.raises(lacre.StudyError, match=r"50 rows in which 'b' is blank.*is null"):
        lacre.check(study(derive={"y": "case when b > 0 then 1 else 0 end"}), rows)
    for sql, count in (
        ("b > 0", 350),
        ("case when b is null then 0 when b > 0 then 1 else 0 end", 400),
    ):
        assert lacre.check(study(derive={"y": sql}), rows).rows == count
