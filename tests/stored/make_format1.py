"""Made format1/project.tar.xz, project.json and surface.json. It runs only with commit 3b86287.

It is kept to show what the samples hold. Never run it with later code: see README.md.
"""

import json
import os
import shutil
import sys
import tarfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lacre.learning import choosing, planning, refitting
from lacre.learning.members import boosting, forest, network
from lacre.learning.predictors import Mixture
from surface import surface

import lacre
from lacre.actions.run import result_of
from lacre.stages import evaluate
from lacre.stages.pipeline import Order, perform
from lacre.study.loading import load_study

PROJECT = Path("/tmp/lacre-format1/project")
SPLITS = {
    "random": {},
    "group": {"by": "group", "column": "unit"},
    "time": {"by": "time", "column": "year"},
    "column": {"by": "column", "column": "part"},
    "none": {"by": "none"},
}
MANY_SEALED = {"sizes": {"train": 0.3, "test": 0.1}}
FEW = {"include": ["a", "b", "colour"]}


def small_blends_of_every_member():
    """Only sizes, weights and the winner change; what is stored, and how, is the release's own."""
    network._WIDTHS, refitting._MOST_COPIES = (8, 8), 2
    boosting._most_rounds = lambda job, limit: 40
    for name in ("ExtraTreesClassifier", "ExtraTreesRegressor"):
        setattr(forest, name, partial(getattr(forest, name), max_depth=3))
    planning._folds = lambda *sizes: (2, 2)
    choosing.fit_mixture = lambda members, *rest: Mixture(
        dict.fromkeys(members, 1 / len(members)), 1.1
    )
    evaluate.rank = lambda *given: sorted(choosing.rank(*given), key=lambda name: name != "blend")


def people(units=30, years=8):
    rng, size = np.random.default_rng(0), units * years
    words = ["school", "farm", "bank", "clinic", "shop", "court", "mill", "port"]
    rows = pd.DataFrame(
        {
            "n": range(size),
            "unit": np.tile([f"u{n}" for n in range(units)], years),
            "year": np.repeat(np.arange(2001, 2001 + years), units),
            "part": rng.choice(["train", "test", "validation"], size, p=[0.6, 0.2, 0.2]),
            "a": rng.normal(size=size).round(6),
            "b": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size).round(3)),
            "colour": rng.choice(["red", "green", "azul-céu"], size),
            "urban": rng.choice(["TRUE", "FALSE"], size),
            "born": pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 9000, size), "D"),
            "job": [" ".join(rng.choice(words, 4)) for _ in range(size)],
            "w": rng.integers(1, 4, size),
        }
    )
    latent = 2.5 * (rows["a"] + (rows["colour"] == "red")) + rng.logistic(size=size)
    return rows.assign(
        won=np.where(latent > 1.5, "sim", "não"),
        level=pd.cut(latent, [-99, -0.5, 2, 99], labels=["low", "mid", "top"]).astype(str),
        amount=np.exp(7 + latent / 4).round(2),
    )


def write(name, target="won", data=None, **keys):
    path = PROJECT / f"{name}.yaml"
    keys = {"data": data or {"source": "people.csv"}, "target": target, **keys}
    path.write_text(json.dumps(keys, indent=1))
    return path


def steps(path, run, last=None):
    """The tasks of a run, up to and including `last`."""
    study = load_study(path)
    perform("ingest", study.name, run, order=Order(study, None, None, True))
    for stage in ("clean", "split", "train", "evaluate", "validate", "register"):
        done = PROJECT / f".lacre/studies/{study.name}/runs/{run}/manifests/{last}.json"
        count = len(perform("split", study.name, run).plan.candidates) if stage == "train" else 0
        for candidate in range(count) or [None]:
            if done.exists():
                return
            perform(stage, study.name, run, candidate=candidate)


def finished_studies(rows):
    wide = {"include": ["a", "b", "colour", "urban", "born", "job", "unit"]}
    keys = {"id": "n", "threshold": "f1", "features": wide, "split": MANY_SEALED}
    result = lacre.run(path := write("blend", **keys))
    assert len(result.entry(result.winner).params) == 7
    if result.verdict.outcome != "promoted":
        lacre.promote(path, 1)

    boosters = [
        {"learner": "lightgbm", "params": {"n_estimators": 10, "min_child_samples": 5}},
        {"learner": "catboost", "params": {"iterations": 10, "depth": 3}},
        {"learner": "knn", "search": {"n_neighbors": [1, 2]}, "features": ["b"]},
    ]
    keys = {"split": SPLITS["group"], "features": FEW, "slices": "colour"}
    lacre.run(path := write("boosters", "level", models=boosters, **keys))
    lacre.promote(path, 1)

    brazilian = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "encoding": "cp1252"}
    rows.to_csv(PROJECT / "pessoas.csv", index=False, **brazilian)
    keys = {"id": ["unit", "year"], "entity": "unit", "weight": "w", "split": SPLITS["time"]}
    keys |= {"features": {"include": ["a", "colour", "born"], "lags": {"a": 1, "amount": [1, 2]}}}
    keys |= {"target_transform": "log", "refit": "all", "backtest": {"from": 2006}}
    data = {"source": "pessoas.csv"}
    lacre.run(path := write("amounts", "amount", data, models="ridge", language="pt", **keys))
    lacre.promote(path, 1)

    # Three versions, one of each verdict, with moves, looks, receipts and a scoring.
    keys = {"id": "n", "features": FEW, "score": {"source": "people.csv"}}
    keys |= {"split": {"sizes": {"train": 0.5, "test": 0.2}}}
    lacre.run(write("moves", models="logistic", **keys))
    with suppress(lacre.StudyError):
        lacre.run(write("moves", models="logistic", **keys | {"id": "absent"}))
    keys |= {"resample": {"folds": 3, "repeats": 2}}
    lacre.run(write("moves", models="lda", gate={"at_least": {"roc_auc": 0.9999}}, **keys))
    lacre.run(path := write("moves", models="naive_bayes", gate={"promote": "never"}, **keys))
    assert lacre.run(path).unchanged
    lacre.promote(path, 2, reason="to try it")
    lacre.rollback(path)
    lacre.promote(path, 3)
    lacre.score(path)


def ledgers(rows):
    """Each is dealt in two goes, so that dealing afresh would give other samples."""
    for kind, split in SPLITS.items():
        for suffix, ids in (("id", {"id": "n"}), ("plain", {})):
            name = f"{kind}_{suffix}"
            keys = {"split": split, "features": FEW, "models": "logistic", **ids}
            path = write(name, data={"source": f"{name}.csv"}, **keys)
            for run, part in (("first", rows.sample(150, random_state=1)), ("second", rows)):
                part.to_csv(PROJECT / f"{name}.csv", index=False)
                steps(path, run, "split")


def unfinished_runs():
    keys = {"id": "n", "features": FEW}
    path = write("stopped", models=["logistic", "lda"], refit="all", threshold=0.4, **keys)
    stops = [(path, task) for task in ("ingest", "split", "train-1", "evaluate", "validate")]
    keys |= {"split": MANY_SEALED}
    stops.append((write("half_trained", "level", **keys), "train-1"))
    stops.append((write("blend_of_amounts", "amount", refit="all", **keys), "evaluate"))
    for path, task in stops:
        steps(path, f"after-{task}", task)
    return stops


def main(out):
    shutil.rmtree(PROJECT.parent, ignore_errors=True)
    PROJECT.mkdir(parents=True)
    os.chdir(PROJECT)
    small_blends_of_every_member()
    rows = people()
    rows.to_csv("people.csv", index=False)
    finished_studies(rows)
    ledgers(rows)
    stops = unfinished_runs()

    expected = {"history": {}, "predictions": {}, "finished": {}}
    for name in ("blend", "boosters", "amounts", "moves"):
        history = lacre.history(f"{name}.yaml")
        expected["history"][name] = history.model_dump(mode="json")
        source = "pessoas.csv" if name == "amounts" else "people.csv"
        for each in history.versions:
            found = lacre.predict(f"{name}.yaml", source, version=each.version)
            expected["predictions"][f"{name}/{each.version}"] = found[::8].to_dict("list")

    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(out / "project.tar.xz", "w:xz", preset=9) as archive:
        archive.add(PROJECT, "project", filter=anonymous)

    for path, task in stops:
        steps(path, f"after-{task}")
        result = result_of(path.stem, f"after-{task}")
        expected["finished"][f"{path.stem}/after-{task}"] = {
            "winner": result.winner,
            "metric": result.metric,
            "test": {row.name: row.metrics[result.metric].value for row in result.leaderboard},
            "validation": result.validation.metrics[result.metric].value,
            "refit": result.refit,
        }
    (out / "project.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
    (out / "surface.json").write_text(json.dumps(surface(), indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
