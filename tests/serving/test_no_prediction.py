"""Rows for which a lookup or an expression fails, as none did in training."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.tables import table

import lacre
from lacre.records.mlflow_client import mlflow
from lacre.serving.batch import BatchPredictor
from lacre.serving.predict import predict_rows
from lacre.study.loading import load_study

TOWNS = pd.DataFrame({"town": [f"São {n}" for n in range(40)], "wealth": np.linspace(-1, 1, 40)})


def people(count, start=0):
    rows = table(count, seed=start).assign(who=range(start, start + count))
    return rows.assign(town=TOWNS["town"].sample(count, replace=True, random_state=0).array, size=2)


@pytest.fixture(scope="module")
def path(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("lookups")
    shutil.copy(empty_store, folder)
    people(1000).to_csv(folder / "people.csv", index=False)
    TOWNS.to_csv(folder / "towns.csv", index=False)
    keys = {
        "data": {"source": "people.csv", "join": [{"source": "towns.csv", "by": ["town"]}]},
        "target": "y",
        "id": "who",
        "derive": {"each": "a / size"},
        "features": {"include": ["each", "wealth", "colour"]},
        "ranking": {"top": 0.5},
        "models": ["logistic"],
        "score": {"source": "new.csv", "output": "out.parquet", "reasons": 1},
    }
    (folder / "s.yaml").write_text(json.dumps(keys))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACRE_HOME", str(folder))
        lacre.run(folder / "s.yaml")
        yield folder / "s.yaml"


def spoilt(rows):
    rows = rows.drop(columns="y")
    rows.loc[1, "town"], rows.loc[3, "size"] = "Sao 31", 0
    return rows


def test_such_rows_get_blanks_and_change_nothing_for_the_others(path):
    rows = spoilt(people(8, 1000))
    found = lacre.predict(path, rows, sort=True, reasons=1)
    assert list(found.index[-2:].sort_values()) == [1, 3]
    assert found.loc[1, "problem"] == "wealth: failed lookup for town 'Sao 31'"
    assert found.loc[3, "problem"].startswith("each: failed expression")
    blank = ["prediction", "probability_1", "rank", "reason_1", "reason_1_effect"]
    assert found.loc[[1, 3], blank].isna().all(axis=None)
    assert not found.loc[[1, 3], "selected"].any()
    others = lacre.predict(path, rows.drop([1, 3]), sort=True, reasons=1)
    pd.testing.assert_frame_equal(found[:-2], others, check_dtype=False)
    assert lacre.predict(path, rows[1:2], reasons=1)["prediction"].isna().all()


def test_a_version_that_did_not_record_its_failures_is_judged_by_its_blanks(path):
    predictor = BatchPredictor(load_study(path), None, None)
    predictor.checked.model = replace(predictor.model, never_failed=())
    found = predict_rows(predictor, spoilt(people(5, 1000)))
    assert found["prediction"].isna().tolist() == [False, True, False, True, False]


def test_the_endpoint_answers_such_a_row_with_nulls(path):
    from mlflow.pyfunc.scoring_server import invocations

    served = mlflow().pyfunc.load_model(str(next(path.parent.rglob("MLmodel")).parent))
    records = spoilt(people(4, 1000)).assign(wealth=0)[2:].to_dict("records")
    body = json.dumps({"dataframe_records": records})
    reply = invocations(body, "application/json", served, served.metadata.get_input_schema())
    good, bad = json.loads(reply.response, parse_constant=pytest.fail)["predictions"]
    assert (good["rank"], good["problem"]) == (1, None)
    assert [bad[name] for name in ("prediction", "probability_1", "rank")] == [None] * 3


def test_such_a_row_counts_towards_the_live_score_once_it_has_a_prediction(path):
    rows = people(60, 1000)
    spoilt(rows).to_csv(path.with_name("new.csv"), index=False)
    scoring = lacre.score(path)
    assert (scoring.rows, scoring.unpredicted_rows) == (60, 2)
    assert scoring.monitoring.versions[0].waiting == 58
    assert "no_prediction" in Path(scoring.report).read_text()
    assert pd.read_parquet(scoring.output)["prediction"].count() == 58

    rows.drop(columns="y").to_csv(path.with_name("new.csv"), index=False)
    lacre.score(path)
    pd.concat([people(1000), rows]).to_csv(path.with_name("people.csv"), index=False)
    assert lacre.monitor(path).versions[0].rows == 60
