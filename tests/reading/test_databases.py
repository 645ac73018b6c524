import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from sqlalchemy import URL
from support.reading import read

import lacre
from lacre.reading.databases import connect
from lacre.reading.request import Request
from lacre.reading.sources import read_table
from lacre.study.errors import RunError
from lacre.study.sections.data import Query


def resolver(connection):
    return URL.create("sqlite", database=f"{connection}.db")


def query(sql, connection="polls"):
    return read_table(Query(connection=connection, sql=sql), Path.cwd(), Request(), resolver).rows


@pytest.fixture
def database(elsewhere):
    with closing(sqlite3.connect("polls.db")) as link:
        pd.DataFrame({"a": [1, 2]}).to_sql("t", link, index=False)
    return Path("polls.db")


@pytest.mark.parametrize(
    "sql",
    [
        "with x as (select 1) delete from t",
        "drop table t",
        "update t set a = 0 returning a",
        "pragma user_version = 7",
        "vacuum into 'copy.db'",
        "attach 'other.db' as other",
        "commit; delete from t",
    ],
)
def test_a_source_cannot_change_its_database(database, sql):
    before = database.read_bytes()
    with pytest.raises(lacre.StudyError, match="must be a query"):
        query(sql)
    assert (database.read_bytes(), list(Path().iterdir())) == (before, [database])


def test_words_that_only_look_like_commands_are_fine(database):
    rows = query("-- begin here\nselect case when a = 1 then '; commit' end as start from t;")
    assert rows["start"].tolist() == ["; commit"]


def test_an_output_table_can_still_be_written(database):
    with connect("polls", resolver) as link, link.begin():
        pd.DataFrame({"p": [0.5]}).to_sql("risk", link, index=False)
    assert query("select * from risk")["p"].tolist() == [0.5]


def test_a_database_file_that_is_not_there_is_not_made():
    with pytest.raises(lacre.StudyError, match=r"no database file 'typo\.db'"):
        query("select 1", "typo")
    assert not Path("typo.db").exists()


def test_a_locked_database_is_tried_again(database):
    def impatient(_):
        return URL.create("sqlite", database="polls.db", query={"timeout": "0"})

    with closing(sqlite3.connect(database)) as other:
        other.execute("begin exclusive")
        with pytest.raises(RunError, match="locked"), connect("polls", impatient) as link:
            link.exec_driver_sql("insert into t values (3)")


@pytest.fixture
def duck(elsewhere):
    with duckdb.connect("polls.duckdb") as link:
        link.execute(
            "create schema raw; create table raw.towns as select 'Itaú' as town; "
            "create table votes as select range as n, date '2020-01-31' as day from range(3)"
        )
    return Path("polls.duckdb")


def duck_query(sql):
    source, url = Query(connection="d", sql=sql), URL.create("duckdb", database="polls.duckdb")
    return read_table(source, Path.cwd(), Request(), lambda _: url).rows


def test_a_duckdb_file_is_a_source_with_or_without_a_connection(duck):
    votes = {"n": [0, 1, 2], "day": [pd.Timestamp("2020-01-31")] * 3}
    assert read(duck, expected=["n"]).rows.to_dict("list") == votes
    assert duck_query("from votes").to_dict("list") == votes
    assert read(duck.rename("polls.db"), table="raw.towns").rows["town"].tolist() == ["Itaú"]


@pytest.mark.parametrize("sql", ["delete from votes", "copy votes to 'x.csv'", "attach 'x.db'"])
def test_a_source_cannot_change_a_duckdb_file_or_write_another(duck, sql):
    before = duck.read_bytes()
    with pytest.raises(lacre.StudyError, match="must be a query"):
        duck_query(sql)
    assert (duck.read_bytes(), list(Path().iterdir())) == (before, [duck])
