"""One run that decides and explains, from the study to the exports."""

import logging
import shutil

import numpy as np
import pandas as pd
import pytest
from support.tables import panel, stored

import lacre

KEYS = {
    "id": ["unit", "year"],
    "split": {"by": "time", "column": "year", "test_from": 2008, "validation_from": 2010},
    "models": [
        {"name": "only_b", "learner": "logistic", "features": ["b"]},
        {"learner": "logistic", "search": {"C": [1e-9, 1]}},
    ],
    "ranking": {"top": 8, "per": "year"},
    "metric": "precision_at_top",
    "gate": {"at_least": {"recall_at_top": 0.99}},
    "backtest": {"from": 2011},
    "slices": ["colour"],
    "effects": "y ~ a + colour",
    "learning_curve": True,
}


@pytest.mark.slow
def test_a_ranking_and_its_explanations_reach_every_file(home, write_study, tmp_path, caplog):
    rows = panel(50)
    plan = write_study(rows, **KEYS)
    result = lacre.run(plan)
    for name in ("test_predictions", "backtest_predictions", "validation_predictions"):
        found = stored(result, name)
        groups = found.groupby([each for each in ("candidate", "year") if each in found])
        assert set(groups["selected"].sum()) == {8} and set(groups["rank"].max()) == {50}
    top = found.sort_values("probability_1").groupby("year").tail(8)
    assert top["selected"].all()
    final, red = result.validation.metrics, top[top.colour == "red"]
    assert final["precision_at_top"].value == pytest.approx(top.y.mean())
    assert final["recall_at_top"].value == pytest.approx(top.y.sum() / found.y.sum())
    sliced = next(each for each in result.slices if each.value == "red")
    assert sliced.metrics["recall_at_top"].value == pytest.approx(
        red.y.sum() / found.y[found.colour == "red"].sum()
    )
    assert result.verdict.outcome == "rejected" and "recall at the top" in result.verdict.reasons[0]
    assert [term.reference for term in result.effects] == [None, None, "blue", "blue"]

    again = lacre.predict(plan, rows[rows.year >= 2010][::-1], version=1, reasons=3)
    both = again.merge(found, on=["unit", "year"])
    assert both.rank_x.tolist() == both.rank_y.tolist()
    average = lacre.predict(plan, rows[rows.year < 2010], version=1).probability_1.mean()
    np.testing.assert_allclose(
        again.filter(like="_effect").sum(axis=1), again.probability_1 - average
    )

    with caplog.at_level(logging.INFO):
        written = {path.name for path in lacre.export(plan, tmp_path / "out")}
    assert not [each for each in caplog.records if each.name.startswith("fontTools")]
    assert {"gains.pdf", "effect_1.pdf", "learning_curve.pdf", "effects.tex"} <= written
    table = pd.read_csv(tmp_path / "out/ranking.csv")
    assert table["Hits"].tolist() == top.groupby("year").y.sum().tolist()
    heads = list(pd.read_csv(tmp_path / "out/coefficients.csv"))
    assert heads == ["Term", "logistic: logit(y = 1)", "only_b: logit(y = 1)"]

    shutil.copy(tmp_path / "study.csv", tmp_path / "effects.csv")
    with pytest.raises(lacre.StudyError, match="holds the data"):
        lacre.export(write_study(source="effects.csv", **KEYS), tmp_path)
    assert not (tmp_path / "gains.pdf").exists()
