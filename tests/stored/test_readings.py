"""Each release's ledger keeps its rows' samples, although their cells are now read differently."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from lacre.actions.check import check_study
from lacre.study.loading import load_study


@pytest.mark.parametrize("study", ["text", "book", "spark", "survey"])
@pytest.mark.parametrize("release", ["3b86287", "c5746fd"])
def test_every_row_keeps_its_sample(home, release, study):
    with tarfile.open(Path(__file__).parent / f"readings/{release}.tar.xz") as archive:
        archive.extractall(filter="data")
    shutil.copytree("studies", home / "studies")
    check_study(load_study(Path(f"{study}.yaml")), None, None, "rows.csv")
    dealt = pd.read_csv("rows.csv").groupby("sample")["income"].apply(sorted).to_dict()
    given = json.loads(Path("samples.json").read_text())[study]
    assert dealt == {name: given[name] for name in ("train", "test")}
