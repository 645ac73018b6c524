from pathlib import Path

import pytest
from support.tables import study, table

import lacre


def test_rollbacks_walk_back_through_the_champions_and_prune_keeps_what_they_need(home):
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
    assert lacre.predict(plan, rows)["model_version"][0] == 1
    assert len(lacre.predict(plan, rows, version=2)) == 1000
    assert lacre.run(plan, rows).unchanged
    assert lacre.run(plan, rows, force=True).validation.looks == 6
