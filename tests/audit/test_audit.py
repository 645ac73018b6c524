import json

import numpy as np
import pandas as pd
import pytest
from support.tables import codes, finding, panel, study, table

import lacre

RNG = np.random.default_rng(0)


def leaks(checked):
    return {name for f in checked.findings if f.code == "target_leak" for name in f.columns}


@pytest.mark.parametrize(
    ("task", "make"),
    [
        ("binary", lambda y: y),
        ("binary", lambda y: y.map({0: "lost", 1: "won"})),
        ("binary", lambda y: y * RNG.integers(1, 4, len(y))),
        ("binary", lambda y: y + RNG.random(len(y))),
        ("binary", lambda y: pd.Series(RNG.random(len(y))).where(y == 1)),
        ("multiclass", lambda y: y.map({"low": 7, "mid": 2, "top": 5})),
        ("multiclass", lambda y: y.map({"low": 0, "mid": 1, "top": 2}) + RNG.random(len(y))),
        ("multiclass", lambda y: pd.Series(RNG.random(len(y))).where(y != "mid")),
        ("regression", lambda y: y),
        ("regression", lambda y: np.exp(-y / 3)),
    ],
)
def test_a_column_that_gives_the_target_away_is_found(task, make):
    rows = table(task=task)
    rows["after"] = make(rows["y"])
    assert leaks(lacre.check(study(models=None), rows)) == {"after"}
    assert not leaks(lacre.check(study(models=None, features={"trusted": ["after"]}), rows))


def test_a_strong_column_is_questioned_but_is_no_leak():
    checked = lacre.check(study(), table(signal=6).eval("a = a + (colour == 'red')"))
    assert finding(checked, "strong_predictor").columns == ["a"]
    assert not leaks(checked)


def test_a_plain_table_raises_nothing():
    assert codes(lacre.check(study(), table(2000))) == []


@pytest.mark.parametrize(
    ("code", "rows", "keys"),
    [
        ("identifier_feature", table().assign(row_id=range(400)), {}),
        ("unique_text", table().assign(name=[f"person {n}" for n in range(400)]), {}),
        ("duplicates_across_samples", pd.concat([table(200)] * 2), {}),
        ("entity_across_samples", panel(), {"entity": "unit"}),
        ("time_ordered", panel(), {}),
        ("few_events", table(100), {}),
        ("no_validation", table(), {"split": {"sizes": {"train": 0.7, "test": 0.3}}}),
        (
            "train_test_shift",
            panel().eval("b = b + (year - 2000) / 2"),
            {"split": {"by": "time", "column": "year"}},
        ),
        ("skewed_target", table(task="regression").eval("y = exp(y)"), {"models": None}),
        ("words_in_numbers", table().assign(b=["Unknown"] * 9 + [*range(391)]), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_check_fires_with_a_remedy(code, rows, keys):
    assert finding(lacre.check(study(**keys), rows), code).remedy


def test_the_two_leaks_of_the_coups_table_are_found(real):
    checked = lacre.check(
        lacre.Study(target="pt_attempt", data={"source": str(real / "domain/ptcoups.csv")})
    )
    assert leaks(checked) == {"pt_attempt_num", "years_since_last_pt_attempt"}


def test_no_leak_is_claimed_in_the_standard_tables(real):
    for entry in json.loads((real / "bench/suite.json").read_text()):
        keys = {key: entry[key] for key in ("target", "task", "positive") if key in entry}
        features = {"exclude": entry["drop"], "categorical": entry.get("categorical", [])}
        source = {"source": str(real / "bench" / entry["file"])}
        assert not leaks(lacre.check(lacre.Study(data=source, features=features, **keys))), entry[
            "name"
        ]
