"""Does what docs/tutorial.md says, block by block."""

import os
import re
import subprocess

import pandas as pd
import pytest
from support.programs import BIN, ROOT, until
from support.up import lacre_up

pytestmark = pytest.mark.services


def test_the_tutorial_goes_from_a_raw_file_to_scheduled_predictions(tmp_path):
    *blocks, last = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL
    )
    environment = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        ["bash", "-euc", "".join(blocks)], env=os.environ | environment, check=True, timeout=600
    )
    assert last.strip() == "lacre up"
    assert len(pd.read_excel(tmp_path / "guesses.xlsx")) == 344
    (written,) = (tmp_path / "predictions").glob("*.csv")
    written.unlink()
    with lacre_up(tmp_path, environment) as up:
        until(
            lambda: up.runs("sexing_score", state="success") and up.runs("sexing", state="success"),
            300,
        )
    (written,) = (tmp_path / "predictions").glob("*.csv")
    assert len(pd.read_csv(written)) == 11
