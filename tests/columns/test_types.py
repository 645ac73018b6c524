import datetime
import pickle
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from support.reading import values

from lacre.columns.errors import StudyError
from lacre.columns.spelling import PLAIN, ColumnSpelling, Spelling, ValueLabels
from lacre.columns.target import class_codes, classes_in
from lacre.columns.types import ColumnType, Schema, decide_type

NUMBER, DATE = ColumnType("number"), ColumnType("date")


def typed(column_type, cells, spelling=PLAIN, dtype=object, missing=()):
    rows = pd.DataFrame({"x": pd.Series(cells, dtype=dtype)})
    return values(Schema({"x": column_type}, list(missing)).apply(rows, spelling)[0]["x"])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2,5", "NA", "(3)"], "number"),
        ([*map(str, range(20)), *["Unknown"] * 20], "number"),
        (["007", "12", "13"], "category"),
        (["1", "X", "2", "X"], "category"),
        (["3*", "4*", "5*"], "category"),
        (["TRUE", "FALSE"], "category"),
        (["2020-01-31", "31/01/2020", "2023/05/01 3:10:07 PM GMT-3"], "date"),
        ([f"name {n}" for n in range(30)], "text"),
    ],
)
def test_a_type_follows_most_of_the_cells(cells, kind):
    assert decide_type(pd.Series(cells, dtype="str")).kind == kind


def test_a_category_matches_in_any_spelling_and_an_unseen_one_is_counted():
    codes = decide_type(pd.Series(["01", "02", "SP", "SP", "sp"]))
    found = codes.apply(pd.Series([1, "2.0", " Sp", "RJ", None], dtype=object))
    assert (values(found.values), found.strange) == (["01", "02", "SP", "RJ", None], 1)


@pytest.mark.parametrize(
    "cells",
    [[True, False], [1, 0], [1.0, 0.0], ["1", "0"], ["true", "FALSE"], ["VERDADEIRO", "FALSO"]],
)
def test_truth_values_are_one_in_every_spelling(cells):
    assert typed(ColumnType("category", ["FALSE", "TRUE"]), cells) == ["TRUE", "FALSE"]
    assert typed(ColumnType("category", ["0", "1"]), cells) == ["1", "0"]
    assert typed(NUMBER, cells) == [1, 0]


def test_text_with_a_dot_is_thousands_only_in_a_column_that_wrote_them():
    cells = ["1.234", "1,234", "1.234,5", 1.234, Decimal("1.234")]
    grouped = Spelling(",", columns={"x": ColumnSpelling(grouped=True)})
    assert typed(NUMBER, cells, grouped) == [1234, 1.234, 1234.5, 1.234, 1.234]
    assert typed(NUMBER, cells, Spelling(",", columns={})) == [1.234, 1.234, 1234.5, 1.234, 1.234]
    assert typed(NUMBER, cells, Spelling(".", columns={})) == [1.234, 1234, 1234.5, 1.234, 1.234]


@pytest.mark.parametrize(
    ("column_type", "doubtful", "proof", "expected"),
    [
        (DATE, "03/04/2020", "25/04/2020", pd.Timestamp("2020-04-03")),
        (NUMBER, "1,234", "2,5", 1.234),
    ],
)
def test_what_training_left_open_is_settled_by_the_other_rows_or_refused(
    column_type, doubtful, proof, expected
):
    assert typed(column_type, [doubtful, proof])[0] == expected
    with pytest.raises(StudyError, match=f"column 'x' holds '{doubtful}'"):
        typed(column_type, [doubtful])


def test_the_order_of_dates_in_training_holds_for_a_row_alone_and_in_any_batch():
    spelling, third = Spelling(date_order="day"), pd.Timestamp("2020-04-03")
    assert typed(DATE, ["03/04/2020"], spelling) == [third]
    assert typed(DATE, ["03/04/2020", "12/25/2020"], spelling)[0] == third
    days = ColumnType("category", ["2020-03-04", "2020-04-03"])
    assert typed(days, ["03/04/2020"], spelling) == ["2020-04-03"]


@pytest.mark.parametrize(
    ("column_type", "cell", "arrow", "expected"),
    [
        (NUMBER, 7, pa.int64(), 7),
        (NUMBER, 7, pa.uint8(), 7),
        (NUMBER, True, pa.bool_(), 1),
        (NUMBER, Decimal("1.234"), pa.decimal128(6, 3), 1.234),
        (NUMBER, datetime.timedelta(minutes=1), pa.duration("s"), 60),
        (ColumnType("category", ["07"]), 7, pa.int64(), "07"),
        (ColumnType("category", ["a"]), "a", pa.dictionary(pa.int8(), pa.string()), "a"),
        (DATE, datetime.date(2020, 4, 3), pa.date32(), pd.Timestamp("2020-04-03")),
        (DATE, 0, pa.timestamp("s", "America/Sao_Paulo"), pd.Timestamp("1969-12-31 21:00")),
    ],
)
def test_arrow_types_read_like_the_others(column_type, cell, arrow, expected):
    cells = pd.arrays.ArrowExtensionArray(pa.array([cell, None], arrow))
    assert typed(column_type, cells, Spelling(","), dtype=None, missing=[-9]) == [expected, None]


def test_a_number_beyond_what_learners_hold_is_blank_and_counted():
    found = NUMBER.apply(pd.Series([1.7e308, -3.4e38, float("inf"), 1e30]))
    assert (values(found.values), found.strange) == ([None, None, None, 1e30], 3)


def test_codes_and_labels_of_a_survey_stand_for_each_other():
    labels = {"0": "Cold", "100": "Warm", "998": "Refused"}
    scale, category = (
        Spelling(columns={"x": ColumnSpelling(labels=ValueLabels(labels, each, ["998"]))})
        for each in (True, False)
    )
    cells = ["Cold", 100, 998, "Refused"]
    assert typed(NUMBER, cells, scale) == [0, 100, None, None]
    assert typed(ColumnType("category", ["Cold", "Warm"]), cells, category) == [
        "Cold",
        "Warm",
        None,
        None,
    ]


def test_a_used_type_pickles_to_plain_values():
    colours = ColumnType("category", ["1", "red"])
    colours.apply(pd.Series(["red", "1.0", "blue"]))
    pickled = pickle.dumps(Schema({"x": colours}))
    assert b"pandas" not in pickled
    assert b"numpy" not in pickled
    assert typed(pickle.loads(pickled).types["x"], ["RED", 1.0]) == ["red", "1"]


def test_a_target_knows_its_classes_in_any_spelling():
    assert classes_in(pd.Series(["Sim", "sim ", "Sim", "Não", None])) == {"Não": 1, "Sim": 3}
    words = ["Não", "Sim"]
    assert class_codes(pd.Series(["SIM", "não", "talvez", None]), words).tolist() == [1, 0, -1, -1]
    assert class_codes(pd.Series([1, 0]), [False, True]).tolist() == [1, 0]
    assert class_codes(pd.Series(["TRUE", "FALSE"]), [0, 1]).tolist() == [1, 0]
