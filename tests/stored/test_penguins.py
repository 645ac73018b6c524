"""What format 1 stored opens in this release. tests/stored/README.md says how it was made."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from support.programs import ROOT

import lacre
from lacre.records.ledger_store import read_ledger
from lacre.records.registered import open_registered
from lacre.records.run_folder import RunFolder
from lacre.records.study_store import StudyStore
from lacre.runs.manifests import TrainManifest

STORED = ROOT / "tests/stored/format1"
STUDY = STORED / "penguins.yaml"


@pytest.fixture
def store(home):
    shutil.copytree(STORED / "penguins", home / "studies/penguins")
    return StudyStore("penguins")


def test_the_run_folder_opens_and_exports(store, tmp_path):
    result = RunFolder(store, store.latest().run).result()
    assert (
        result.model_dump(mode="json").items()
        >= json.loads((STORED / "expected.json").read_text()).items()
    )
    assert tmp_path / "out/leaderboard.tex" in lacre.export(STUDY, tmp_path / "out")


def test_the_ledger_still_recognises_every_row(store, home):
    before = pd.read_parquet(f"{store.runs / store.latest().run}/validation.parquet")
    rows = pd.read_csv(ROOT / "src/lacre/examples/data/penguins.csv", keep_default_na=False).iloc[
        ::-1
    ]
    result = lacre.run(
        lacre.Study(name="penguins", target="species", models=["lda"], data={"missing": "NA"}), rows
    )
    after = pd.read_parquet(f"{result.run_dir}/validation.parquet")
    assert after.iloc[::-1].reset_index(drop=True).equals(before)
    assert result.validation.looks == 2


def test_the_model_predicts_what_it_did(store):
    final = pd.read_parquet(f"{store.runs / store.latest().run}/validation_predictions.parquet")
    model = open_registered(STORED / "model", 1).model
    found = model.predictions(model.typed(final)[0])
    pd.testing.assert_frame_equal(found, final[list(found)], atol=1e-5)


def test_every_member_of_the_portfolio_predicts_what_it_did(store):
    folder = RunFolder(store, store.latest().run)
    stored = dict(list(folder.table("test_predictions.parquet").groupby("candidate")))
    model = open_registered(STORED / "model", 1).model
    for number in range(8):
        done = folder.manifest(f"train-{number}", TrainManifest)
        member = replace(model, predictor=folder.unpickle(done.file).predictor)
        rows = stored[done.name].reset_index(drop=True)
        found = member.predictions(member.typed(rows)[0])
        pd.testing.assert_frame_equal(found, rows[list(found)], atol=1e-5)


def test_a_newer_format_is_refused(store, home, tmp_path):
    from lacre.records.ledger_store import extend_ledger

    def make_newer(path):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))

    shutil.copytree(STORED / "model", tmp_path / "model")
    make_newer(tmp_path / "model/model.json")
    make_newer(next(home.rglob("result.json")))
    number, ledger = read_ledger(store)
    extend_ledger(
        store, number, type(ledger)(ledger.terms.model_copy(update={"format": 99}), ledger.entries)
    )
    for attempt in (
        lambda: open_registered(tmp_path / "model", 1),
        lambda: lacre.export(STUDY, "out"),
        lambda: read_ledger(store),
    ):
        with pytest.raises(lacre.StudyError, match="format 99, from a newer Lacre"):
            attempt()
