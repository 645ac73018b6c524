import pandas as pd
import pyreadstat
import pytest
from support.reading import as_the_model_sees, learned, read, said, values

ROWS = pd.DataFrame(
    {
        "warmth": [0, 100, 15, 50, 85, 998, -9, 40],
        "side": [0, 10, 5, 3, 7, 99, 5, 2],
        "trust": [1, 2, 3, 9, 1, 2, 3, 1],
        "age": [18, 30, 45, 99, 22, 61, 35, 50],
        "mood": [-2, 2, 0, 1, 0, 1, 0, 1],
    }
)
LABELS = {
    "warmth": {
        0: "Very cold",
        100: "Very warm",
        998: "998. Never heard of him",
        -9: "-9. Breakoff",
    },
    "side": {0: "0 - Left", 5: "5", 10: "10 - Right", 99: "Não sabe"},
    "trust": {1: "1. None", 2: "2. Some", 3: "3. Much", 9: "9. Refused"},
    "age": {99: "99 or more"},
    "mood": {-2: "Bad", 2: "Good"},
}


def written(rows=ROWS, name="t.sav"):
    write = pyreadstat.write_sav if name.endswith("sav") else pyreadstat.write_dta
    write(rows, name, variable_value_labels=LABELS, column_labels={"warmth": "Feeling, 0 to 100"})
    return name


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_a_scale_stays_a_number_with_its_ends_and_without_its_non_answers(name):
    found = read(written(name=name))
    assert {name: values(column) for name, column in found.rows.items()} == {
        "warmth": [0, 100, 15, 50, 85, None, None, 40],
        "side": [0, 10, 5, 3, 7, None, 5, 2],
        "trust": [LABELS["trust"][code] for code in ROWS["trust"]],
        "age": ROWS["age"].tolist(),
        "mood": ROWS["mood"].tolist(),
    }
    assert found.provenance.labelled == ["trust"]
    assert found.provenance.variable_labels == {"warmth": "Feeling, 0 to 100"}
    assert said(found)["no_answer_read_as_blank"].columns == ["warmth", "side"]


@pytest.mark.parametrize("missing", [{"Trust": [9]}, {"trust": "9. refused"}, [9]])
def test_missing_names_a_code_or_its_label(missing):
    rows = read(written(), missing=missing).rows
    assert rows["trust"].isna().tolist() == (ROWS["trust"] == 9).tolist()


def test_a_code_that_is_missing_in_one_column_is_a_value_in_another():
    rows = read(written(), missing={"trust": [3]}).rows
    assert (rows["trust"].isna().sum(), rows["side"][3]) == (2, 3)


def test_a_row_reads_the_same_alone_in_a_batch_as_codes_and_as_labels():
    schema = learned(written(), missing={"trust": [9]})
    expected = as_the_model_sees(schema, written(name="new.sav"))
    assert expected["warmth"] == [0, 100, 15, 50, 85, None, None, 40]
    assert expected["trust"][2:4] == ["3. Much", None]
    assert as_the_model_sees(schema, ROWS) == expected
    assert as_the_model_sees(schema, pd.read_spss("new.sav")) == expected
    for place in (0, 3, 5):
        alone = as_the_model_sees(schema, written(ROWS.iloc[[place]], "one.dta"))
        assert alone == {name: [cells[place]] for name, cells in expected.items()}
