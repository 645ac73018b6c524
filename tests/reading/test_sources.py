import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support.reading import read
from support.tables import finding, table

import lacre

ROWS = pd.DataFrame(
    {
        "town": ["Itaú", "NA", None],
        "code": ["007", "010", "123"],
        "votes": [1.125, np.nan, 3000],
        "day": pd.to_datetime(["2020-04-03", "2021-12-31", "1999-01-01"]).astype("datetime64[us]"),
    }
)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("leiame.pdf", "")
        archive.writestr("inner/t.csv", ROWS.to_csv(index=False))


WRITERS = {
    "t.tsv": lambda path: ROWS.to_csv(path, sep="\t", index=False),
    "t.csv.gz": lambda path: ROWS.to_csv(path, index=False),
    "t.zip": zipped,
    "t.parquet": ROWS.to_parquet,
    "T.XLSX": lambda path: ROWS.to_excel(
        path, index=False, startrow=2, startcol=1, engine="openpyxl"
    ),
    "t.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda path: ROWS.to_json(path, orient="records", date_format="iso"),
    "t.feather": ROWS.to_feather,
    "t.xpt": lambda path: pyreadstat.write_xport(ROWS.fillna({"town": ""}), path),
    "t.dta": lambda path: ROWS.fillna({"town": ""}).to_stata(path, write_index=False, version=118),
    "t.sav": lambda path: pyreadstat.write_sav(ROWS.fillna({"town": ""}), path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(name):
    WRITERS[name](Path(name))
    pd.testing.assert_frame_equal(read(name).rows, ROWS)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.pdf"])
def test_a_damaged_archive_or_an_unknown_format_is_refused_by_name(name):
    Path(name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(lacre.StudyError, match=name):
        read(name)


def test_value_labels_become_categories_and_declared_missing_codes_blanks():
    rows = pd.DataFrame({"vote": [1.0, 2, 9], "age": [30.0, 99, 50]})
    labels = {"vote": {1: "left", 2: "right", 9: "refused"}}
    pyreadstat.write_sav(
        rows, "t.sav", variable_value_labels=labels, missing_ranges={"vote": [9], "age": [99]}
    )
    found = read("t.sav")
    assert found.rows.fillna({"vote": "", "age": 0}).to_dict("list") == {
        "vote": ["left", "right", ""],
        "age": [30, 0, 50],
    }
    assert found.provenance.labelled == ["vote"]


def test_the_sheet_that_holds_the_target_is_found(write_study):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"about": ["notes"]}).to_excel(book, sheet_name="Notes", index=False)
        table().to_excel(book, sheet_name="Data", index=False)
    assert lacre.check(write_study(source="t.xlsx")).rows == 400
    with pytest.raises(lacre.StudyError, match=r"data\.sheet"):
        read("t.xlsx")


def test_a_glob_joins_files_that_differ_and_leaves_out_what_some_lack(write_study):
    table(100).to_csv("part1.csv", index=False)
    later = table(100, seed=1).drop(columns="b").rename(columns=str.upper)
    later.to_csv("part2.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    checked = lacre.check(write_study(source="part*.csv"))
    assert (checked.rows, checked.features) == (200, ["a", "colour"])
    assert finding(checked, "column_absent").columns == ["b"]


def test_an_archive_of_several_tables_asks_which():
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name in ("sp.csv", "rj.csv"):
            archive.writestr(name, "a,b\n1,2\n")
    with pytest.raises(lacre.StudyError, match=r"t\.zip/\*\.csv"):
        read("t.zip")
    assert len(read("t.zip/*.csv").rows) == 2


def test_an_archive_of_padding_is_refused_before_it_is_all_unpacked():
    member = gzip.compress(b"0" * 10**7)
    Path("t.csv.gz").write_bytes(member * 40)
    with pytest.raises(lacre.StudyError, match="unpacks to over"):
        read("t.csv.gz")


def test_a_missing_file_suggests_its_neighbour():
    Path("coups.csv").touch()
    with pytest.raises(lacre.StudyError, match=r"Did you mean 'coups\.csv'"):
        read("coup.csv")
