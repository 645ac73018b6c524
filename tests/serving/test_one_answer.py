"""One raw row gets one answer: by every route, in every type, in a batch of any size."""

import json
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.tables import panel, study, table

import lacre
from lacre.records.mlflow_client import mlflow

SIZES = (1, 3, 8)


def people(count, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "who": [f"{seed}.{n}0" for n in range(count)],
            "rate": rng.uniform(1, 9, count).round(3),
            "age": rng.integers(18, 90, count),
            "owner": rng.random(count) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, count), "D"),
            "party": rng.choice(["PT", "PL", "MDB"], count),
        }
    )
    signal = rows["rate"] + rows["age"] / 20 + 2 * rows["owner"] + rows["day"].dt.month / 3
    return rows.assign(y=signal + (rows["party"] == "PT") + rng.normal(0, 0.3, count))


def brazilian(rows, path):
    spelt = rows.assign(owner=rows["owner"].map({True: "TRUE", False: "FALSE"}))
    spelt.to_csv(path, index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    return path


def retyped(rows):
    """The same values, as other programs hold them."""
    day, rate = rows["day"], rows["rate"]
    yield "objects", rows.astype(object)
    yield "categories", rows.astype("category")
    yield "nullable", rows.convert_dtypes()
    yield "arrow", rows.convert_dtypes(dtype_backend="pyarrow")
    yield "decimals", rows.assign(rate=[Decimal(str(v)) for v in rate], day=day.dt.date)
    yield "ones", rows.assign(owner=rows["owner"].astype(int), age=rows["age"].astype(float))
    yield "plain text", rows.astype(str)
    commas = rate.astype(str).str.replace(".", ",")
    yield "local text", rows.astype(str).assign(rate=commas, day=day.dt.strftime("%d/%m/%Y"))


def batches(rows, size):
    return [rows[start : start + size] for start in range(0, min(len(rows), 2 * size), size)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("one_answer")
    shutil.copy(empty_store, folder)
    brazilian(people(400, 1).assign(who=lambda t: "p" + t["who"]), folder / "people.csv")
    keys = {"data": {"source": "people.csv"}, "target": "y", "id": "who", "models": ["linear"]}
    (folder / "s.yaml").write_text(json.dumps({**keys, "score": {"source": "new.csv"}}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACRE_HOME", str(folder))
        lacre.run(folder / "s.yaml")
        new = people(8, 2).drop(columns="y")
        new.loc[:1, ["rate", "day"]] = [[1.234, pd.Timestamp("2020-04-03")]] * 2
        yield folder / "s.yaml", new, lacre.predict(folder / "s.yaml", new)["prediction"].to_numpy()


def wrong(answers, expected):
    return [
        name
        for name, found in answers
        if not np.allclose(values := pd.concat(found)["prediction"], expected[: len(values)])
    ]


def test_the_reference_answer_is_the_true_signal(trained):
    _, new, expected = trained
    signal = new["rate"] + new["age"] / 20 + 2 * new["owner"] + new["day"].dt.month / 3
    assert expected == pytest.approx(signal + (new["party"] == "PT"), abs=1)


def test_frames_pyfunc_and_the_endpoint_agree_in_every_type_and_batch(trained):
    from mlflow.pyfunc.scoring_server import invocations

    path, new, expected = trained
    served = mlflow().pyfunc.load_model(str(next(path.parent.rglob("MLmodel")).parent))

    def endpoint(rows, form):
        sent = rows.to_dict(form, **({"index": False} if form == "split" else {}))
        body = json.dumps({f"dataframe_{form}": sent}, default=str)
        reply = invocations(body, "application/json", served, served.metadata.get_input_schema())
        return pd.DataFrame(json.loads(reply.response)["predictions"])

    routes = {
        "python": lambda rows: lacre.predict(path, rows),
        "pyfunc": served.predict,
        "records": lambda rows: endpoint(rows, "records"),
        "split": lambda rows: endpoint(rows, "split"),
    }
    answers = [
        ((route, kind, size), [ask(batch) for batch in batches(rows, size)])
        for kind, rows in [("native", new), *retyped(new)]
        for route, ask in routes.items()
        for size in SIZES
    ]
    assert wrong(answers, expected) == []


def test_files_and_scorings_agree_in_every_format_and_batch(trained):
    path, new, expected = trained
    writers = {
        "plain.csv": lambda rows, file: rows.to_csv(file, index=False),
        "local.csv": brazilian,
        "new.parquet": lambda rows, file: rows.astype({"party": "category"}).to_parquet(file),
        "new.xlsx": lambda rows, file: rows.to_excel(file, index=False),
        "new.jsonl": lambda rows, file: rows.astype({"day": str}).to_json(
            file, orient="records", lines=True
        ),
        "new.dta": lambda rows, file: rows.astype({"party": "category"}).to_stata(file),
    }

    def from_file(rows, file):
        writers[file](rows, file)
        found = lacre.predict(path, file)
        assert found["who"].tolist() == rows["who"].tolist()
        return found

    def from_scoring(rows):
        brazilian(rows, path.with_name("new.csv"))
        return pd.read_csv(lacre.score(path).output)

    answers = [
        ((file, size), [from_file(batch, file) for batch in batches(new, size)])
        for file in writers
        for size in SIZES
    ]
    answers += [(("score", size), [from_scoring(new[:size])]) for size in SIZES]
    assert wrong(answers, expected) == []


@pytest.mark.slow
def test_the_command_keeps_a_blank_row_in_place_and_ids_as_they_came(trained):
    path, new, expected = trained
    ids = ["1.10", "007", "12345678901234567890", None, "1e5"]
    lines = brazilian(new[:4].assign(who=[*filter(None, ids)]), Path("in.csv")).read_text().split()
    Path("in.csv").write_text("\n".join([*lines[:4], ";;;;;", lines[4]]))
    command = [sys.executable, "-m", "lacre", "predict", path, "in.csv", "-o", "out.xlsx"]
    subprocess.run([*command, "--carry", "day"], check=True, env=os.environ)
    head, *rows = openpyxl.load_workbook("out.xlsx").active.values
    assert head[:3] == ("who", "day", "prediction")
    assert [row[0] for row in rows] == ids
    assert rows[0][1] == "03/04/2020"
    assert [row[2] for row in rows if row[0]] == pytest.approx(expected[:4])


def test_a_value_far_beyond_the_training_rows_is_named(trained, caplog):
    path, new, _ = trained
    found = lacre.predict(path, new.assign(age=[30, 95, 99999, 40, 50, 60, 70, 80]))
    assert found.attrs["outside_training_range"] == {"age": 1}
    assert "outside_training_range: 'age'" in caplog.text
    assert "row 3" in caplog.text


def test_a_version_predicts_by_the_study_that_made_it(home, write_study):
    rows = panel(task="regression")
    keys = {"models": ["linear"], "split": {"by": "time", "column": "year"}}
    path = write_study(rows, entity="unit", features={"lags": {"a": 1, "y": 2}}, **keys)
    lacre.run(path)
    by_unit = rows.groupby("unit")
    lagged = rows.assign(a_lag1=by_unit["a"].shift(1), y_lag2=by_unit["y"].shift(2))
    expected = lacre.predict(path, lagged, version=1)
    write_study(entity="colour", clean={"keep": {"colour": "red"}}, **keys)
    found = lacre.predict(path, rows, version=1)
    assert found.pop("problem").notna().equals(lagged["y_lag2"].isna())
    pd.testing.assert_frame_equal(found, expected.drop(columns="problem"))


def test_ranks_reasons_and_derived_columns_come_by_every_route(home):
    rows = table(900).assign(who=range(900), state=["SP", "RJ", "GB"] * 300)
    plan = study(
        id="who",
        recode={"state": {"GB": "RJ"}, "colour": {"red": "blue", "blue": "red"}},
        derive={"twice": "2 * a"},
        features={"include": ["twice", "colour"]},
        ranking={"top": 2, "per": "state"},
    )
    lacre.run(plan, rows)
    new = rows[:30].drop(columns="y")
    found = lacre.predict(plan, new, version=1, carry="b", sort=True, reasons=1)
    states = new["state"].replace("GB", "RJ")
    ranks = found["probability_1"].groupby(states).rank(ascending=False)
    assert found["rank"].tolist() == ranks.tolist() == [*range(1, 21), *range(1, 11)]
    assert found["selected"].tolist() == (ranks <= 2).tolist()
    assert found["b"].sort_index().tolist() == new["b"].tolist()
    assert set(found["reason_1"]) <= {"twice", "colour"}
    served = mlflow().pyfunc.load_model(str(next(home.rglob("MLmodel")).parent)).predict(new)
    pd.testing.assert_frame_equal(served, found.sort_index()[list(served)], check_index_type=False)
    assert "rank" in served
    with pytest.raises(
        lacre.StudyError, match=r"no column 'colr' to carry\. Did you mean 'colour'"
    ):
        lacre.predict(plan, new, version=1, carry=["colr"])
