"""Explore freely, run once."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss
from support.programs import lacre as command
from support.tables import codes, numbers, stored, study, table

import lacre


def test_an_exploration_opens_no_validation_row_and_registers_nothing(home, mlflow_client):
    rows = table()
    found = lacre.explore(study(), rows, label="first <try>")
    fields = json.loads(found.model_dump_json())
    assert [fields[name] for name in ("validation", "verdict", "model_version")] == [None] * 3
    assert not (home / "studies/study/looks").exists()
    assert not Path(found.run_dir, "validation_predictions.parquet").exists()
    assert lacre.history(study()).versions == []
    run = mlflow_client.get_run(found.mlflow_run_id)
    assert (run.info.status, run.data.tags["verdict"]) == ("FINISHED", "exploration")
    page = Path(found.run_dir, "report.html").read_text()
    assert "Exploration: no verdict" in page
    assert "first &lt;try&gt;" in page

    result = lacre.run(study(), rows)
    assert (result.unchanged, result.model_version, result.validation.looks) == (False, 1, 1)
    fits = [
        {p.name for p in Path(each.run_dir).glob("work/candidate-*")} for each in (found, result)
    ]
    assert fits[0] == fits[1] != set()
    afresh = lacre.run(study(), rows, force=True)
    assert {p.name for p in Path(afresh.run_dir).glob("work/candidate-*")}.isdisjoint(fits[0])
    assert numbers(afresh) == numbers(result)


def test_compare_puts_the_best_first_on_the_rows_that_all_share(home, write_study):
    rows = table(1200).assign(code=range(1200))
    weak = write_study(rows.head(1000), id="code", models=["logistic"], features={"include": ["b"]})
    first = lacre.explore(weak, label="weak")
    path = write_study(rows, id="code", models=["logistic"])
    second = lacre.run(path)
    best, worst = lacre.compare(path)
    assert (best.label, worst.label) == ("v1", "weak")
    assert worst.changes["features.include"] == ["b"]
    assert set(worst.changes) == {"features.include", "data"}

    shared = stored(first, "test")["code"]
    for row, result in ((worst, first), (best, second)):
        scored = stored(result, "test_predictions").query("candidate == @result.winner")
        scored = scored[scored["code"].isin(shared)]
        assert row.rows == len(scored) == 200
        assert row.score == pytest.approx(log_loss(scored["y"], scored["probability_1"]))
    assert worst.difference.value == pytest.approx(worst.score - best.score)
    assert 0 < worst.difference.low < worst.difference.value < worst.difference.high

    assert [row.label for row in lacre.compare(path, "weak")] == ["weak"]
    with pytest.raises(lacre.StudyError, match="Did you mean 'weak'"):
        lacre.compare(path, "week")
    printed = json.loads(command("compare", path, "--json").stdout)
    assert {"run", "label", "score", "difference", "changes"} <= set(printed[0])


def test_an_exploration_of_another_target_is_listed_without_a_score(home):
    rows = table().assign(code=range(400))
    lacre.explore(study(id="code", target="a", models=["linear"]), rows, label="other")
    lacre.explore(study(id="code"), rows, label="ours")
    scores = {row.label: row.score for row in lacre.compare(study())}
    assert scores["other"] is None
    assert scores["ours"] > 0


def test_a_renamed_study_keeps_the_deal_and_the_count_of_looks(home):
    rows = table()
    first = lacre.run(study(name="one"), rows)
    second = lacre.run(study(name="two", seed=5), rows.drop(columns="b"))
    assert "deal_taken_over" in codes(second)
    assert np.array_equal(stored(first, "validation")["a"], stored(second, "validation")["a"])
    assert second.validation.looks == 2
    assert lacre.run(study(name="one"), rows, force=True).validation.looks == 3
    shutil.rmtree(home / "studies/one")
    assert lacre.run(study(name="three"), rows).validation.looks == 3


def test_other_rows_or_another_split_take_nothing_over(home):
    rows = table().assign(code=range(400))
    lacre.explore(study(name="one", id="code"), rows)
    assert "deal_taken_over" in codes(lacre.check(study(name="two", id="code"), rows))
    strangers = table(seed=1).assign(code=range(400))
    assert "deal_taken_over" not in codes(lacre.check(study(name="two", id="code"), strangers))
    by_group = study(name="two", id="code", split={"by": "group", "column": "code"})
    assert "deal_taken_over" not in codes(lacre.check(by_group, rows))
