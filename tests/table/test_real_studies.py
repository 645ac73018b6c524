"""The two studies of the manual, from raw files, against plain pandas."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.manual import blocks, follow

import lacre
from lacre.cli.main import app


def saved(page, real, pattern):
    for file in (real / "domain").glob(pattern):
        shutil.copy(file, ".")
    text = blocks(page, "yaml")[0]
    name = text.splitlines()[0].removeprefix("# ")
    Path(name).write_text(text, "utf-8")
    return name


def checked_table(study):
    app(["check", study, "--table", "built.parquet"], standalone_mode=False)
    return pd.read_parquet("built.parquet")


def same(found, expected, keys, columns):
    both = found.merge(expected, on=keys, suffixes=("", "_expected"), validate="1:1")
    assert len(both) == len(found)
    for name in columns:
        np.testing.assert_allclose(*(both[n].astype(float) for n in (name, f"{name}_expected")))


def candidates():
    rows = pd.concat(
        pd.read_csv(f"consulta_cand_{year}_SP.csv", sep=";", encoding="latin1")
        for year in (2014, 2018, 2022)
    )
    rows = rows[rows["DS_CARGO"].str.startswith("DEPUTADO")].reset_index(drop=True)
    renamed = {"PMDB": "MDB", "PR": "PL", "PRB": "REPUBLICANOS", "PPS": "CIDADANIA", "PTN": "PODE"}
    renamed |= {"PEN": "PATRIOTA", "PT do B": "AVANTE", "PSDC": "DC", "PTC": "AGIR"}
    renamed |= {"SD": "SOLIDARIEDADE", "DEM": "UNIÃO", "PSL": "UNIÃO"}
    born, vote = (
        pd.to_datetime(rows[n], format="%d/%m/%Y") for n in ("DT_NASCIMENTO", "DT_ELEICAO")
    )
    result = rows["DS_SIT_TOT_TURNO"]
    rows = rows.assign(
        SG_PARTIDO=rows["SG_PARTIDO"].replace(renamed),
        age=vote.dt.year - born.dt.year - (vote.dt.strftime("%m%d") < born.dt.strftime("%m%d")),
        elected=result.str.startswith("ELEITO").astype(float).mask(result.str.startswith("#NULO")),
    )
    for name, per, how in (
        ("party_record", "SG_PARTIDO", "mean"),
        ("won_last_time", "NR_CPF_CANDIDATO", "max"),
    ):
        before = rows.groupby([per, "ANO_ELEICAO"])["elected"].agg(how).rename(name).reset_index()
        rows = rows.merge(before.eval("ANO_ELEICAO = ANO_ELEICAO + 4"), how="left")
    return rows


def coups():
    rows = pd.read_csv("ptcoups.csv")
    wide = rows.pivot(index="year", columns="gwcode", values="pt_attempt")
    years = wide.mul(wide.index, axis=0).where(wide == 1)
    ahead = wide.shift(-1) + wide.shift(-2) + wide.shift(-3)
    # A country whose last year in the table had an attempt has its answer all the same.
    last = wide.apply(pd.Series.last_valid_index)
    to_go = wide.mul(0).rsub(last, axis=1).sub(wide.index, axis=0)
    ended = to_go.isin([1, 2]) & (years.max() == last) & (to_go.index <= 2016)[:, None]
    made = {
        "pt_attempt": ahead.clip(upper=1).mask(ended, 1),
        "pt_attempt_now": wide,
        "coups_last5": wide.rolling(5, min_periods=1).sum(),
        "peace_years": years.ffill().rsub(wide.index, axis=0),
    }
    long = pd.DataFrame({name: table.stack() for name, table in made.items()}).reset_index()
    return rows[["gwcode", "year"]].merge(long)


CANDIDATE = ["ANO_ELEICAO", "SQ_CANDIDATO"]
BUILT_FOR_DEPUTIES = ["elected", "age", "party_record", "won_last_time"]
BUILT_FOR_COUPS = ["pt_attempt", "pt_attempt_now", "coups_last5", "peace_years"]


def test_the_deputies_table_is_what_pandas_builds(real, home):
    found = checked_table(saved("docs/guide/ranking.md", real, "consulta_cand_*"))
    expected = candidates().dropna(subset="elected").query("ANO_ELEICAO < 2022")
    assert len(found) == len(expected)
    assert sorted(found["SG_PARTIDO"]) == sorted(expected["SG_PARTIDO"])
    assert found.groupby("sample")["elected"].sum().to_dict() == {"train": 164, "test": 164}
    same(found, expected, CANDIDATE, BUILT_FOR_DEPUTIES)


def test_the_coups_table_is_what_pandas_builds(real, home):
    found = checked_table(saved("docs/guide/forecasting.md", real, "ptcoups.csv"))
    same(found, coups(), ["gwcode", "year"], BUILT_FOR_COUPS)
    last = found.groupby("sample")["year"].max()
    assert last["train"] + 3 <= 1990
    assert last["test"] + 3 < 2005


@pytest.mark.slow
def test_the_deputies_page_runs_and_predicts_from_the_raw_file(real, home):
    study = saved("docs/guide/ranking.md", real, "consulta_cand_*")
    follow("docs/guide/ranking.md")
    result = lacre.run(study)
    run, on_test = result.run_dir, result.entry("persistence").metrics["precision_at_top"]
    again = candidates().query("ANO_ELEICAO == 2018 and won_last_time == 1")["elected"].sum()
    assert on_test.value >= again / 164 > 0.3
    assert result.validation.persistence["precision_at_top"].value == pytest.approx(98 / 164)
    same(pd.read_parquet(f"{run}/validation.parquet"), candidates(), CANDIDATE, BUILT_FOR_DEPUTIES)
    final = pd.read_parquet(f"{run}/validation_predictions.parquet")
    same(
        final,
        pd.read_csv("seats.csv").drop_duplicates(CANDIDATE),
        CANDIDATE,
        ["probability_True"],
    )
    listed = pd.read_csv("seats.csv").query("selected").merge(candidates(), on=CANDIDATE)
    assert sorted(listed.groupby("DS_CARGO_y").size()) == [70, 94]
    assert listed["NM_URNA_CANDIDATO_x"].tolist() == listed["NM_URNA_CANDIDATO_y"].tolist()
    assert listed["elected"].mean() > 0.3
    chances = pd.read_csv("seats.csv").groupby("DS_CARGO")["seat_probability"].sum()
    assert chances[["DEPUTADO FEDERAL", "DEPUTADO ESTADUAL"]].tolist() == pytest.approx([70, 94])
    won = candidates().query("ANO_ELEICAO == 2022").groupby(["DS_CARGO", "SG_PARTIDO"])["elected"]
    assert {(each.group, each.name): each.won for each in result.lists if each.won} == {
        (f"2022, {office}", party): seats for (office, party), seats in won.sum().items() if seats
    }


@pytest.mark.slow
def test_the_forecasting_page_forecasts_the_rows_whose_future_is_incomplete(real, home):
    saved("docs/guide/forecasting.md", real, "ptcoups.csv")
    follow("docs/guide/forecasting.md")
    forecast, expected = pd.read_csv("three_years.csv"), coups()
    waiting = expected[expected["year"] == 2019]
    both = forecast.merge(waiting, on=["gwcode", "year"], validate="1:1")
    assert len(both) == len(forecast) == len(waiting)
    risk = both.groupby(both["coups_last5"] > 0)["probability_1"].mean()
    assert risk[True] > 2 * risk[False]
    countries = pd.read_csv("watch_list.csv").query("year == 2019")
    watched = countries.query("selected")
    assert set(watched["gwcode"]) == set(countries.nlargest(10, "probability_1")["gwcode"])
    assert set(watched["reason_1"]) <= {
        "coups_last5",
        "coups_ever",
        "peace_years",
        "pt_attempt_now",
    }
    assert (watched["reason_1_effect"] > 0).all()
