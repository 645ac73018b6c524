from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.tables import awkward, stored, study, table

import lacre
from lacre.serving.batch import BatchPredictor
from lacre.serving.predict import predict_file


def to_file(plan, data, output):
    predict_file(predictor := BatchPredictor(plan, 1, None), data, output)
    return predictor


@pytest.mark.slow
def test_a_row_gets_one_answer_alone_in_a_batch_from_a_file_and_from_pyfunc(home):
    import mlflow

    plan, rows = study(models=None), awkward()
    result = lacre.run(plan, rows)
    new = (
        awkward(6, seed=5)
        .astype({"age": "float"})
        .iloc[:, ::-1]
        .assign(extra=1)
        .set_axis(list("uvwxyz"))
    )
    new.loc["u", ["age", "colour", "born", "job"]] = [np.nan, "violet", None, None]
    batch = lacre.predict(plan, new, version=1)
    assert batch.index.tolist() == list("uvwxyz")
    assert batch.attrs["unusable"]["colour"] == 1
    new.to_csv("new.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    to_file(plan, "new.csv", "out.parquet")
    served = mlflow.pyfunc.load_model(str(next(home.rglob("MLmodel")).parent))
    alone = pd.concat([served.predict(new.iloc[[n]]) for n in range(6)])
    for other in (pd.read_parquet("out.parquet"), served.predict(new), alone):
        assert other["probability_1"].to_numpy() == pytest.approx(
            batch["probability_1"].to_numpy(), abs=1e-6
        )
    final = stored(result, "validation_predictions")
    raw = final[["a"]].merge(rows)
    assert lacre.predict(plan, raw, version=1)["probability_1"].to_numpy() == pytest.approx(
        final["probability_1"].to_numpy()
    )


def test_a_lone_row_is_read_as_the_training_file_was_spelt(home, write_study):
    rows = table(2000).assign(
        day=pd.date_range("2020-01-01", periods=2000).strftime("%d/%m/%Y"),
        a=lambda t: t["a"] * 1000,
    )
    rows.to_csv("br.csv", index=False, sep=";", decimal=",")
    path = write_study(source="br.csv", models=["logistic"])
    lacre.run(path)
    Path("one.csv").write_text("a;b;colour;day\n1.234;0;red;03/04/2020\n")
    plain = pd.DataFrame({"a": [1234], "b": 0, "colour": "red", "day": "2020-04-03"})
    spelt = plain.assign(a="1234,0", day="03/04/2020")
    assert lacre.predict(path, "one.csv").equals(lacre.predict(path, plain))
    assert lacre.predict(path, spelt).equals(lacre.predict(path, plain))
    # The training file never had a thousands dot, so outside such a file this is a decimal point.
    dotted = (lacre.predict(path, plain.assign(a=value)) for value in ("1.234", 1.234))
    assert next(dotted).equals(next(dotted))


def test_a_file_is_written_whole_in_order_with_ids_that_stay_text(home):
    plan = study(id="who")
    lacre.run(plan, table().assign(who=[f"p{n}" for n in range(400)]))
    ids = ["=1+1", "007", "{=A1}", "@x", *(f"q{n}" for n in range(120_000))]
    new = table(len(ids), seed=2).assign(who=ids)
    new.to_parquet("new.parquet")
    assert to_file(plan, "new.parquet", "out.csv").rows == len(new)
    written = pd.read_csv("out.csv", dtype={"who": str})
    assert " ".join(written) == "who prediction probability_0 probability_1 model_version problem"
    assert written["who"].tolist() == ["'=1+1", "007", "{=A1}", "'@x", *ids[4:]]
    assert written["probability_1"].to_numpy() == pytest.approx(
        lacre.predict(plan, new)["probability_1"].to_numpy()
    )
    new.head(4).to_csv("few.csv", index=False)
    to_file(plan, "few.csv", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ids[:4]]

    before = Path("out.csv").read_bytes()
    Path("cut.csv").write_text(new.to_csv(index=False) + "1,2")
    with pytest.raises(lacre.StudyError, match=f"line {len(new) + 2}"):
        to_file(plan, "cut.csv", "out.csv")
    assert Path("out.csv").read_bytes() == before
    assert not list(Path().glob(".*.csv"))
    with pytest.raises(lacre.StudyError, match="holds the data"):
        to_file(plan, "few.csv", "./few.csv")


def test_what_is_missing_is_named(home):
    with pytest.raises(lacre.StudyError, match="no model yet"):
        lacre.predict(study(), table())
    lacre.run(study(gate={"promote": "never"}), table())
    with pytest.raises(lacre.StudyError, match=r"no champion.*--version 1"):
        lacre.predict(study(), table())
    with pytest.raises(lacre.StudyError, match="no version 7"):
        lacre.predict(study(), table(), version=7)
    with pytest.raises(lacre.StudyError, match=r"lack 'colour'.*Did you mean 'color'"):
        lacre.predict(study(), table().rename(columns={"colour": "color"}), version=1)


def test_the_models_requirements_never_name_lacre(home):
    lacre.run(study(models=["lightgbm"]), table())
    names = [
        line.split("==")[0] for line in next(home.rglob("requirements.txt")).read_text().split()
    ]
    assert "lightgbm" in names
    assert not {"lacre", "apache-airflow", "catboost"} & set(names)
