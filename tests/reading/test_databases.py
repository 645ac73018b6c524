import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import URL

import lacre
from lacre.reading.databases import connect
from lacre.reading.request import Request
from lacre.reading.sources import read_table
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
