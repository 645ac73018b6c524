import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from support.hidden_signals import SHOP, loans, purchases

import lacre
from lacre.runs.context import Context

pytestmark = pytest.mark.slow


def shop(events, **keys):
    events.to_csv("purchases.csv", index=False)
    Path("shop.yaml").write_text(json.dumps(SHOP | {"models": ["logistic"]} | keys))
    return "shop.yaml"


def test_a_list_of_events_becomes_a_model_that_builds_its_own_features(home):
    study = shop(purchases(), language="pt")
    result = lacre.run(study)
    assert result.verdict.outcome == "promoted"
    assert {each.name for each in result.auto_features} == set(result.features)
    assert result.auto_gain.difference.high < 0
    assert [result.auto_gain.score, result.auto_gain.score_without] == pytest.approx(
        [result.entry(name).metrics["log_loss"].value for name in ("logistic", "baseline")]
    )
    report = (Path(result.run_dir) / "report.html").read_text()
    assert "Nas linhas de teste" in report
    assert all(name in report for name in result.features)
    assert lacre.run(study).unchanged

    counts = purchases()["customer"].value_counts()
    asked = pd.DataFrame({"customer": counts.index[[0, -1]], "as_of": "2021-06-01"})
    keen, rare = (row for _, row in lacre.predict(study, asked, reasons=1).iterrows())
    assert (
        keen.filter(like="probability").iloc[-1]
        > 0.8
        > 0.4
        > rare.filter(like="probability").iloc[-1]
    )
    assert any(name in keen["reason_1"] for name in result.features)

    shop(purchases(), seed=1, features={"exclude": ["purchases.amount"]})
    assert not any("cannot" in reason for reason in lacre.run(study).verdict.reasons)


@pytest.mark.parametrize("seed", [0, 1])
def test_events_of_pure_noise_give_no_promotion(home, seed):
    events = purchases(seed, habits=False)
    noise = np.random.default_rng(seed).normal(size=(len(events), 20))
    events[[f"noise_{n}" for n in range(20)]] = noise
    assert lacre.run(shop(events)).verdict.outcome != "promoted"


def test_features_of_one_row_travel_inside_the_model(home, write_study, mlflow_client):
    study = write_study(loans(), models=["logistic"], features={"auto": True}, budget=60)
    result = lacre.run(study)
    assert "days_from_lent_to_due" in result.features
    context = Context(result.study, Path(result.run_dir).name, None)
    assert context.split.search_seconds > 0
    assert context.allowance("refit", 10) == pytest.approx(50 - context.split.search_seconds)
    assert result.auto_gain.score < result.auto_gain.score_without / 1.5
    new = pd.DataFrame({"lent": "2010-01-01", "due": ["2010-01-15", "2010-02-27"], "amount": 90.0})
    predicted = lacre.predict(study, new, version=1)
    assert predicted["prediction"].tolist() == [0, 1]
    served = mlflow.pyfunc.load_model(mlflow_client.get_model_version_download_uri("study", "1"))
    np.testing.assert_allclose(served.predict(new)["probability_1"], predicted["probability_1"])
