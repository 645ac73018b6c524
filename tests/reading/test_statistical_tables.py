"""Exports with notes, totals, more header lines and signs in place of numbers."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from support.reading import as_the_model_sees, learned, new_chunks, read, said, saved, values

import lacre

HEADER = ["Município", "Pessoas", "Casos"]
BODY = [[f"Vila {n}", 1000 + n, n % 3 or "-"] for n in range(12)]
TOTAL = ["Total", 12066, 12]
NOTES = {
    "tabnet": [
        TOTAL,
        [" Fonte: SINAN"],
        ["Notas:"],
        [],
        ["Dados de 2019; sujeitos a revisão"],
        ["&"],
    ],
    "sidra": [
        ["Fonte: IBGE"],
        [],
        ["Legenda"],
        ["Símbolo", "Significado"],
        ["-", "Zero absoluto"],
        ["0", "Zero arredondado"],
    ],
    "commas": [["Source: IBGE", " Census", " 2010", " table 7", " revised"]] * 2,
    "footnotes": [["(1) Inclui a zona rural."], ["(2) Estimativa", "de 2019"]],
    "total": [TOTAL],
}


def table(rows, separator=";"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def written(rows, way):
    if way == "xlsx":
        pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
            "t.xlsx", header=False, index=False, startcol=1
        )
        return "t.xlsx"
    if way == "padded":
        rows = [row + [""] * (3 - len(row)) for row in rows]
    return saved(
        table(rows, "," if way == "commas" else ";").encode(
            "utf-16" if way == "utf-16" else "cp1252"
        )
    )


@pytest.mark.parametrize("way", ["semicolons", "commas", "padded", "utf-16", "xlsx"])
@pytest.mark.parametrize("below", NOTES)
def test_what_stands_below_a_table_is_left_out_and_its_dashes_are_zero(below, way):
    found = read(written([["Casos por município"], HEADER, *BODY, *NOTES[below]], way))
    assert found.rows.to_dict("list") == {
        "Município": [row[0] for row in BODY],
        "Pessoas": list(range(1000, 1012)),
        "Casos": [0, 1, 2] * 4,
    }
    findings = said(found)
    assert ("total_row_left_out" in findings) == (TOTAL in NOTES[below])
    assert ("notes_left_out" in findings) == (below != "total")
    assert findings["dash_read_as_zero"].columns == ["Casos"]


def test_notes_and_a_total_are_found_below_a_file_that_comes_in_chunks(monkeypatch):
    monkeypatch.setattr("lacre.reading.delimited._BLOCK", 1 << 16)
    body = [[f"Vila\n{n}, centro", n, "-"] for n in range(20_000)]
    name = saved(table([HEADER, *body, ["Total", sum(range(20_000)), "-"], ["Fonte: IBGE"]]))
    chunks = new_chunks(learned(name), name)
    rows = pd.concat([chunk.rows for chunk in chunks])
    assert len(chunks) > 2
    assert (rows["Pessoas"].tolist(), set(rows["Casos"])) == (list(range(20_000)), {0})


@pytest.mark.parametrize(
    "last",
    [
        ["Total", 5, 1],
        ["Fonte Boa", 5, 1],
        ["Fonte: Boa", 5, ""],
        ["Santa Rita do Sapucaí", "", ""],
        ["Vila 99", "...", "X"],
    ],
)
def test_a_last_row_that_only_resembles_a_note_or_a_total_stays(last):
    body = [[f"São José da Vila Nova {n}", 1000 + n, n] for n in range(12)]
    assert read(saved(table([HEADER, *body, last]))).rows["Município"].iloc[-1] == last[0]


def test_a_first_row_for_the_whole_country_goes_only_if_it_sums_the_rest():
    assert len(read(saved(table([HEADER, ["Brasil", 12066, 12], *BODY]))).rows) == 12
    assert len(read(saved(table([HEADER, ["Brasil", 99999, 7], *BODY]))).rows) == 13


def test_where_the_end_cannot_be_told_the_message_gives_the_last_row():
    name = saved(table([HEADER, *BODY, ["Fonte: IBGE"], ["Anexo", 1, 2], ["Outro", 3, 4]]))
    with pytest.raises(lacre.StudyError, match=r"line 14 .* data\.last_row: 13"):
        read(name)
    found = read(name, last_row=13)
    assert (len(found.rows), "3 in all" in said(found)["notes_left_out"].message) == (12, True)
    assert len(read(written([HEADER, *BODY], "xlsx"), last_row=5).rows) == 4


def test_the_study_may_keep_a_total_row():
    assert len(read(saved(table([HEADER, *BODY, TOTAL])), last_row=14).rows) == 13


def test_a_dash_is_zero_only_where_the_file_or_the_study_says_so():
    bare = saved(table([HEADER, *BODY]))
    assert values(read(bare).rows["Casos"])[:2] == ["-", "1"]
    assert "data.dash" in said(read(bare))["dash_unclear"].remedy
    assert values(read(bare, dash="zero").rows["Casos"])[:2] == [0, 1]
    assert values(read(bare, dash="missing").rows["Casos"])[:2] == [None, 1]
    legend = saved(table([HEADER, *BODY, ["Fonte: IBGE"], ["-", "Dado não disponível"]]))
    assert values(read(legend).rows["Casos"])[:2] == [None, 1]
    cited = saved(table([HEADER, *BODY, ["Fonte: IBGE"]]))
    assert values(read(cited, missing=["-"]).rows["Casos"])[:2] == ["-", "1"]
    accounts = saved("balance,y\n(5.50),a\n-,b\n7.25,a\n")
    assert values(read(accounts).rows["balance"]) == [-5.5, 0, 7.25]


def test_signs_for_unknown_are_blank_however_many_they_are():
    cells = ["1,5", "...", "..", "X", "-", "X", "..."]
    found = read(saved(table([["a", "b"], *enumerate(cells)])))
    assert values(found.rows["b"]) == [1.5, None, None, None, 0, None, None]
    assert "5 in all" in said(found)["symbols_read_as_blank"].message
    assert read(saved("game,result\na,1\nb,X\nc,2\n")).rows["result"].tolist() == ["1", "X", "2"]


def test_footnote_marks_leave_numbers_but_not_labels():
    rows = [["n", "hotel"], ["4321(1)", "3*"], ["7", "4*"], ["8", "5*"], ["9", "3*"], ["(2)", "4*"]]
    found = read(saved(table(rows)))
    assert values(found.rows["n"]) == [4321, 7, 8, 9, None]
    assert found.rows["hotel"][0] == "3*"
    assert "'4321(1)' is 4321" in said(found)["footnote_marks_removed"].message


@pytest.mark.parametrize(
    "lines",
    [
        [["Town", "How many live here?", "Cases"], ['{"ImportId":"QID1"}'] * 3],
        [["Name of the town", "How many live here?", "And ill"]],
        [["", "(pessoas)", "(n)"]],
        [["Município", "2022", "2022"]],
    ],
)
def test_more_header_lines_are_not_rows(lines):
    found = read(saved(table([HEADER, *lines, *BODY[:6], HEADER, *BODY[6:]])))
    assert found.rows["Pessoas"].tolist() == list(range(1000, 1012))
    assert f"{len(lines) + 1} in all" in said(found)["header_lines_left_out"].message
    assert found.provenance.variable_labels["Pessoas"] == lines[0][1]


def test_the_full_header_is_found_below_a_short_one():
    rows = [["Tabela 1"], ["Cód.", "Município", "Ano x Variável"], ["Cód.", *HEADER]]
    found = read(saved(table([*rows, *([n, *row] for n, row in enumerate(BODY))])))
    assert list(found.rows) == ["Cód.", *HEADER]


def test_a_first_row_of_unknowns_is_a_row():
    assert len(read(saved(table([HEADER, ["Vila X", "Unknown", "Unknown"], *BODY]))).rows) == 13


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
@pytest.mark.parametrize("quote", ['"', ""])
def test_the_header_of_write_table_is_one_cell_short(separator, quote):
    lines = [
        ["'age'", "'voted'"],
        ["'1'", "36", "'yes'"],
        ["'2'", "NA", "'no'"],
        ["'3'", "41", "'no'"],
    ]
    text = "".join(separator.join(line).replace("'", quote) + "\n" for line in lines)
    rows = read(saved(text, "t.txt"), expected=["voted"]).rows
    assert [values(rows[name]) for name in ("unnamed_1", "age")] == [[1, 2, 3], [36, None, 41]]


def test_an_unquoted_decimal_comma_is_not_taken_for_row_names():
    with pytest.raises(lacre.StudyError, match="line 2 has 3 cells"):
        read(saved("id,x\n1,2,5\n2,3,5\n3,4,5\n"), expected=["x"])


def test_new_rows_are_read_as_the_statistical_table_was():
    schema = learned(saved(table([HEADER, *BODY, ["Fonte: IBGE"]])))
    rows = [["Vila 1", "12 (1)", "-"], ["Vila 2", "(5)", "X"]]
    for new in (saved(table([HEADER, *rows]), "new.csv"), pd.DataFrame(rows, columns=HEADER)):
        seen = as_the_model_sees(schema, new)
        assert (seen["Pessoas"], seen["Casos"]) == ([12, -5], [0, None])


def areas(count=12):
    rng = np.random.default_rng(0)
    figures = {name: rng.integers(1, 900, count) for name in ("men", "women")}
    return pd.DataFrame({"area": [f"Area {n}" for n in range(count)], "year": 2020, **figures})


@pytest.mark.parametrize("label", ["All areas", "Região Sul", None])
@pytest.mark.parametrize(("count", "more"), [(3, {}), (40, {"rate": 1.5, "mean": 2.5})])
@pytest.mark.parametrize("place", ["first", "last"])
def test_a_row_that_adds_up_the_others_is_a_total_whatever_its_name(label, count, more, place):
    rows = areas(count).assign(**{n: np.linspace(1, 3, count) for n in more})
    total = pd.DataFrame([{"area": label, "year": 2020, **rows[["men", "women"]].sum(), **more}])
    both = pd.concat([total, rows] if place == "first" else [rows, total])
    table = read(saved(both.to_csv(index=False)))
    assert table.rows["area"].tolist() == rows["area"].tolist()
    assert [each.rule for each in table.provenance.adjustments] == ["total"]


def test_a_row_that_is_the_sum_in_one_column_of_two_is_data():
    rows = areas()
    rows.loc[11, "men"] = rows["men"][:11].sum()
    assert len(read(saved(rows.to_csv(index=False))).rows) == 12


def test_sparse_counts_do_not_add_up_by_chance():
    for seed in range(30):
        counts = np.random.default_rng(seed).poisson(0.3, (12, 8))
        assert len(read(saved(pd.DataFrame(counts).add_prefix("w").to_csv(index=False))).rows) == 12


@pytest.mark.parametrize(("line", "rows"), [(",,-,-", 12), (",,n,n", 12), ("Area X,,-,-", 13)])
def test_a_line_of_units_below_the_header_is_no_row(line, rows):
    header, *body = areas().to_csv(index=False).splitlines()
    assert len(read(saved("\n".join([header, line, *body]))).rows) == rows


def test_aligned_numbers_are_columns_and_a_list_of_names_is_not():
    rows = read(saved(" id  day  paid\n 01 19970101  11.7\n 02 19970112   2.0\n", "t.txt")).rows
    assert values(rows["paid"]) == [11.7, 2.0]
    assert list(read(saved("full name\nAna Lima\nRui Melo\n", "t.txt")).rows) == ["full name"]
