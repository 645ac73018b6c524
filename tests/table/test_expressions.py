import pickle
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from support.building import built, cells
from support.tables import codes, finding, study, table

import lacre
from lacre.columns.types import PLAIN, Spelling
from lacre.model.sql import locked_sql


@pytest.fixture
def rows():
    return pd.DataFrame(
        {
            "y": [0, 1, 0],
            "n": [7, 0, 12],
            "renda [R$]": [1.5, np.nan, 3.0],
            "party": ["PMDB", "pr", "PT"],
            "code": ["007", "012", "350"],
            "born": pd.to_datetime(["1980-10-06", "1990-01-01", None]),
            "vote": pd.to_datetime(["2014-10-05"] * 3),
            "ran": pd.array([True, False, None], dtype="boolean"),
            "a.b": [1, 2, 3],
        }
    )


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("date_diff('year', born, vote)", [34, 24, None]),
        ("date_sub('year', born, vote)", [33, 24, None]),
        ("vote - born", [12417, 9043, None]),
        ("(vote + interval 36 hour) - vote::timestamp", [1.5] * 3),
        ('"renda [R$]" * 2', [3, None, 6]),
        ("14 / n", [2, None, 14 / 12]),
        ("coalesce(14 // n, -1)", [2, -1, 1]),
        ("N % 5 + n * 0", [2, 0, 2]),
        ("year(make_date(2000 + n, 1, 1))", [2007, 2000, 2012]),
        ("party || '-' || n", ["PMDB-7", "pr-0", "PT-12"]),
        ("party.upper() in ('PR', 'PT')", [False, True, True]),
        ("left(code, 2)", ["00", "01", "35"]),
        ("not ran", [False, True, None]),
        ("if(n > 5, 'many', nullif(party, 'pr')) -- a note", ["many", None, "many"]),
        ("list_sum(list_transform([n, 1], lambda x: x * 2))", [16, 2, 26]),
        ("age(vote, born) > interval 30 year", [True, False, None]),
        (3, [3, 3, 3]),
        ("(n - 3) ^ 0.5 > 2", [False, None, True]),
        ("coalesce(pow(n - 3, 0.5), -1)", [2, -1, 3]),
        ("n ^ (-1) > 0.1", [True, None, False]),
        ("exp(1000 * n) / exp(1000 * n) > 2", [None, False, None]),
        ("1 / (1 + exp(1000 * n))", [0, 0.5, 0]),
        ("try_cast('nan' as double) > n", [None] * 3),
        ('"renda [R$]" // 2', [0, None, 1]),
        ("(n - 3.5) // 10", [0, -1, 0]),
        ("(n - 3) // 2", [2, -2, 4]),
        ("(n - 3) % 12", [4, 9, 9]),
        ("day(vote + n)", [12, 5, 17]),
        ("(n + vote) - (vote - n)", [14, 0, 24]),
        ("vote + (vote - born) - vote", [12417, 9043, None]),
        ('vote + "renda [R$]" - vote', [1.5, None, 3]),
        ("vote::timestamp + n - vote > 10", [False, False, True]),
        ("(vote::timestamp - born) // 365", [34, 24, None]),
        ("round(2 / 3, n // 7)", [0.7, 1, 0.7]),
        ("born between '25/12/1979' and '1989-Q4'", [True, False, None]),
    ],
)
def test_an_expression_gives_the_same_in_the_study_and_from_text_inside_a_model(
    rows, sql, expected
):
    made = built(rows, derive={"x": sql})
    assert cells(made.rows["x"]) == expected
    steps = pickle.loads(pickle.dumps(made.steps))
    as_text = rows.astype("str")
    assert cells(steps.apply(as_text, PLAIN)[0]["x"]) == expected
    assert [cells(steps.apply(as_text.iloc[[at]], PLAIN)[0]["x"])[0] for at in range(3)] == expected


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("(select max(n) from rows)", "a subquery is not allowed"),
        ("n in (select 1)", "a subquery is not allowed"),
        ("n - avg(n)", r"avg\(\) is an aggregate"),
        ("max(n, 1)", r"greatest\(a, b\)"),
        ("geomean(n)", r"geomean\(\) is not allowed.*aggregate"),
        ("lag(n) over ()", "window function"),
        ("read_csv('other.csv')", r"read_csv\(\) reads a file"),
        ("current_setting('threads')", r"current_setting\(\) changes"),
        ("random()", r"random\(\) changes from run to run"),
        ("year(now())", r"now\(\) changes"),
        ("current_date - born", "current_date changes"),
        ("age(born)", "counts up to today"),
        ("ago(interval 1 day)", r"ago\(\) changes"),
        ("unnest([1, 2])", "would add rows"),
        ("columns('n')", "name each column"),
        ("n; select 1", "only one expression"),
        ("n from other", "only one expression"),
        ("n, n", "only one expression"),
        ("net income", "double quotes"),
        ("a.b", 'as in "a.b"'),
        ("n +", "syntax error"),
        ("prty", "derive.x: in \"prty\", 'prty' is not a column. Did you mean 'party'"),
        ('party = "PSOL"', "Text goes in single quotes"),
        ("sqroot(n)", "Did you mean 'sqrt'"),
        ("party * 2", "wrong type.*'party' holds text"),
        ("party::double", "wrong type"),
        ("[n, n]", "the result is a list"),
        ("x + 1", "cycle: 'x' needs 'x'"),
    ],
)
def test_a_mistake_is_refused_by_name(rows, sql, message):
    with pytest.raises(lacre.StudyError, match=message):
        built(rows, derive={"x": sql}).frame(["x"])


def test_the_database_is_locked_even_to_a_query_that_got_past_the_checks(tmp_path):
    (tmp_path / "own.csv").write_text("a\n1\n")
    for query in (
        f"select * from '{tmp_path}/own.csv'",
        f"copy (select 1) to '{tmp_path}/new.csv'",
        "set enable_external_access = true",
    ):
        with locked_sql() as cursor, pytest.raises(duckdb.Error):
            cursor.execute(query)
    assert not (tmp_path / "new.csv").exists()


def test_built_columns_use_each_other_in_any_order_after_recoding(rows):
    recode = {"party": {"pmdb": "MDB", "PR": "PL", "PT": None}, "n": {0: None, 7: 12, 12: 7}}
    derive = {"label": "party || twice", "twice": "2 * n"}
    made = built(rows, recode=recode, derive=derive)
    assert cells(made.rows["party"]) == ["MDB", "PL", None]
    assert cells(made.rows["label"]) == ["MDB24", None, None]
    steps = made.steps.only(["label"])
    assert set(steps.inputs({"label": "category"})) == {"party", "n"}
    assert cells(steps.apply(rows[["party", "n"]], PLAIN)[0]["label"]) == ["MDB24", None, None]
    assert made.steps.only(["born"]) is None
    with pytest.raises(lacre.StudyError, match="cycle: 'p' needs 'q', which needs 'p'"):
        built(rows, derive={"p": "q + 1", "q": "p + n"})
    with pytest.raises(lacre.StudyError, match="derive would make 'N', which is already a column"):
        built(rows, derive={"N": "1"})


def test_new_rows_are_typed_as_the_studys_were(rows):
    steps = built(
        rows, derive={"half": "n // 2", "state": "left(code, 1)", "day": "day(born)"}
    ).steps
    new = pd.DataFrame({"n": ["7", "7,5"], "code": [7, 350], "born": ["03/04/1980", None]})
    made = steps.apply(new, Spelling(",", "day"))[0]
    assert cells(made["half"]) == [3, 3]
    assert (cells(made["state"]), cells(made["day"])) == (["0", "3"], [3, None])


@pytest.mark.parametrize(
    ("column", "sql", "expected"),
    [
        (["yes", "no", "NA"], "c = 'yes'", [True, False, None]),
        (["yes", "no", "NA"], "c = 'NA'", [False, False, True]),
        (["PT", "pt", "PL"], "c = 'PT'", [True, True, False]),
        (["a", "A", "b"], "case c when 'a' then 1 when 'A' then 2 end", [1, 2, None]),
        (["BR", "ZA", "NA"], "c = 'BR'", [True, False, False]),
        (["TRUE", "FALSE", "NA"], "not c", [False, True, None]),
        (["<1", "1", "n.a."], "2 * c", [1, 2, None]),
        (["<1", "1", "2"], "if(c = '<1', 0, c::double)", [0, 1, 2]),
        (["03/2011", "04/2011", "01/2012"], "month(c)", [3, 4, 1]),
        (["03/2011", "04/2011", "01/2012"], "c >= '04/2011'", [False, True, True]),
        (["03/2011", "04/2011", "01/2012"], "right(c, 2)", ["11", "11", "12"]),
    ],
)
def test_an_expression_sees_what_the_cells_mean(rows, column, sql, expected):
    made = built(rows.assign(c=column), derive={"x": sql})
    assert cells(made.rows["x"]) == expected
    assert cells(made.steps.apply(pd.DataFrame({"c": column}), PLAIN)[0]["x"]) == expected


def test_a_missing_code_blanks_what_is_read_but_not_what_is_computed():
    rows = table().assign(n=[99, 100] * 200)
    checked = lacre.check(study(data={"missing": [99]}, derive={"less": "n - 1"}), rows)
    assert 0 < checked.blanks["less"] == checked.blanks["n"] < 200


def test_rows_that_fail_get_a_blank_and_a_finding():
    rows = table()
    checked = lacre.check(study(derive={"log_a": "ln(a)"}), rows)
    assert f"in {(rows['a'] <= 0).sum()} rows" in finding(checked, "expression_failed").message


def test_where_keeps_the_rows_for_which_it_is_true():
    rows = table()
    rows.loc[:9, "a"] = None
    checked = lacre.check(study(clean={"where": "a > -1 and colour != 'Red'"}), rows)
    assert checked.rows == (rows["a"] > -1).sum()
    assert "such as 'red'" in finding(checked, "filter_unmatched").message
    with pytest.raises(lacre.StudyError, match=r"clean.where.*must be true or false"):
        lacre.check(study(clean={"where": "a + 1"}), rows)
    with pytest.raises(lacre.StudyError, match=r"models\[1\].where.*Did you mean 'colour'"):
        lacre.check(study(models=[{"learner": "logistic", "where": "color = 'red'"}]), rows)
    with pytest.raises(lacre.StudyError, match="no train row meets"):
        lacre.check(study(models=[{"learner": "logistic", "where": "a > 99"}]), rows)


def test_a_value_that_matches_no_row_gets_a_finding():
    rows = table().assign(year=np.arange(400) % 50 + 1950)
    compared = lacre.check(study(clean={"drop": {"year": "< 1960"}}), rows)
    assert "not (year < 1960)" in finding(compared, "filter_unmatched").remedy
    keys = {"clean": {"keep": {"colour": ["red", "gren"]}}, "recode": {"year": {1849: 1949}}}
    checked = lacre.check(study(**keys), rows)
    assert "'gren'" in finding(checked, "filter_unmatched").message
    assert "'1849'" in finding(checked, "value_unmatched").message
    assert "filter_unmatched" not in codes(lacre.check(study(clean={"drop": {"year": 1950}}), rows))


def test_what_is_made_from_the_target_or_makes_it_is_no_feature():
    rows = table(task="regression").rename(columns={"y": "votes"})
    derive = {"y": "votes > 10 + b", "lost": "not y", "log_votes": "ln(votes)", "twice": "2 * a"}
    checked = lacre.check(study(derive=derive), rows)
    assert checked.features == ["a", "colour", "twice"]
    assert finding(checked, "part_of_target").columns == ["b", "votes", "lost", "log_votes"]
    assert lacre.check(study(derive=derive, features={"include": ["b"]}), rows).features == ["b"]
    with pytest.raises(lacre.StudyError, match="'lost' is made from the target"):
        lacre.check(study(derive=derive, features={"include": ["lost"]}), rows)


def test_a_study_without_sql_does_not_import_duckdb():
    program = """
import sys, lacre, pandas as pd
rows = pd.DataFrame({"y": [0, 1, 1] * 40, "u": list("abcd") * 30, "t": sorted([*range(30)] * 4)})
keys = {"entity": "u", "split": {"by": "time", "column": "t"}, "recode": {"u": {"a": "e"}}}
lacre.check(lacre.Study(target="y", forecast={"ahead": 1}, models=["logistic"], **keys), rows)
assert "duckdb" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
