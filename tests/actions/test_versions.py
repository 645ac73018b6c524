import json
from pathlib import Path

import pytest
from support.tables import study, table

import lacre


@pytest.mark.slow
def test_rollbacks_walk_back_through_the_champions_and_prune_keeps_what_they_need(mlflow_client):
    plan, rows = study(), table(1000)
    folders = [Path(lacre.run(plan, rows, force=True).run_dir) for _ in range(5)]
    lacre.promote(plan, 3, reason="the editor asked")
    lacre.promote(plan, 4)
    assert lacre.prune(plan, 1, dry_run=True) == [folders[1].name]
    assert folders[1].exists()
    lacre.prune(plan, 1)
    assert [folder.exists() for folder in folders] == [True, False, True, True, True]
    assert [lacre.rollback(plan).version for _ in range(2)] == [3, 1]
    with pytest.raises(lacre.StudyError, match="no earlier champion"):
        lacre.rollback(plan)
    with pytest.raises(lacre.StudyError, match="no version 9"):
        lacre.promote(plan, 9)

    history = lacre.history(plan)
    assert [version.verdict for version in history.versions] == ["promoted"] + ["held"] * 4
    assert [(move.previous, move.version) for move in history.moves] == [
        (None, 1),
        (1, 3),
        (3, 4),
        (4, 3),
        (3, 1),
    ]
    assert history.moves[1].reason == "the editor asked"
    for version, headline in ((1, "The champion since"), (3, "No longer"), (4, "No longer")):
        found = mlflow_client.get_model_version("study", str(version))
        note = mlflow_client.get_run(found.run_id).data.tags["mlflow.note.content"]
        for page in (found.description, note):
            assert (page.startswith(f"**{headline}"), page.count("**")) == (True, 2)
    assert lacre.predict(plan, rows)["model_version"][0] == 1
    assert len(lacre.predict(plan, rows, version=2)) == 1000
    assert lacre.run(plan, rows).unchanged
    assert lacre.run(plan, rows, force=True).validation.looks == 6


@pytest.mark.parametrize("format_1", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_moves_of_a_deleted_model_say_nothing_of_one_made_again(mlflow_client, home, format_1):
    rows, eager = table(600), study(gate={"promote": "not_worse"})
    for _ in range(2):
        lacre.run(eager, rows, force=True)
    lacre.rollback(eager)
    mlflow_client.delete_registered_model("study")
    (home / "studies/study/moves/00000003.done").unlink()  # as if that move had been cut short
    assert lacre.run(study(gate={"at_least": {"roc_auc": 1}}), rows).verdict.outcome == "rejected"
    assert lacre.history(eager).champion is None
    assert lacre.run(eager, rows).model_version == 2
    for path in (home / "studies/study/moves").glob("*.json") if format_1 else []:
        move = json.loads(path.read_text())
        path.write_text(json.dumps({key: move[key] for key in move if key != "model_created"}))
    with pytest.raises(lacre.StudyError, match="no earlier champion"):
        lacre.rollback(eager)
    history = lacre.history(eager)
    assert (history.champion, len(history.moves), history.deleted_moves) == (2, 4, 3)


def test_predicting_completes_a_first_promotion_that_was_cut_short(mlflow_client, home):
    rows = table(600)
    lacre.run(study(), rows)
    mlflow_client.delete_registered_model_alias("study", "champion")
    (home / "studies/study/moves/00000001.done").unlink()
    assert lacre.predict(study(), rows)["model_version"][0] == 1
