import numpy as np
import pandas as pd
import pytest
from support.building import built, cells
from support.tables import finding, table

import lacre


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
        (["001", "01"], ["01", "12"], [None, 0]),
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
        ({"k": ["a", "a"], "t": 1, "v": 1}, {"as_of": "t"}, "with k = a, t = 1"),
        ({"k": ["a"], "value": 1}, {"columns": "valeu"}, "Did you mean 'value'"),
        ({"k": ["a"], "T": 1}, {}, "already has 'T'"),
        ({"kk": ["a"], "v": 1}, {"by": "kk"}, r"data.join\[1\] 'kk' is not a column"),
        ({"k": ["a"], "t": "2020-01-31", "v": 1}, {"as_of": "t"}, "dates on both sides"),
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
