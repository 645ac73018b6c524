"""The column `problem`, by every route."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import URL

import lacre
from lacre.actions.score import score_study
from lacre.records.mlflow_client import mlflow
from lacre.study.loading import load_study

GOOD = {"sqft": 1500, "garden": 20, "rooms": 3, "kind": "flat", "code": "7"}
CASES = [
    ({}, None),
    ({"garden": None}, None),
    ({"kind": "igloo"}, "kind: unseen category 'igloo'"),
    ({"sqft": "1500 sqft"}, "sqft: unreadable value '1500 sqft'"),
    ({"rooms": "three"}, "rooms: unreadable value 'three'"),
    ({"garden": "big"}, "garden: unreadable value 'big'"),
    ({"sqft": 150000}, "sqft: 150000 is far outside the training values"),
    ({"sqft": None}, "sqft: blank, which it never was in training"),
    (
        {"kind": "{hut}", "garden": 9000},
        "kind: unseen category '{hut}'; garden: 9000 is far outside the training values",
    ),
]
RECORDS = [GOOD | change for change, _ in CASES]
EXPECTED = [problem for _, problem in CASES]


def houses(count=400):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "sqft": rng.integers(500, 3000, count),
            "garden": np.where(rng.random(count) < 0.2, np.nan, rng.integers(0, 90, count)),
            "rooms": np.where(rng.random(count) < 0.2, np.nan, rng.integers(1, 7, count)),
            "kind": rng.choice(["flat", "house"], count),
        }
    )
    return rows.assign(price=rows["sqft"] / 10 + rng.normal(0, 20, count))


@pytest.fixture(scope="module")
def path(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("problems")
    shutil.copy(empty_store, folder)
    houses().to_csv(folder / "houses.csv", index=False)
    keys = {"data": {"source": "houses.csv"}, "target": "price", "models": ["linear"]}
    keys["recode"] = {"garden": {89: 88}}
    keys["derive"] = {"beds": "rooms - 1"}
    keys["features"] = {"include": ["sqft", "garden", "kind", "beds"]}
    keys["score"] = {"source": "new.csv", "output": {"connection": "db", "table": "prices"}}
    (folder / "s.yaml").write_text(json.dumps(keys))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LACRE_HOME", str(folder))
        lacre.run(folder / "s.yaml")
        yield folder / "s.yaml"


@pytest.fixture(scope="module")
def served(path):
    return mlflow().pyfunc.load_model(str(next(path.parent.rglob("MLmodel")).parent))


@pytest.fixture(scope="module")
def post(served):
    from fastapi.testclient import TestClient
    from mlflow.pyfunc.scoring_server import init

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("_MLFLOW_IS_IN_SERVING_ENVIRONMENT", "false")  # `init` sets it for good
        client = TestClient(init(served))
    return lambda records: client.post("/invocations", json={"dataframe_records": records})


def problems(rows):
    return [None if pd.isna(text) else text for text in pd.DataFrame(rows)["problem"]]


def test_each_cause_is_named_alike_by_every_route(path, served, post):
    rows = pd.DataFrame(RECORDS)
    found = lacre.predict(path, rows)
    assert problems(found) == EXPECTED
    assert found["prediction"].notna().all()
    assert problems(served.predict(rows)) == EXPECTED
    assert [post([record]).json()["predictions"][0]["problem"] for record in RECORDS] == EXPECTED

    for some in (rows[:1], rows):  # the table is made by a scoring that has no problem
        some.to_csv(path.with_name("new.csv"), index=False)
        scoring = score_study(
            load_study(path), lambda _: URL.create("sqlite", database="out.db"), f"run{len(some)}"
        )
    assert problems(lacre.predict(path, path.with_name("new.csv"))) == EXPECTED
    stored = pd.read_sql("select * from prices", f"sqlite:///{Path('out.db').resolve()}")
    assert problems(stored) == [None, *EXPECTED]
    assert "7 of 9 rows have a problem" in Path(scoring.report).read_text()


@pytest.mark.parametrize(
    ("key", "typo"), [("sqft", "sq_ft"), ("garden", "gardn"), ("kind", "Kind")]
)
def test_a_key_misspelt_in_one_record_is_named_in_that_record(path, served, post, key, typo):
    records = [GOOD, {typo if name == key else name: value for name, value in GOOD.items()}]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, records)))
    for found in (
        post(records).json()["predictions"],
        served.predict(records),
        lacre.predict(path, pd.DataFrame(records)),
        lacre.predict(path, "new.jsonl"),
    ):
        assert problems(found) == [
            None,
            f"{key}: blank, and '{typo}' looks like a misspelling of it",
        ]


def test_another_column_with_a_like_name_is_no_misspelling(path):
    rows = pd.DataFrame([GOOD, GOOD | {"garden": None}]).assign(gardener=["Ana", "Rui"])
    assert problems(lacre.predict(path, rows)) == problems(lacre.predict(path, rows[1:])) * 2


def test_the_endpoint_refuses_a_missing_column_by_name(served, post):
    reply = post([{"garden": 20, "rooms": 3, "kind": "flat"}])
    assert reply.status_code == 400
    assert "the rows lack 'sqft'" in reply.json()["message"]
    with pytest.raises(ValueError, match="lack 'sqft'"):
        served.predict(pd.DataFrame([GOOD]).drop(columns="sqft"))


def test_problems_are_told_in_the_language_of_the_study(path):
    study = load_study(path).model_copy(update={"language": "pt"})
    found = lacre.predict(study, pd.DataFrame([GOOD | {"kind": "iglu"}]))
    assert problems(found) == ["kind: categoria desconhecida 'iglu'"]
