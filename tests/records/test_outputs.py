from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pytest
import sqlalchemy

from lacre.columns.errors import StudyError
from lacre.records.output_tables import append_rows
from lacre.records.outputs import write_rows
from lacre.records.storage import StoragePath


def test_ids_that_turn_to_text_midway_stay_as_they_came_in_parquet(tmp_path):
    chunks = [pd.DataFrame({"id": [5, 6], "p": 0.5}), pd.DataFrame({"id": ["007"], "p": 0.25})]
    write_rows(StoragePath("out.parquet"), chunks)
    assert pd.read_parquet("out.parquet").to_dict("list") == {
        "id": ["5", "6", "007"],
        "p": [0.5, 0.5, 0.25],
    }
    assert [file.name for file in tmp_path.iterdir()] == ["out.parquet"]


def test_whole_numbers_too_long_for_excel_go_as_text():
    write_rows(StoragePath("out.xlsx"), [pd.DataFrame({"id": [7, 10**17 + 1, 10**17 + 2]})])
    cells = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"]]
    assert cells == ["id", 7, "100000000000000001", "100000000000000002"]


def test_midnight_is_written_in_full_beside_other_times():
    days = pd.to_datetime(["2020-01-01", "2020-01-02"])
    rows = pd.DataFrame({"day": days, "time": days + pd.to_timedelta([0, 3], "h")})
    for name in ("out.csv", "out.xlsx"):
        write_rows(StoragePath(name), [rows])
    assert pd.read_csv("out.csv").to_dict("list") == {
        "day": ["2020-01-01", "2020-01-02"],
        "time": ["2020-01-01 00:00:00", "2020-01-02 03:00:00"],
    }
    shown = [cell.number_format for cell in openpyxl.load_workbook("out.xlsx").active[2]]
    assert shown == ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"]


def test_a_sqlite_table_keeps_each_value_or_refuses_it():
    link = sqlalchemy.create_engine("sqlite://").connect()
    link.exec_driver_sql("create table risk (who bigint, share bigint, untyped, scoring)")
    link.commit()
    time, rows = datetime.now(UTC), pd.DataFrame({"who": ["a"], "share": 0.49, "untyped": 0.5})
    append_rows(link, "risk", "first", time, [rows])
    with pytest.raises(StudyError, match=r"'who'.*change its type to TEXT"):
        append_rows(link, "risk", "second", time, [rows.assign(who="007")])
    stored = link.exec_driver_sql("select who, share, untyped from risk").fetchall()
    assert stored == [("a", 0.49, 0.5)]
