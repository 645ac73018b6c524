from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.tables import table

import lacre
from lacre.actions.score import score_study
from lacre.study.loading import load_study


def drifted(scoring):
    return {each.column for each in scoring.drift if each.drifted}


def test_scoring_reports_drift_and_live_scores_without_the_learned_rows(mlflow_client, write_study):
    rows, new = table(1000), table(500, seed=1).eval("b = b + 2")
    pd.concat([rows[:300], new]).to_csv("new.csv", index=False)
    score = {"source": "new.csv", "output": "out/{date}.parquet"}
    path = write_study(rows, models=["logistic"], refit="all", score=score)
    lacre.run(path)
    scoring = lacre.score(path)
    assert drifted(scoring) == {"b"}
    assert (scoring.rows, scoring.live.rows, scoring.live.learned_rows) == (800, 500, 300)
    expected = roc_auc_score(new["y"], pd.read_parquet(scoring.output)["probability_1"][300:])
    logged = mlflow_client.get_run(scoring.mlflow_run_id).data
    assert logged.metrics["live_roc_auc"] == pytest.approx(expected)
    assert logged.tags["drifted"] == "b"


def test_with_no_row_to_score_nothing_is_written(home, write_study):
    path = write_study(table(1000), models=["logistic"])
    lacre.run(path)
    assert lacre.score(path).output is None


@pytest.mark.slow
def test_renamed_parties_are_drift_and_a_random_half_is_not(real, home, write_study):
    rows = pd.read_csv(real / "domain/tse_sp_deputados_2014_2022.csv")
    half = rows.sample(frac=0.5, random_state=0)
    pairs = {
        "years": (rows.query("ano == 2014"), rows.query("ano == 2022")),
        "halves": (half, rows.drop(half.index)),
    }
    found = {}
    for name, (learned, new) in pairs.items():
        new.to_csv("new.csv", index=False)
        keys = {
            "target": "eleito",
            "id": ["ano", "pessoa"],
            "models": ["logistic"],
            "score": {"source": "new.csv"},
        }
        path = write_study(learned, name=name, **keys)
        if lacre.run(path).verdict.outcome != "promoted":
            lacre.promote(path, 1)
        found[name] = drifted(lacre.score(path))
    assert "partido" in found["years"]
    assert found["halves"] == set()


def test_no_scoring_destroys_the_predictions_of_another(home, write_study):
    def score(count, output, run):
        table(count, seed=count).to_csv("new.csv", index=False)
        path = write_study(models=["logistic"], score={"source": "new.csv", "output": output})
        return score_study(load_study(path), None, run)

    def sizes(*files):
        return [len(pd.read_csv(file)) for file in files]

    lacre.run(write_study(table(1000), models=["logistic"]))
    first, second, retried = (
        score(count, "{date}.csv", run) for count, run in [(5, "a"), (6, "b"), (7, "b")]
    )
    assert Path(first.output).name == f"{first.time[:10]}.csv"
    assert retried.output == second.output
    assert sizes(first.output, retried.output) == [5, 7]

    table(3).to_csv("latest.csv")
    first, second = score(8, "latest.csv", "c"), score(9, "latest.csv", "d")
    assert sizes("latest.csv", first.stored, second.stored, *home.rglob("replaced.csv")) == [
        9,
        8,
        9,
        3,
    ]
    assert first.stored in Path(first.report).read_text()
