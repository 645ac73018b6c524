import numpy as np
import pandas as pd
import pytest
from support.building import IN_TIME, built, cells
from support.tables import finding, table

import lacre
from lacre.reading.study_sources import read_sources
from lacre.study.loading import load_study
from lacre.table.building import build


def joined(ours, theirs, **join):
    data = {"join": [{"source": "other.csv", **join}]}
    return built(pd.DataFrame(ours).assign(y=1), pd.DataFrame(theirs), data=data).rows


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([5.0, 7.0, np.nan, 5.0], [7, 5], [1, 0, None, 1]),
        (["5.0", "x", "7"], [7, 5], [1, None, 0]),
        (["são  paulo", "RIO", None], ["Rio ", "São Paulo", None, None], [1, 0, None]),
        (["NA", "None"], ["NA", "BR"], [0, None]),
        ([1, 12], ["01", "12"], [0, 1]),
        (["001", "01"], ["01", "12"], [0, 0]),
        (["011", "11", "0011"], ["11", "011"], [1, 0, None]),
        (["1E5", "100000"], [100000, 7], [None, 0]),
        (["Ago/2020", "2020-09"], ["09/2020", "08/2020"], [1, 0]),
        (["12345678901234567", "12345678901234568"], ["12345678901234568"], [None, 0]),
        (["2020-01-31"], pd.to_datetime(["2020-01-30", "2020-01-31"]), [1]),
        ([1], [None], [None]),
    ],
)
def test_keys_match_as_ids_do_and_no_row_is_added_or_dropped(ours, theirs, expected):
    rows = joined({"k": ours}, {"K": theirs, "v": range(len(theirs))}, by="k")
    assert cells(rows["v"]) == expected


def test_a_join_by_two_columns_is_pandas_left_merge():
    rng = np.random.default_rng(0)
    ours = pd.DataFrame({"uf": rng.choice(list("abcd"), 200), "year": rng.integers(0, 9, 200)})
    theirs = ours.drop_duplicates().sample(25, random_state=0).reset_index(drop=True)
    theirs = theirs.assign(v=rng.random(25), w=1)
    renamed = theirs.rename(columns={"uf": "state"})
    rows = joined(ours, renamed, by={"uf": "state", "year": "year"}, columns="v")
    assert list(rows) == ["uf", "year", "y", "v"]
    assert cells(rows["v"]) == cells(ours.merge(theirs, how="left")["v"])


def test_as_of_takes_the_latest_row_at_or_before():
    votes = ["2020-03-01", "2020-02-01", "2019-01-01", None, "2020-03-01"]
    polls = {
        "uf": ["SP", "SP", "RJ", "SP"],
        "asked": pd.to_datetime(["2020-03-02", "2020-01-01", "2020-02-15", "2020-03-01"]),
        "lead": [1, 2, 3, 4],
    }
    ours = {"uf": ["sp", "SP", "SP", "SP", "RJ"], "vote": pd.to_datetime(votes)}
    rows = joined(ours, polls, by="uf", as_of={"vote": "asked"})
    assert cells(rows["lead"]) == [4, 2, None, None, 3]
    nationwide = joined(ours, polls, as_of={"vote": "asked"}, columns="lead")
    assert cells(nationwide["lead"]) == [4, 2, None, None, 4]


@pytest.mark.parametrize(
    ("theirs", "join", "message"),
    [
        ({"k": ["a", "b", "A "], "v": 1}, {}, r"data.join\[1\].*more than one row with k = A"),
        ({"k": ["a", "a"], "t": 2019, "v": 1}, {"as_of": "t"}, "with k = a, t = 2019"),
        ({"k": ["a"], "value": 1}, {"columns": "valeu"}, "Did you mean 'value'"),
        ({"k": ["a"], "T": 1}, {}, "already has 'T'"),
        ({"kk": ["a"], "v": 1}, {"by": "kk"}, r"data.join\[1\] 'kk' is not a column"),
        ({"k": ["a"], "t": "soon", "v": 1}, {"as_of": "t"}, "times on both sides"),
    ],
)
def test_a_mistake_in_a_join_is_shown(theirs, join, message):
    with pytest.raises(lacre.StudyError, match=message):
        joined({"k": ["a"], "t": [2020]}, theirs, **{"by": "k", **join})


def test_a_join_may_match_on_recoded_and_derived_columns_and_reports_the_rest(write_study):
    rows = table()
    pd.DataFrame({"name": ["RED", "VERDE"], "Warmth": [9, 2]}).to_csv("other.csv", index=False)
    keys = {
        "data": {"join": [{"source": "other.csv", "by": {"key": "name"}}]},
        "recode": {"colour": {"green": "verde"}},
        "derive": {"key": "upper(colour)", "heat": "warmth * a"},
        "features": {"include": ["heat", "warmth"]},
    }
    checked = lacre.check(write_study(rows, **keys))
    assert checked.features == ["warmth", "heat"]
    message = finding(checked, "join_unmatched").message
    assert f"{(rows['colour'] == 'blue').sum()} rows" in message
    assert "'BLUE'" in message


def test_a_joined_column_can_be_given_another_name():
    theirs = {"tail": ["N2", "N1"], "year": [1999, 2004]}
    rows = joined(
        {"tail": ["N1", "N2"], "year": 2013}, theirs, by="tail", columns={"built": "year"}
    )
    assert rows[["year", "built"]].to_numpy().tolist() == [[2013, 2004], [2013, 1999]]


def test_a_key_is_the_same_in_a_join_a_lag_and_stacked_files(write_study, tmp_path):
    units = {2020: ["028", "007", "1E5", "100000"], 2021: [28, 7], 2022: ["1E5", "100000"]}
    for year, keys in units.items():
        rows = pd.DataFrame({"unit": keys, "year": year, "y": range(year, year + len(keys))})
        rows.to_csv(tmp_path / f"part{year}.csv", index=False)
    pd.DataFrame({"unit": ["100000", "28", "7"], "v": [1, 2, 3]}).to_csv("v.csv", index=False)
    data = {"join": [{"source": "v.csv", "by": "unit"}]}
    plan = load_study(
        write_study(source="part*.csv", data=data, features={"lags": {"y": [1, 2]}}, **IN_TIME)
    )
    rows = build(plan, read_sources(plan, None, None)).rows
    assert cells(rows["v"]) == [2, 3, None, 1, 2, 3, None, 1]
    assert cells(rows["y_lag1"])[4:6] == [2020, 2021]
    assert cells(rows["y_lag2"])[6:] == [2022, 2023]


def test_a_code_that_one_file_writes_without_its_zeros_is_one_category(write_study, tmp_path):
    for name, parties in (("a", ["028", "007"]), ("b", [28, 7])):
        pd.DataFrame({"party": parties, "y": [0, 1]}).to_csv(
            tmp_path / f"part_{name}.csv", index=False
        )
    plan = load_study(write_study(source="part_*.csv"))
    assert read_sources(plan, None, None).rows["party"].tolist() == ["028", "007"] * 2


@pytest.mark.slow
def test_a_lookup_or_an_expression_that_never_failed_in_training_gives_no_prediction(
    home, write_study
):
    rows = table(task="regression").assign(city=lambda r: "São " + (r.index % 5).astype("str"))
    pd.DataFrame({"city": rows["city"].unique(), "size": range(5)}).to_csv("c.csv", index=False)
    keys = {"data": {"join": [{"source": "c.csv", "by": "city"}]}, "models": "linear"}
    keys |= {"derive": {"log": "ln(a + 50)"}, "features": {"include": ["size", "log"]}}
    lacre.run(path := write_study(rows, **keys))
    new = pd.DataFrame({"city": ["São 3", "Sao 3", "São 3"], "a": [0, 0, -60]})
    found = lacre.predict(path, new, version=1)
    assert found["prediction"].notna().tolist() == [True, False, False]
    assert found["problem"][0] is None
    assert "size: failed lookup for city 'Sao 3'" in found["problem"][1]
    assert "log" in found["problem"][2]
