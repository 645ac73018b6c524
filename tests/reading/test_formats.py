"""The formats of R, SAS, dBase, JSON and SQLite."""

import gzip
import json
import sqlite3
import struct
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
import pyreadstat
import pytest
import rdata
from support.reading import as_the_model_sees, learned, read, saved, values

import lacre
from lacre.reading.sources import READERS
from lacre.study.sections.data import Format

R_NA = -(2**31)


def r_object(cells, **attributes):
    """A vector in R's serialisation format, version 2, as "R Internals" describes it."""
    first = next(cell for cell in cells if cell is not None)
    kind = {int: 13, float: 14, str: 16, bytes: 19}[type(first)]
    flags = kind | (1 << 8) * ("class_" in attributes) | (1 << 9) * bool(attributes)
    body = {
        13: lambda n: struct.pack(">i", n),
        14: lambda x: struct.pack(">d", x),
        16: r_text,
        19: bytes,
    }[kind]
    pairs = {name.rstrip("_").replace("row_", "row."): value for name, value in attributes.items()}
    return (
        struct.pack(">ii", flags, len(cells))
        + b"".join(map(body, cells))
        + (r_pairs(pairs) if pairs else b"")
    )


def r_text(text):
    return (
        struct.pack(">ii", 9, -1)
        if text is None
        else struct.pack(">ii", 0x8009, len(text.encode())) + text.encode()
    )


def r_pairs(pairs):
    tagged = (struct.pack(">ii", 0x402, 1) + r_text(name) + value for name, value in pairs.items())
    return b"".join(tagged) + struct.pack(">i", 254)


def r_tibble(**columns):
    return r_object(
        list(columns.values()),
        names=r_object(list(columns)),
        class_=r_object(["tbl_df", "tbl", "data.frame"]),
        row_names=r_object([R_NA, -3]),
    )


def r_file(content, name):
    start = b"" if name.endswith("rds") else b"RDX2\n"
    return saved(
        gzip.compress(start + b"X\n" + struct.pack(">iii", 2, 0x40300, 0x20300) + content), name
    )


def test_a_tibble_keeps_its_factors_dates_durations_and_labels():
    frame = r_tibble(
        town=r_object(["Itaú", None, "NA"]),
        votes=r_object([5, R_NA, 7]),
        party=r_object(
            [2, R_NA, 1], levels=r_object(["10", "PT"]), class_=r_object(["ordered", "factor"])
        ),
        day=r_object([1, 365, R_NA], class_=r_object(["IDate", "Date"])),
        at=r_object([60.0, np.nan, 0.0], class_=r_object(["POSIXct", "POSIXt"])),
        took=r_object([1.5, 2.0, np.nan], class_=r_object(["difftime"]), units=r_object(["mins"])),
        trust=r_object(
            [1.0, 2.0, 9.0],
            label=r_object(["Trust in parties"]),
            labels=r_object([1.0, 2.0, 9.0], names=r_object(["None", "Much", "Refused"])),
            class_=r_object(["haven_labelled", "vctrs_vctr", "double"]),
        ),
    )
    found = read(r_file(frame, "t.rds"), missing={"trust": [9]})
    assert {name: values(column) for name, column in found.rows.items()} == {
        "town": ["Itaú", None, "NA"],
        "votes": [5, None, 7],
        "party": ["PT", None, "10"],
        "day": [pd.Timestamp("1970-01-02"), pd.Timestamp("1971-01-01"), None],
        "at": [pd.Timestamp("1970-01-01 00:01"), None, pd.Timestamp("1970-01-01")],
        "took": [90, 120, None],
        "trust": ["None", "Much", None],
    }
    assert found.provenance.labelled == ["party", "trust"]
    assert found.provenance.variable_labels == {"trust": "Trust in parties"}


@pytest.mark.parametrize(
    "name", ["xdr__version_2.rda", "xdr__version_3.rds", "ascii__version_3.rda"]
)
def test_files_that_r_itself_wrote(name):
    rows = read(rdata.TESTDATA_PATH / f"generated/test_dataframe_dtypes_with_na__{name}").rows
    assert values(rows["int"]) == [10, 20, 30, None]
    assert values(rows["bool"]) == [True, False, True, None]
    assert values(rows["string"]) == ["x", "y", "z", None]


def test_the_periods_of_tsibble_and_zoo_are_dates():
    frame = r_tibble(
        month=r_object([4473.0, 4564.0, 0.0], class_=r_object(["yearmonth", "vctrs_vctr"])),
        quarter=r_object([4473.0, 4564.0, 0.0], class_=r_object(["yearquarter", "vctrs_vctr"])),
        mon=r_object([1982 + 3 / 12, 1982.5, 1970.0], class_=r_object(["yearmon"])),
        qtr=r_object([1982.25, 1982.5, 1970.0], class_=r_object(["yearqtr"])),
    )
    starts = list(pd.to_datetime(["1982-04-01", "1982-07-01", "1970-01-01"]))
    for _, column in read(r_file(frame, "t.rds")).rows.items():
        assert values(column) == starts


def two_tables(name):
    if name.endswith("RData"):
        frames = {
            "towns": r_tibble(a=r_object([1, 2, 3])),
            'my "votes"': r_tibble(y=r_object([4, 5, 6])),
        }
        return r_file(r_pairs({"seed": r_object([1]), **frames}), name)
    tables = {"towns": pd.DataFrame({"a": [1, 2, 3]}), 'my "votes"': pd.DataFrame({"y": [4, 5, 6]})}
    if name.endswith("json"):
        return saved(
            json.dumps({"n": 3} | {k: t.to_dict("records") for k, t in tables.items()}), name
        )
    with closing(sqlite3.connect(name)) as link:
        for table, rows in tables.items():
            rows.to_sql(table, link, index=False)
    return name


@pytest.mark.parametrize("name", ["t.RData", "t #1?.sqlite", "t.json"])
def test_of_several_tables_the_one_with_the_target_or_the_named_one_is_read(name):
    two_tables(name)
    assert read(name, expected=["y"]).rows["y"].tolist() == [4, 5, 6]
    assert read(name, table="Towns").rows["a"].tolist() == [1, 2, 3]
    with pytest.raises(lacre.StudyError, match=r"name one in data\.table"):
        read(name)
    with pytest.raises(lacre.StudyError, match="Did you mean 'towns'"):
        read(name, table="town")


def dbase(encoding, driver):
    fields = [
        (b"TOWN", b"C", 9, 0),
        (b"CODE", b"C", 3, 0),
        (b"RATE", b"N", 6, 3),
        (b"DAY", b"D", 8, 0),
    ]
    records = [
        (b" ", "São João", "007", "1.234", "20200403"),
        (b"*", "deleted", "", "", ""),
        (b" ", "Itaú", "010", "", ""),
    ]
    header = struct.pack(
        "<4BIHH17xB2x", 3, 120, 1, 1, len(records), 32 * len(fields) + 33, 27, driver
    )
    header += b"".join(struct.pack("<11sc4xBB14x", *field) for field in fields) + b"\r"
    body = b"".join(
        mark
        + b"".join(
            c.encode(encoding).ljust(f[2])[: f[2]] for c, f in zip(cells, fields, strict=True)
        )
        for mark, *cells in records
    )
    return header + body + b"\x1a"


@pytest.mark.parametrize(("encoding", "driver"), [("cp1252", 0), ("cp850", 2)])
def test_a_dbase_table_is_read_without_its_deleted_records(encoding, driver):
    rows = read(saved(dbase(encoding, driver), "T.DBF")).rows
    assert {name: values(column) for name, column in rows.items()} == {
        "TOWN": ["São João", "Itaú"],
        "CODE": ["007", "010"],
        "RATE": [1.234, None],
        "DAY": [pd.Timestamp("2020-04-03"), None],
    }
    with pytest.raises(lacre.StudyError, match="cut short"):
        read(saved(dbase(encoding, driver)[:-10], "T.DBF"))


def test_sas_transport_files_keep_their_variable_labels():
    pyreadstat.write_xport(
        pd.DataFrame({"AGE": [36.0, None]}), "t.xpt", column_labels=["Age in years"]
    )
    found = read("t.xpt")
    assert (values(found.rows["AGE"]), found.provenance.variable_labels) == (
        [36, None],
        {"AGE": "Age in years"},
    )


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 9], ids=["empty", "noise"])
def test_a_file_that_is_not_what_its_name_says_is_refused_by_name(suffix, content):
    with pytest.raises(lacre.StudyError, match=rf"t\{suffix}|no rows"):
        read(saved(content, f"t{suffix}"))


def test_the_stated_format_counts_for_more_than_the_name():
    assert {f".{each}" for each in get_args(Format)} == {*READERS, ".zip", ".csv.gz"}
    rows = pd.DataFrame({"a": [1, 2]})
    rows.to_excel("t.xlsx", index=False)
    Path("t.xlsx").rename("book.csv")
    saved(gzip.compress(b"a\n1\n2\n"), "t.dat.gz")
    saved(gzip.compress(b"a\n1\n2\n"), "4711")
    for name, stated in [("book.csv", "XLSX"), ("t.dat.gz", "csv"), ("4711", "csv.gz")]:
        assert read(name, format=stated).rows["a"].tolist() == [1, 2]
        with pytest.raises(lacre.StudyError, match=r"data\.format"):
            read(name)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "t.jsonl",
            '{"a": 1}\n{"a": ' + "[" * 100_000 + "]" * 100_000 + "}\n",
            "line 2 is nested too deeply",
        ),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", '[{"a": 1},\n{"a": }]', "not valid JSON.*line 2"),
        ("t.json", '{"a": {"0": 1}}', "no array of records"),
        ("t.jsonl", '{"a": "\\ud800"}\n', "not readable"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_is_no_table_gets_a_message(name, text, expected):
    with pytest.raises(lacre.StudyError, match=expected):
        read(saved(text, name))


def test_json_lines_under_the_name_of_json_and_a_number_beyond_floats_are_read():
    assert len(read(saved(f'{{"a": 1.5}}\n{{"a": {10**400}}}\n', "t.json")).rows) == 2


@pytest.mark.parametrize("mark", ["\N{MINUS SIGN}", "§¶", "é", "½", "€"])
def test_valid_utf8_is_utf8_however_little_of_it_there_is(mark):
    text = "x,y\n" + f"a{mark}1,yes\n" * 10 + "b,no\n" * 30
    assert read(saved(text)).rows["x"][0] == f"a{mark}1"


def test_an_undecodable_byte_gets_its_line_and_a_setting_that_works():
    name = saved(b"town,y\nS\xe3o Tom\xe9,1\nTom\x90,2\n")
    for options, line in [({}, 3), ({"encoding": "utf-8"}, 2)]:
        with pytest.raises(lacre.StudyError, match=rf"line {line} .*data\.encoding: latin-1"):
            read(name, **options)
    assert read(name, encoding="latin-1").rows["town"][0] == "São Tomé"


def test_the_last_date_of_spark_and_hive_does_not_overflow():
    ends = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2020, 5, 1, 3)]  # noqa: DTZ001
    table = pa.table({"valid_to": pa.array(ends, pa.timestamp("us"))})
    parquet.write_table(
        table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert read("t.parquet").rows["valid_to"].tolist() == ends


@pytest.mark.parametrize(
    ("suffix", "shown", "unit"),
    [("sav", "TIME8", 1), ("sav", "DTIME11", 1), ("dta", "%tcHH:MM:SS", 1000), ("xpt", "TIME8", 1)],
)
def test_a_duration_may_be_longer_than_a_day_or_negative(suffix, shown, unit):
    seconds = pd.DataFrame({"wait": [90000, 59.5, -1800, None]})
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(seconds * unit, f"t.{suffix}", variable_format={"wait": shown})
    assert values(read(f"t.{suffix}").rows["wait"]) == [90000, 59.5, -1800, None]


@pytest.mark.parametrize("suffix", ["sav", "dta", "xport"])
def test_dates_and_times_of_statistical_programs_are_read(suffix):
    moment = pd.Timestamp("1931-05-01 03:04:05")
    rows = pd.DataFrame({"day": [moment.date(), None], "moment": [moment, None]})
    getattr(pyreadstat, f"write_{suffix}")(rows, name := f"t.{suffix.replace('xport', 'xpt')}")
    found = read(name).rows
    assert (values(found["day"]), values(found["moment"])) == (
        [moment.normalize(), None],
        [moment, None],
    )


def test_an_impossible_date_is_one_unreadable_cell():
    # SPSS counts seconds from 14 October 1582, and 141,428 days later came 1970.
    born = pd.DataFrame({"born": [*((141428 + day) * 86400.0 for day in range(20)), 1e15]})
    pyreadstat.write_sav(born, "t.sav", variable_format={"born": "DATE11"})
    days = [*pd.date_range("1970-01-01", periods=20), None]
    assert as_the_model_sees(learned("t.sav"), "t.sav")["born"] == days
    assert read("t.sav").rows["born"].iloc[-1] == "out of range: 1000000000000000"
    assert values(read("t.sav", missing=[10**15]).rows["born"]) == days


@pytest.mark.parametrize("between", ["", '3,"three"\n'])
def test_a_quote_that_is_never_closed_does_not_swallow_the_rows_below_it(between):
    with pytest.raises(lacre.StudyError, match="line 2 has a quote that is not closed"):
        read(saved(f'n,word\n1,"one\n2,two\n{between}4,four\n'))


def test_a_file_that_turns_irregular_far_down_loses_no_row(monkeypatch):
    monkeypatch.setattr("lacre.reading.delimited._BLOCK", 1000)
    lines = [f"{n},{n}.5" + "," * (n == 900) for n in range(1000)]
    rows = read(saved("\n".join(["n,half", *lines]))).rows
    assert rows["half"].tolist() == [n + 0.5 for n in range(1000)]


def test_the_padding_of_a_fixed_width_export_is_no_part_of_a_cell():
    rows = read(saved("town,votes\nItaú\0\0,12\0\nItaú,7\n")).rows
    assert rows.to_dict("list") == {"town": ["Itaú", "Itaú"], "votes": [12, 7]}
    with pytest.raises(lacre.StudyError, match="utf-16-le"):
        read(saved("town,votes\nItu,7\n".encode("utf-16-le")))
