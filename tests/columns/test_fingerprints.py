"""Ledgers store these hashes. The expected values were computed by release 3b86287."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lacre.columns.fingerprints import cell_hashes, numbered, row_hashes

RELEASED = json.loads((Path(__file__).parent / "released_hashes.json").read_text("utf-8"))
BLANK = "0000006c61637265"


def spelt(hashes):
    return [f"{each:016x}" for each in hashes]


@pytest.mark.parametrize("dtype", ["str", object, "category", "string[pyarrow]"])
def test_text_hashes_as_it_did_in_the_first_release(dtype):
    hashes = cell_hashes(pd.Series(list(RELEASED), dtype=dtype))
    assert dict(zip(RELEASED, spelt(hashes), strict=True)) == RELEASED


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([5, 10**15]), [RELEASED["5"], "18e6de76b76ad296"]),
        (pd.Series([5, 10**15], dtype="int64[pyarrow]"), [RELEASED["5"], "18e6de76b76ad296"]),
        (pd.Series([-0.0, np.inf, np.nan, 1.234]), ["0" * 16, BLANK, BLANK, RELEASED["1.234"]]),
        (pd.Series([True, False]), [RELEASED["TRUE"], "202dca2a2df73c73"]),
        (pd.Series(pd.to_datetime(["2020-04-03", None])), [RELEASED["2020-04-03"], BLANK]),
        (pd.Series(pd.to_timedelta([3723], unit="s")), ["0c0eb7dd7b7ba48e"]),
    ],
)
def test_typed_cells_hash_as_they_did_in_the_first_release(column, expected):
    assert spelt(cell_hashes(column)) == expected


def test_rows_and_their_repeats_hash_as_they_did_in_the_first_release():
    rows = row_hashes(pd.DataFrame({"a": [1, 1, 2], "b": ["x", "x", "y"]}), ["a", "b"])
    assert spelt(rows) == ["8ace4fa7c37f7624", "8ace4fa7c37f7624", "bb6f07d5f8494620"]
    assert spelt(numbered(rows)) == ["dd9b312d9d020389", "ecd8fefd8d18c062", "1f41f76c237d477d"]
