import pandas as pd
import pytest
from support.reading import read
from support.tables import finding

import lacre
from lacre.reading.sources import read_study

ELECTED = ["ELEITO", "ELEITO POR QP", "ELEITO POR MÉDIA"]


@pytest.mark.slow
def test_one_glob_reads_three_elections_as_they_were_published(real):
    study = lacre.Study(
        data={
            "source": str(real / "domain/consulta_cand_*_SP.csv"),
            "missing": ["#NULO#", "#NULO"],
        },
        target="DS_SIT_TOT_TURNO",
        positive=ELECTED,
        split={"by": "time", "column": "ANO_ELEICAO"},
    )
    checked = lacre.check(study)
    assert [(size.rows, size.events) for size in checked.samples.values()] == [
        (3664 - 419, 169),
        (3952 - 231, 172),
        (3659 - 184, 169),
    ]
    assert checked.columns["DT_NASCIMENTO"] == "date"
    assert read_study(study, None, None).rows["DT_NASCIMENTO"][0] == pd.Timestamp("1961-07-01")
    assert finding(checked, "target_leak").columns == ["CD_SIT_TOT_TURNO"]
    assert "NR_IDADE_DATA_POSSE" in finding(checked, "column_absent").columns
    assert "NR_IDADE_DATA_POSSE" not in checked.features


def test_votes_with_a_thousands_mark_stand_beside_percentages_with_a_decimal_point(real):
    study = lacre.Study(
        data={"source": str(real / "domain/tse_prefeitos_1996.csv")}, target="Votos Nominais"
    )
    rows = read_study(study, None, None).rows
    assert rows.shape == (15_313, 10)
    assert (rows["Votos Nominais"][0], float(rows["%/Válidos"][0])) == (2583, 37.283)
    assert lacre.check(study).columns["%/Válidos"] == "number"


def test_words_among_numbers_are_counted(real):
    study = lacre.Study(
        data={"source": str(real / "domain/538_police_killings.csv")}, target="raceethnicity"
    )
    checked = lacre.check(study)
    assert checked.columns["age"] == checked.columns["share_white"] == "number"
    assert "'Unknown'" in finding(checked, "words_in_numbers").message


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("coups_next_year.csv", "coup_attempt_next_year"),
        ("ptcoups.csv", "pt_attempt"),
        ("consulta_cand_2018_SP.csv", "DS_SIT_TOT_TURNO"),
        ("tse_sp_deputados_2014_2022.csv", "eleito"),
        ("tse_prefeitos_1996.csv", "Situação"),
        ("538_police_killings.csv", "raceethnicity"),
    ],
)
@pytest.mark.slow
def test_the_study_that_init_writes_runs(real, home, name, target):
    from lacre.actions.starter.writing import write_study

    path, _kind = write_study(str(real / "domain" / name), target, None, {}, None)
    path.write_text(
        path.read_text() + "models: [{learner: lightgbm, params: {n_estimators: 15}}]\n"
    )
    result = lacre.run(path)
    assert result.model_version == 1
    assert "target_leak" not in [each.code for each in result.findings]


@pytest.mark.parametrize(
    ("name", "column", "summary", "expected"),
    [
        ("health_export.csv", "Casos", "sum", 70),
        ("census_export.csv", "Casos", "sum", 70),
        ("footnotes.xlsx", "people", lambda cells: (cells[3], cells[11]), (4321, 12345)),
        ("scales.sav", "warmth", "mean", 44.5),
        (
            "scales.sav",
            "left_right",
            lambda cells: (round(cells.mean(), 4), cells.count()),
            (5.4737, 38),
        ),
        ("scales.sav", "trust", "count", 37),
        ("three_headers.csv", "Q2", "nunique", 2),
        ("form_times.csv", "Timestamp", "min", pd.Timestamp("2023-05-01 01:10:07-03:00")),
        ("row_names.txt", "unnamed_1", list, list(range(1, 41))),
        (
            "negatives.csv",
            "balance",
            lambda cells: list(cells[:4]),
            [1861.5, -3839.5, -3586.5, -2677.5],
        ),
        ("stray_byte.csv", "town", lambda cells: cells[0], "São Tomé 0"),
        ("records.json", "age", lambda cells: list(cells[:2]), [36, 41]),
    ],
)
def test_each_saved_export_gives_its_right_value(real, name, column, summary, expected):
    options = {
        "scales.sav": {"missing": {"left_right": [99], "trust": [9]}},
        "stray_byte.csv": {"encoding": "latin-1"},
    }
    cells = read(real / "saved" / name, **options.get(name, {})).rows[column]
    assert len(cells) == 40
    assert (summary(cells) if callable(summary) else cells.agg(summary)) == expected
