import os
import shutil
import time
from pathlib import Path

import pytest
from support.tables import study, table

import lacre
from lacre.stages import RunRequest, perform

ROWS = table(600)


def ingest(run):
    return perform("ingest", "study", run, request=RunRequest(study(), None, ROWS, True))


def test_an_unfinished_run_goes_by_when_it_last_wrote_and_not_by_its_name(home):
    under_way, abandoned = "20200101T000000-aaaaaa", "20990101T000000-bbbbbb"
    for run in (under_way, abandoned):
        ingest(run)
    month_ago = time.time() - 30 * 86_400
    for path in (home / "studies/study/runs" / abandoned).rglob("*"):
        os.utime(path, (month_ago, month_ago))
    assert lacre.prune(study(), 1) == [abandoned]
    perform("clean", "study", under_way)
    with pytest.raises(lacre.StudyError, match="was pruned"):
        ingest(abandoned)


@pytest.mark.slow
def test_a_pruned_run_cannot_be_cleared_and_the_last_exploration_stays(home):
    folders = [Path(lacre.run(study(), ROWS, force=True).run_dir) for _ in range(3)]
    explored = [Path(lacre.explore(study(models=m), ROWS).run_dir) for m in ("lda", "ridge")]
    assert set(lacre.prune(study(), 1)) == {folders[1].name, explored[0].name}
    shutil.rmtree(folders[2])  # as the first release's prune left it, with no mark
    before = lacre.history(study())
    for folder in folders[1:]:
        with pytest.raises(lacre.StudyError, match="Trigger a new run"):
            ingest(folder.name)
        with pytest.raises(lacre.StudyError, match="Trigger a new run"):
            perform("register", "study", folder.name)
    assert lacre.history(study()) == before
