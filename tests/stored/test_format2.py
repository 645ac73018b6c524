"""A whole project of the second release, unpacked in another place. README.md says what it holds."""

import json

import pandas as pd
import pytest
from stored.test_format1 import members, within
from support.programs import ROOT

import lacre

pytestmark = pytest.mark.usefixtures("project")
STORED = ROOT / "tests/stored/format2"
EXPECTED = json.loads((STORED / "project.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED["history"])
def test_history_opens_whole_and_the_champion_predicts_what_it_did(name):
    assert within(EXPECTED["history"][name], lacre.history(f"{name}.yaml").model_dump(mode="json"))
    expected = pd.DataFrame(EXPECTED["predictions"][name])
    found = lacre.predict(f"{name}.yaml", "people.csv", version=1)[::7].reset_index(drop=True)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-5)


def test_an_old_version_names_the_problems_of_its_rows():
    rows = pd.read_csv("people.csv").query("year == 2005")[:3].reset_index(drop=True)
    rows.loc[1, "colour"], rows.loc[2, "city"] = "violet", "Nowhere"
    found = lacre.predict("built.yaml", rows, version=1)
    assert found["prediction"].notna().all()  # its join also failed in training, for São 9
    assert found["problem"][0] is None
    assert "colour: unseen category 'violet'" in found["problem"][1]
    assert "size: failed lookup for city 'Nowhere'" in found["problem"][2]


@pytest.mark.parametrize("name", EXPECTED["monitor"])
def test_kept_predictions_get_the_live_score_that_they_got(name):
    (expected,) = EXPECTED["monitor"][name]["versions"]
    (found,) = lacre.monitor(f"{name}.yaml").versions
    assert found.rows == expected["rows"] == 30
    assert found.metrics[found.metric].value == pytest.approx(
        expected["metrics"][found.metric]["value"]
    )


def test_an_exploration_is_still_compared_with_its_run():
    compared = lacre.compare("built.yaml")
    assert {each.label for each in compared} >= {"first try"}
    assert len({round(each.score, 9) for each in compared}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["built", "ahead", "within", "words", "forest"])
def test_a_further_run_keeps_the_rows_and_meets_the_champion(project, name):
    runs = (project / f".lacre/studies/{name}/runs").iterdir()
    last = next(run for run in runs if (run / "verdict.json").exists())
    result = lacre.run(f"{name}.yaml")
    before, after = members(last), members(result.run_dir)
    assert all(before[sample] <= after[sample] for sample in before)
    assert (result.unchanged, result.verdict.champion_version) == (False, 1)
    assert not any("cannot" in reason for reason in result.verdict.reasons)
