"""A ledger of format 1 knows its rows by the values that release 3b86287 read.

Each expected value was computed by that release: a digest of the fingerprints of the file's rows.
"""

import hashlib
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from lacre.columns.fingerprints import row_hashes
from lacre.reading.request import Request
from lacre.reading.sources import read_table

MINUS = "\N{MINUS SIGN}"
TEXTS = {
    "signs.csv": "n;cases\n1.234;-\n2,5;3\n7;X\n" + "8;4\n" * 30 + "Fonte: IBGE\n",
    "negatives.csv": "a;b\n(1.234,5);1\n5-;2\n7,5;3\n",
    "marks.csv": "a,b\n4321(1),1:02:03\n7,0:00:09\n8,2:00:00\n",
    "times.csv": "at,b\n2023/05/01 3:10:07 PM GMT-3,1\n2023/05/02 3:10:07 AM GMT-3,2\n",
    "utf8.csv": "balance,y\n" + f'"1,861.50",yes\n"(3,839.50)",no\n"{MINUS}3,586.50",no\n' * 10,
}
RELEASED = {
    "signs.csv": "1598bc054dcf",
    "negatives.csv": "00fbe196175d",
    "marks.csv": "29331318355f",
    "times.csv": "d747d17111b3",
    "utf8.csv": "0329d592cf7b",
    "scales.sav": "a3b8bf0520ea",
}


def written(name):
    if name in TEXTS:
        Path(name).write_text(TEXTS[name], "utf-8")
    else:
        rows = pd.DataFrame({"warmth": [*range(0, 105, 5), 998], "side": [0, 3] * 10 + [10, 99]})
        labels = {"warmth": {0: "Cold", 998: "998. DK"}, "side": {0: "Left", 99: "Refused"}}
        pyreadstat.write_sav(rows, name, variable_value_labels=labels)
    return read_table(name, Path.cwd(), Request(), None)


def digest(rows):
    return hashlib.sha256(row_hashes(rows, list(rows)).astype("<u8").tobytes()).hexdigest()[:12]


@pytest.mark.parametrize("name", RELEASED)
def test_rows_that_are_now_read_differently_are_also_given_as_they_were(name):
    table = written(name)
    assert digest(table.rows) != RELEASED[name]
    assert digest(table.first_reading) == RELEASED[name]


def test_an_ordinary_file_is_read_once():
    Path("t.csv").write_text("town;x;day\nItaú;1,5;25/04/2020\nSão Tomé;NA;01/02/2020\n", "utf-8")
    assert read_table("t.csv", Path.cwd(), Request(), None).first_reading is None
