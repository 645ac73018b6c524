"""`features.groups`, and an election by lists through every route."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.building import built, cells
from support.tables import stored, study

import lacre
from lacre.serving import predict

BY_YEAR = {"split": {"by": "time", "column": "year"}}
ROWS = pd.DataFrame(
    {
        "year": [2018] * 6 + [2022] * 2,
        "party": ["PT", "pt ", "PT", "PL", None, "PT", "PT", "PT"],
        "money": [10, 30, None, 5, 7, 99, 4, 4],
        "y": [1, 0, None, 1, 0, 0, 1, 0],
    }
)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("count", [2, 2, 2, 1, None, None, 2, 2]),
        ("sum", [40, 40, 40, 5, None, None, 8, 8]),
        ("mean", [20, 20, 20, 5, None, None, 4, 4]),
        ("rank", [2, 1, None, 1, None, None, 1, 1]),
        ("share", [0.25, 0.75, None, 1, None, None, 0.5, 0.5]),
    ],
)
def test_a_summary_covers_the_kept_rows_of_one_group_and_period(how, expected):
    features = {"groups": {"made": {how: "money", "per": "party"}}}
    table = built(ROWS, features=features, clean={"drop": {"money": 99}}, **BY_YEAR)
    assert cells(table.rows["made"]) == expected


@pytest.mark.parametrize(
    ("entry", "keys", "message"),
    [
        ({"mean": "y"}, BY_YEAR, "'y' tells the target"),
        ({"count": "money", "per": "y"}, BY_YEAR, "'y' tells the target"),
        ({"sum": "twice"}, {"derive": {"twice": "2 * y"}, **BY_YEAR}, "'twice' tells the target"),
        ({"sum": "money"}, {"derive": {"z": "money > 6"}, "target": "z", **BY_YEAR}, "'money' tel"),
        ({"sum": "party"}, BY_YEAR, "sum needs numbers"),
        ({"sum": "money", "per": "party"}, {}, "by: group, column: party"),
    ],
)
def test_what_would_leak_or_cannot_be_summed_is_refused(entry, keys, message):
    with pytest.raises(lacre.StudyError, match=message):
        cells(built(ROWS, features={"groups": {"made": entry}}, **keys).rows["made"])


@pytest.mark.slow
def test_an_election_gets_one_forecast_by_every_route(mlflow_client, monkeypatch):
    import mlflow

    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(600), "year": np.repeat([2006, 2010, 2014, 2018, 2022], 120)})
    rows = rows.assign(party=rng.choice([*"abcde"], 600), money=rng.gamma(2, 5, 600).round(2))
    total = rows.groupby(["year", "party"])["money"].transform("sum")
    rows["y"] = (50 * rows["money"] + total + rng.normal(0, 40, 600)).round()
    keys = {"id": "id", "split": BY_YEAR["split"] | {"test_from": 2018, "validation_from": 2022}}
    keys["ranking"] = {"top": 12, "per": "year", "lists": "party", "rule": "dhondt"}
    keys["features"] = {"include": "money", "groups": {"purse": {"sum": "money", "per": "party"}}}
    result = lacre.run(plan := study(models=["linear"], **keys), rows)
    assert result.verdict.outcome == "promoted"

    last = rows.query("year == 2022")
    quotients = [
        (v / n, p) for p, v in last.groupby("party")["y"].sum().items() for n in range(1, 13)
    ]
    won = pd.Series([party for _, party in sorted(quotients)[-12:]]).value_counts()
    assert {each.name: each.won for each in result.lists} == won.to_dict()
    assert sum(each.expected.value for each in result.lists) == pytest.approx(12)
    assert 'id="seats"' in Path(result.run_dir, "report.html").read_text()

    new = last.drop(columns="y")
    new.to_csv("new.csv", index=False)
    whole = predict.read_chunks

    def in_pieces(*given):
        (table,) = whole(*given)
        for part in (slice(50), slice(50, None)):
            yield replace(table, rows=table.rows[part], verbatim=table.verbatim[part])

    monkeypatch.setattr(predict, "read_chunks", in_pieces)
    address = mlflow_client.get_model_version_download_uri("study", "1")
    served = mlflow.pyfunc.load_model(address).predict(new[::-1])[::-1]
    final = stored(result, "validation_predictions").sort_values("id")
    names = ["prediction", "rank", "selected", "seat_probability", "list_seats", "list_seats_high"]
    for found in (lacre.predict(plan, new), lacre.predict(plan, "new.csv"), served):
        np.testing.assert_allclose(found[names].astype(float), final[names].astype(float))

    again = lacre.run(study(models=["linear"], seed=1, **keys), rows)
    assert "cannot" not in " ".join(again.verdict.reasons)
    assert again.verdict.champion_version == 1
