import datetime
import json
import math
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lacre import StudyError
from lacre.model import storage
from lacre.model.predictors import Constant, Outputs

FOLDER = Path("stored")


def stored(value):
    storage.write(value, FOLDER, None)
    return storage.read(FOLDER, None)


def edit(old, new):
    text = (FOLDER / "contents.json").read_text()
    assert old in text
    (FOLDER / "contents.json").write_text(text.replace(old, new))


def test_every_kind_of_value_comes_back_as_it_was():
    values = [
        [None, True, 1, 1.0, 10**30, "1", "aç\ud800", math.nan, -math.inf, b"\x00"],
        {1: (2,), "float": {"dict": []}, None: frozenset([3])},
        [np.float32(0.1), np.datetime64("2020-02"), np.empty((0, 3)), np.array(["a", "bc"])],
        [np.array(1.5), np.arange(6).reshape(2, 3).T, np.arange(12).reshape(3, 4)[::2, ::2]],
        [datetime.date(2020, 2, 29), datetime.datetime.fromisoformat("2020-01-02T03:04")],
        [pd.Timestamp("2020-01-02 03:04", tz=zone) for zone in (None, "America/Sao_Paulo")],
        [pd.Timedelta(hours=25), Outputs(3, (0, 2))],
    ]
    assert repr(stored(values)) == repr(values)
    json.loads((FOLDER / "contents.json").read_text(), parse_constant=pytest.fail)


def test_a_sparse_matrix_stays_sparse():
    found = stored(sparse.csr_array(np.eye(3, 4, 1)))
    assert (found.nnz, found.toarray().tolist()) == (3, np.eye(3, 4, 1).tolist())


@dataclass(frozen=True)
class Outside:
    pass


@pytest.mark.parametrize("value", [len, Outside(), pd.Series([1]), np.array([None])])
def test_nothing_else_is_pickled_in_silence(value):
    with pytest.raises(TypeError, match="a model cannot hold"):
        storage.write(Constant(value), FOLDER, pickle.dumps)


def test_a_record_names_no_module_and_a_field_that_it_lacks_takes_its_default():
    stored(Outputs(shift=2.0, stretch=5.0))
    assert "predictors" not in (FOLDER / "contents.json").read_text()
    edit('"stretch": 5.0, ', "")
    assert storage.read(FOLDER, None) == Outputs(shift=2.0)


@pytest.mark.parametrize(("old", "new"), [("Outputs", "Popen"), ("stretch", "later")])
def test_an_unknown_record_or_field_is_refused(old, new):
    stored(Outputs())
    edit(old, new)
    with pytest.raises(StudyError, match="from a newer Lacre"):
        storage.read(FOLDER, None)
