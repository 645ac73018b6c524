"""Models that other library versions made, and models whose files are damaged."""

import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from support.tables import study, table

import lacre
from lacre.records.registry import Registry


def test_other_libraries_and_damaged_files_get_a_clear_message(home, caplog):
    rows = table(600)
    lacre.run(study(), rows)
    expected, now = lacre.predict(study(), rows), version("scikit-learn")
    assert Registry("study").load(1).caution is None
    folder = Path(Registry("study").find(1).source)
    pins, pickle = folder / "requirements.txt", folder / "data/lacre/model.pkl"
    whole_pins, whole_pickle = pins.read_text(), pickle.read_bytes()

    pins.write_text(whole_pins.replace(f"scikit-learn=={now}", "scikit-learn==0.9"))
    assert lacre.predict(study(), rows).equals(expected)
    assert f"scikit-learn 0.9 (now {now})" in caplog.text

    # The first cannot be unpickled; the second can, but lacks an attribute that predicting needs.
    for present, former in ((b"LogisticRegression", b"LogisticRegressiom"), (b"coef_", b"coeff")):
        pickle.write_bytes(whole_pickle.replace(present, former))
        with pytest.raises(
            lacre.StudyError, match=r"scikit-learn 0\.9 .* does not work with these"
        ):
            lacre.predict(study(), rows)

    pins.write_text(whole_pins)
    pickle.write_bytes(whole_pickle[:200])
    with pytest.raises(lacre.StudyError, match="files of version 1 are damaged"):
        lacre.predict(study(), rows)
    shutil.rmtree(folder)
    with pytest.raises(lacre.StudyError, match="files of version 1 are no longer at"):
        lacre.predict(study(), rows)
