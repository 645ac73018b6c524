"""Does what docs/guide/tutorial.md says, block by block."""

import pandas as pd
import pytest
from support.manual import ENVIRONMENT, blocks, follow
from support.up import lacre_up

pytestmark = pytest.mark.services


def test_the_tutorial_goes_from_a_raw_file_to_scheduled_predictions(tmp_path):
    follow("docs/guide/tutorial.md", skip=["lacre up"])
    assert blocks("docs/guide/tutorial.md", "sh")[-1] == "lacre up\n"
    (written,) = (tmp_path / "predictions").glob("*.csv")
    written.unlink()
    with lacre_up(tmp_path, ENVIRONMENT) as up:
        for dag, schedule in (("vote", "0 0 * * 0"), ("vote_score", "0 0 * * *")):
            assert up.end_of(up.trigger(dag)) == "success"
            assert schedule in up.airflow.call("GET", f"/dags/{dag}")["timetable_summary"]
    written = min((tmp_path / "predictions").glob("*.csv"))
    assert pd.read_csv(written)["selected"].sum() == 944 / 4
