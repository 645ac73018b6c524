"""Made format2/project.tar.xz and project.json. It runs only with commit c5746fd.

It is kept to show what the samples hold. Never run it with later code: see README.md.
"""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import lacre
from lacre.model.predictors import Mixture
from lacre.stages import evaluate
from lacre.training import choosing, planning

PROJECT = Path("/tmp/lacre-format2/project")
BY_YEAR = {"by": "time", "column": "year", "test_from": 2005, "validation_from": 2007}
PANEL = {"id": ["unit", "year"], "entity": "unit", "split": BY_YEAR}
FEW = {"include": ["a", "b", "colour"]}
WIDE = {"include": ["a", "b", "colour", "urban", "born", "job", "unit"]}
MANY_SEALED = {"sizes": {"train": 0.3, "test": 0.1}}


def people(units=30, years=9):
    rng, size = np.random.default_rng(2), units * years
    words = ["school", "farm", "bank", "clinic", "shop", "court", "mill", "port"]
    rows = pd.DataFrame(
        {
            "n": range(size),
            "unit": np.tile([f"u{n}" for n in range(units)], years),
            "city": np.tile([f"São {n % 10}" for n in range(units)], years),
            "year": np.repeat(np.arange(2001, 2001 + years), units),
            "a": rng.normal(size=size).round(6),
            "b": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size).round(3)),
            "colour": rng.choice(["red", "green", "azul-céu"], size),
            "urban": rng.choice(["TRUE", "FALSE"], size),
            "born": pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 9000, size), "D"),
            "job": [" ".join(rng.choice(words, 4)) for _ in range(size)],
        }
    )
    latent = 2.5 * (rows["a"] + (rows["colour"] == "red")) + rng.logistic(size=size)
    latent += 2 * rows["job"].str.contains("farm") - 1
    return rows.assign(
        voted=pd.to_datetime(rows["year"].astype(str) + "-10-01"),
        won=np.where(latent > 1.5, "sim", "não"),
        level=pd.cut(latent, [-99, -0.5, 2, 99], labels=["low", "mid", "top"]).astype(str),
        amount=np.exp(7 + latent / 4).round(2),
    )


def write(name, target="won", data=None, **keys):
    path = PROJECT / f"{name}.yaml"
    keys = {"data": {"source": "people.csv", **(data or {})}, "target": target, **keys}
    path.write_text(json.dumps(keys, indent=1))
    return path


def crown(path):
    result = lacre.run(path)
    if result.verdict.outcome != "promoted":
        lacre.promote(path, result.model_version)
    return result


def default_blends():
    """The release's own portfolio, on few rows and with two folds so that the files stay small."""
    keys = {"id": "n", "split": MANY_SEALED}
    planning._folds = lambda *sizes: (2, 2)

    def blend_first(*given):
        return sorted(choosing.rank(*given), key=lambda name: name != "blend")

    def equal_weights(members, *rest):
        return Mixture(dict.fromkeys(members, 1 / len(members)), 1.1)

    with patch.object(evaluate, "rank", blend_first):
        crown(write("classes", "level", features=FEW, **keys))
        crown(write("amounts", "amount", features=FEW, **keys))
        with patch.object(choosing, "fit_mixture", equal_weights):
            crown(write("blend", features=WIDE, threshold="f1", **keys))


def built_tables(rows):
    pd.DataFrame({"name": [f"são {n}" for n in range(9)], "size": range(100, 1000, 100)}).to_csv(
        "cities.csv", index=False
    )
    days = pd.date_range("2000-01-15", "2010-01-01", freq="5MS")
    pd.DataFrame({"taken": days, "mood": np.sin(np.arange(len(days)))}).to_csv(
        "polls.csv", index=False
    )
    joins = [
        {"source": "cities.csv", "by": {"city": "name"}},
        {"source": "polls.csv", "as_of": {"voted": "taken"}},
    ]
    features = {
        "include": ["a", "colour", "age", "per_head", "size", "mood"],
        "lags": {"a": 1},
        "history": {
            "wins": {"sum": "won"},
            "since_win": {"since": "won"},
            "colour_record": {"mean": "won", "over": 2, "per": "colour"},
        },
    }
    keys = {
        "recode": {"colour": {"green": "verde"}},
        "derive": {"age": "date_sub('year', born, voted)", "per_head": "b / size"},
        "ranking": {"top": 5, "per": "year"},
        "score": {"carry": "city", "reasons": 2},
        "features": features,
        "models": "logistic",
        **PANEL,
    }
    # The last year's outcomes arrive after it has been scored.
    rows.assign(won=rows["won"].where(rows["year"] < 2009)).to_csv("open.csv", index=False)
    path = write("built", data={"source": "open.csv", "join": joins}, **keys)
    lacre.explore(path, label="first try")
    crown(path)
    lacre.score(path)
    rows.to_csv("open.csv", index=False)

    features = {"include": ["a"], "lags": {"amount": 1}, "history": {"top": {"max": "amount"}}}
    keys = {"forecast": {"ahead": 1}, "features": features, "score": {}, "models": "ridge", **PANEL}
    rows[rows["year"] < 2009].to_csv("growing.csv", index=False)
    crown(path := write("ahead", "amount", {"source": "growing.csv"}, **keys))
    lacre.score(path)
    rows.to_csv("growing.csv", index=False)

    features = {"include": ["a"], "history": {"city_wins": {"sum": "won", "per": "city"}}}
    crown(write("within", forecast={"within": 1}, features=features, models="logistic", **PANEL))


def listed_models():
    keys = {"features": {"include": ["a", "job"]}, "split": MANY_SEALED, "refit": "all"}
    crown(write("words", models="logistic", **keys))
    forest = {"learner": "random_forest", "params": {"n_estimators": 5}}
    keys = {"features": FEW, "split": {"by": "group", "column": "unit"}}
    crown(write("forest", "amount", models=forest, target_transform="log", **keys))


def main(out):
    shutil.rmtree(PROJECT.parent, ignore_errors=True)
    PROJECT.mkdir(parents=True)
    os.chdir(PROJECT)
    rows = people()
    rows.to_csv("people.csv", index=False)
    built_tables(rows)
    listed_models()
    default_blends()

    expected = {"history": {}, "predictions": {}, "monitor": {}}
    for path in sorted(PROJECT.glob("*.yaml")):
        expected["history"][path.stem] = lacre.history(path).model_dump(mode="json")
        expected["predictions"][path.stem] = lacre.predict(path, "people.csv")[::7].to_dict("list")
    for name in ("built", "ahead"):
        expected["monitor"][name] = lacre.monitor(f"{name}.yaml").model_dump(mode="json")

    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(out / "project.tar.xz", "w:xz", preset=9) as archive:
        archive.add(PROJECT, "project", filter=anonymous)
    (out / "project.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
