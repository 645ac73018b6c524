"""Appending predictions to a real PostgreSQL."""

import json
import threading
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy
from support import postgres

from lacre.columns.errors import StudyError
from lacre.orchestration.connections import resolve
from lacre.reading.databases import connect
from lacre.reading.request import Request
from lacre.reading.sources import read_table
from lacre.records.output_tables import append_rows
from lacre.study.errors import RunError
from lacre.study.sections.data import Query

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def server():
    with postgres.running("pw") as port:
        yield sqlalchemy.make_url(f"postgresql+psycopg2://ana:pw@127.0.0.1:{port}/polls")


@pytest.fixture
def url(server):
    execute(server, "drop table if exists risk cascade")
    return server


def execute(url, sql):
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as link:
        result = link.execution_options(no_parameters=True).exec_driver_sql(sql)
        return [tuple(row) for row in result] if result.returns_rows else None


def score(url, run, *chunks):
    with connect("polls", lambda _: url) as link:
        append_rows(link, "risk", run, datetime.now(UTC), map(pd.DataFrame, chunks))


def column(url, name):
    return [cell for (cell,) in execute(url, f'select "{name}" from risk order by scoring')]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (1, 0.49, [1, 0.49]),
        (7, "007", ["7", "007"]),
        (7, "8", [7, 8]),
        (True, 0.49, ["true", "0.49"]),
        (float("nan"), "unseen", [None, "unseen"]),
        (0.5, 2**60 + 1, ["0.5", str(2**60 + 1)]),
        (0.5, None, [0.5, None]),
        (pd.Timestamp("2020-01-01"), "2020-01-02", list(pd.date_range("2020-01-01", periods=2))),
    ],
)
def test_a_later_scoring_is_stored_whole_whatever_the_first_held(url, first, second, expected):
    score(url, "a", {"x": [first]})
    score(url, "b", {"x": [second]})
    assert [
        c if isinstance(c, str | datetime | None) else float(c) for c in column(url, "x")
    ] == expected


def test_a_table_of_the_last_release_is_widened_and_gets_the_new_columns(url):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    old = {"prediction": [1], "share": pd.Series([0.5], dtype="float32"), "day": [date(2020, 1, 1)]}
    pd.DataFrame(old).assign(scoring="a").to_sql("risk", engine, index=False)
    noon = pd.Timestamp("2020-01-02 12:00")
    new = {"prediction": 0.49, "share": 0.123456789, "day": noon, "target_time": noon, "ahead": 1}
    score(url, "b", [new | {"problem": None}], [new | {"problem": "unseen"}])
    assert execute(
        url,
        "select prediction::float, share, day, target_time, ahead, problem from risk order by scoring, 6",
    ) == [
        (1, 0.5, pd.Timestamp("2020-01-01"), None, None, None),
        (*new.values(), "unseen"),
        (*new.values(), None),
    ]


def test_an_account_that_may_only_add_rows_goes_on_but_never_rounds(url):
    score(url, "a", {"prediction": [1]})
    execute(url, "create user bia password 'pw'; grant select, insert, delete on risk to bia")
    score(url.set(username="bia"), "b", {"prediction": [2], "problem": [None]})
    with pytest.raises(StudyError, match=r"'prediction'.*must be owner.*NUMERIC"):
        score(url.set(username="bia"), "c", {"prediction": [0.49]})
    assert column(url, "prediction") == [1, 2]


def test_long_and_odd_names_keep_a_column_each(url):
    long = "probability_" + "ação " * 12
    names = [f"{long}1", f"{long}2", "probability_50% (:a)", 'probability_"b"']
    score(url, "a", {names[0]: [0]})
    for run in "bc":
        score(url, run, {name: [n] for n, name in enumerate(names)})
    rows = execute(url, "select * from risk where scoring = 'c'")
    assert [cell for cell in rows[0] if isinstance(cell, int)] == [0, 1, 2, 3]
    assert column(url, names[2]) == [None, 2, 2]


def test_a_name_that_the_database_has_cut_is_found_again(url):
    name = "probability_" + "x" * 60
    execute(url, f"create table risk ({name} float, scoring text)")
    score(url, "a", {name: [0.25]})
    assert column(url, name[:63]) == [0.25]


@pytest.mark.parametrize("kind", ["uuid", "varchar(3)", "text check (who = 'x')", "text unique"])
def test_a_refused_row_is_not_quoted_and_nothing_is_written(url, kind):
    execute(url, f"create table risk (who {kind}, scoring text)")
    with pytest.raises(StudyError) as caught:
        score(url, "a", {"who": ["Maria Silva"] * 2})
    assert "Maria" not in str(caught.value)
    assert column(url, "who") == []


def test_a_timeout_may_pass_and_so_is_tried_again(url):
    hasty = url.update_query_dict({"options": "-c statement_timeout=200"})
    source = Query(connection="polls", sql="select pg_sleep(5)")
    with pytest.raises(RunError, match="statement timeout"):
        read_table(source, Path.cwd(), Request(), lambda _: hasty)


def test_a_deadlock_may_pass_and_so_is_tried_again(url):
    both, errors = threading.Barrier(2), []

    def lock(first, second):
        try:
            with connect("polls", lambda _: url) as link:
                link.exec_driver_sql(f"select pg_advisory_xact_lock({first})")
                both.wait(30)
                link.exec_driver_sql(f"select pg_advisory_xact_lock({second})")
        except (RunError, StudyError) as error:
            errors.append(type(error))

    (other := threading.Thread(target=lock, args=(1, 2))).start()
    lock(2, 1)
    other.join()
    assert errors == [RunError]


def test_extras_that_only_airflow_knows_do_not_reach_the_driver(url, monkeypatch):
    extra = {"cursor": "dictcursor", "iam": False, "sqlalchemy_query": {"application_name": "x"}}
    given = {
        "host": url.host,
        "port": url.port,
        "login": "ana",
        "password": "pw",
        "schema": "polls",
    }
    monkeypatch.setenv(
        "AIRFLOW_CONN_POLLS", json.dumps({"conn_type": "postgres", **given, "extra": extra})
    )
    source = Query(connection="polls", sql="show application_name")
    assert read_table(source, Path.cwd(), Request(), resolve).rows.iloc[0, 0] == "x"
