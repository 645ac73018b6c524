"""Files of rows to predict are read by what the model learned, and lose no row."""

import pandas as pd
import pytest
from support.reading import as_the_model_sees, learned, new_chunks, read, saved, values

import lacre
from lacre.reading.sources import read_study

TRAINING = "rate;income;day;time\n0,5;1.234,5;25/04/2020;1:02:03\n2,25;987;01/02/2020;59:30\n"


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("rate", "1.234", 1.234),
        ("rate", "1,234", 1.234),
        ("income", "1.234", 1234),
        ("day", "03/04/2020", pd.Timestamp("2020-04-03")),
        ("time", "12:30", 750),
    ],
)
def test_text_reads_the_same_in_a_frame_and_in_files_alone_and_among_words(name, cell, expected):
    schema = learned(saved(TRAINING))
    for cells in ([cell], [cell, "unknown", "none given"]):
        rows = pd.DataFrame({"id": range(len(cells)), name: cells})
        rows.to_csv("new.csv", index=False)
        rows.to_json("new.json", orient="records")
        for new in (rows, "new.csv", "new.json"):
            assert as_the_model_sees(schema, new)[name][0] == expected


def test_a_file_that_proves_another_spelling_is_read_by_its_own():
    schema = learned(saved(TRAINING))
    new = saved("income,day\n1.234,03/04/2020\n2.5,12/25/2020\nunknown,\n", "new.csv")
    seen = as_the_model_sees(schema, new)
    assert (seen["income"], seen["day"][0]) == ([1.234, 2.5, None], pd.Timestamp("2020-03-04"))


@pytest.mark.parametrize(
    "text", ["rate,id\n1,a\n,\n\n2,b\n", 'rate,id\n1, "a"\n,\n\n2,b\n', "rate\n1\n\n2\n"]
)
def test_a_blank_row_keeps_its_place(text):
    schema = learned(saved(TRAINING))
    assert as_the_model_sees(schema, saved(text, "new.csv"))["rate"] == [1, None, 2]


def test_ids_are_also_given_as_written():
    schema = learned(saved(TRAINING))
    new = saved("rate,id\n1.10,007\n1.5,12345678901234567890\n", "new.csv")
    (chunk,) = new_chunks(schema, new, verbatim=["RATE", "id"])
    assert chunk.rows["rate"].tolist() == [1.1, 1.5]
    assert chunk.verbatim.to_dict("list") == {
        "rate": ["1.10", "1.5"],
        "id": ["007", "12345678901234567890"],
    }
    pd.DataFrame({"rate": [1, 2], "id": [7, None]}).to_excel("new.xlsx", index=False)
    assert (
        new_chunks(schema, "new.xlsx", verbatim=["id"])[0].verbatim.to_csv(index=False)
        == 'id\n7\n""\n'
    )


def test_ids_keep_their_last_zeros_in_training():
    study = lacre.Study(
        data={"source": saved("item,x,y\n1.1,1.10,a\n1.10,2,b\n")}, target="y", id="item"
    )
    rows = read_study(study, None, None).rows
    assert (rows["item"].tolist(), rows["x"].tolist()) == (["1.1", "1.10"], [1.1, 2])


def test_a_frame_in_arrow_types_reads_like_one_in_numpy_types():
    rows = pd.DataFrame(
        {
            "n": [1, 2**62],
            "x": [0.5, None],
            "yes": [True, False],
            "town": ["a", None],
            "day": pd.to_datetime(["2020-04-03", None]),
            "took": pd.to_timedelta(["90s", None]),
        }
    )
    plain = read(rows).rows
    pd.testing.assert_frame_equal(read(rows.convert_dtypes(dtype_backend="pyarrow")).rows, plain)
    assert values(plain["took"]) == [90, None]
