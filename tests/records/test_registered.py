"""Models that other library versions made, and models whose files are damaged."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from support.fits import model_of, typed_task
from support.tables import awkward, study, table

import lacre
from lacre.model.encoder import DateParts, FillBlanks, Levels
from lacre.model.ngrams import Ngrams
from lacre.model.probes import make_probes
from lacre.records.registry import Registry


def test_a_model_of_data_survives_other_libraries_but_not_damage(home, caplog):
    rows = table(600)
    lacre.run(study(), rows)
    expected, found = lacre.predict(study(), rows), Registry("study").find(1)
    assert "tied_to" not in found.tags
    folder = Path(found.source)
    (folder / "requirements.txt").write_text("numpy==0.9")
    assert lacre.predict(study(), rows).equals(expected)
    assert "numpy" not in caplog.text

    arrays = folder / "data/lacre/model/arrays.bin"
    arrays.write_bytes(arrays.read_bytes()[:-1] + b"\x01")
    with pytest.raises(lacre.StudyError, match=r"version 1 are damaged .*arrays\.bin"):
        lacre.predict(study(), rows)
    shutil.rmtree(folder)
    with pytest.raises(lacre.StudyError, match="files of version 1 are no longer at"):
        lacre.predict(study(), rows)


def test_a_pickled_estimator_is_tied_to_its_versions(home, caplog, monkeypatch):
    rows, now = table(600), version("scikit-learn")
    lacre.run(study(models=["naive_bayes"]), rows)
    expected, found = lacre.predict(study(), rows), Registry("study").find(1)
    assert f"scikit-learn {now}" in found.tags["tied_to"]
    assert "scikit-learn" not in caplog.text
    pins, about = (Path(found.source, n) for n in ("requirements.txt", "data/lacre/model.json"))
    pins.write_text(pins.read_text().replace(f"scikit-learn=={now}", "scikit-learn==0.9"))
    assert lacre.predict(study(), rows).equals(expected)
    assert f"scikit-learn 0.9 (now {now})" in caplog.text

    chances = GaussianNB.predict_proba
    monkeypatch.setattr(GaussianNB, "predict_proba", lambda self, x: chances(self, 1.01 * x))
    with pytest.raises(lacre.StudyError, match=r"scikit-learn 0\.9 .* no longer gives the answers"):
        lacre.predict(study(), rows)
    about.write_text(json.dumps(json.loads(about.read_text()) | {"tied_to": {"python": "3.9"}}))
    with pytest.raises(lacre.StudyError, match=r"only Python 3\.9 can run"):
        lacre.predict(study(), rows)


@pytest.fixture(scope="module")
def probed():
    frame = awkward(200, "regression")
    frame["note"] = [
        f"the question of {job} was number {n} of many" for n, job in frame.job.items()
    ]
    spec, typed = typed_task(frame, "regression")
    model = model_of(spec, typed, "ridge")
    return model, typed, make_probes(model, typed)


@pytest.mark.parametrize("part", [DateParts, FillBlanks, Levels, Ngrams])
def test_the_probes_notice_a_change_in_any_kind_of_column(probed, part, monkeypatch):
    model, _typed, probes = probed
    assert probes.hold_for(model)
    transform = part.transform
    monkeypatch.setattr(part, "transform", lambda self, x: transform(self, x) * 1.05)
    assert not probes.hold_for(model)


def test_the_probes_are_nobodys_rows(probed):
    _model, typed, probes = probed
    assert not set(probes.cells["note"]) & set(typed["note"])
    assert not np.isin(probes.cells["a"], typed["a"]).any()
