"""Every listed learner, and some from another package, as the second release pickled them."""

import io
import tarfile

import pandas as pd
import pytest
from support.fits import predict
from support.programs import ROOT

from lacre.records.migrations.pickles import load_old

with tarfile.open(ROOT / "tests/stored/format2/estimators.tar.xz") as archive:
    FILES = {entry.name: archive.extractfile(entry).read() for entry in archive}
PICKLED = ("qda", "naive", "knn", "svm", "hist", "mlp", "xgboost", "Bagging", "Ada", "Gradient")


@pytest.mark.parametrize("name", [name[:-4] for name in FILES if name.endswith(".pkl")])
def test_it_predicts_what_it_did(name):
    rows, expected = (pd.read_csv(io.BytesIO(FILES[f"{each}.csv"])) for each in ("rows", name))
    model, needed_its_library = load_old(FILES[f"{name}.pkl"])
    found = predict(model, rows[:30])[list(expected)]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-6)
    assert needed_its_library == name.startswith(PICKLED)
