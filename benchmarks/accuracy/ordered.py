"""Ordered classes and durations: Lacre's blend beside the usual models, on rows that none learned from.

    LACRE_TEST_DATA=... python benchmarks/accuracy/ordered.py ordinal|survival [BUDGET] [SPLITS]

The durations need scikit-survival, which also scores them.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lacre

DATA = Path(os.environ["LACRE_TEST_DATA"])
SCALES = {
    "party_id": ("small/party_id.csv.gz", "partyid", [*range(7)]),  # 7 is another party
    "wvs_poverty": (
        "small/wvs_poverty.csv.gz",
        "poverty",
        ["Too Little", "About Right", "Too Much"],
    ),
    "wine_quality": ("bench/wine_quality_white.csv", "quality", None),
}


def blend(rows: pd.DataFrame, test: np.ndarray, **keys: object) -> pd.DataFrame:
    """Its predictions for the test rows. The blend is fixed beforehand, so they choose nothing."""
    rows = rows.assign(row=range(len(rows)), part=np.where(test, "test", "train"))
    study = lacre.Study(id="row", split={"by": "column", "column": "part"}, **keys)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LACRE_HOME"] = home
        found = pd.read_parquet(
            Path(lacre.explore(study, rows).run_dir, "test_predictions.parquet")
        )
    return found[found["candidate"] == "blend"].sort_values("row")


def matrix(features: pd.DataFrame, test: np.ndarray) -> np.ndarray:
    numbers = pd.get_dummies(features, drop_first=True, dtype=float)
    numbers = numbers.fillna(numbers[~test].median()).loc[:, numbers[~test].std() > 0]
    return ((numbers - numbers[~test].mean()) / numbers[~test].std()).to_numpy()


def held_out(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(rows) < 0.3 * rows


def ordinal(name: str, budget: float, seed: int) -> dict[str, float]:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    file, target, classes = SCALES[name]
    rows = pd.read_csv(DATA / file)
    classes = classes or sorted(rows[target].unique().tolist())
    rows = rows[rows[target].isin(classes)].reset_index(drop=True)
    test = held_out(len(rows), seed)
    codes, x = rows[target].map(classes.index).to_numpy(), matrix(rows.drop(columns=target), test)
    logit = OrderedModel(codes[~test], x[~test], distr="logit").fit(method="bfgs", disp=False)
    keys, columns = {"target": target, "budget": budget}, [f"probability_{c}" for c in classes]
    chances = {
        "lacre": blend(rows, test, classes=classes, **keys)[columns].to_numpy(),
        "ordered logit": logit.predict(x[test]),
        "multiclass": blend(rows, test, task="multiclass", **keys)[columns].to_numpy(),
    }
    below = codes[test, None] <= np.arange(len(classes) - 1)
    return {who: ((p.cumsum(axis=1)[:, :-1] - below) ** 2).mean() for who, p in chances.items()}


def survival(name: str, budget: float, seed: int) -> dict[str, float]:
    from sksurv import datasets
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.metrics import integrated_brier_score
    from sksurv.util import Surv

    if name == "leaders":
        table = pd.read_csv(DATA / "events/leader_spells.csv")
        features = table[["un_region_name", "democracy", "regime", "start_year"]]
        y = Surv.from_arrays(table["observed"] == 1, table["duration"])
    else:
        features, y = getattr(datasets, f"load_{name}")()
    ended, duration = (y[field] for field in y.dtype.names)
    test = held_out(len(y), seed)
    x, rows = matrix(features, test), features.assign(duration=duration, ended=ended)
    ours = blend(rows, test, target="duration", event="ended", budget=budget).filter(
        like="survival_"
    )
    times = np.array([float(column.removeprefix("survival_")) for column in ours])
    watched = times < duration[test].max()
    curves, times = {"lacre": ours.to_numpy()[:, watched]}, times[watched]
    rivals = {
        "Cox": CoxPHSurvivalAnalysis(alpha=0.1),
        "forest": RandomSurvivalForest(random_state=0),
    }
    for who, model in rivals.items():
        functions = model.fit(x[~test], y[~test]).predict_survival_function(x[test])
        curves[who] = np.array([each(times) for each in functions])
    return {who: integrated_brier_score(y, y[test], each, times) for who, each in curves.items()}


def main(task: str, budget: str = "10", splits: str = "1") -> None:
    time.perf_counter = time.process_time  # a budget of CPU seconds, however busy the machine is
    spells = ["leaders", "whas500", "gbsg2", "veterans_lung_cancer"]
    measure, names = {"ordinal": (ordinal, list(SCALES)), "survival": (survival, spells)}[task]
    found = []
    for seed in range(int(splits)):
        for name in names:
            found.append(scores := measure(name, float(budget), seed))
            print(name, seed, {who: round(float(x), 4) for who, x in scores.items()}, flush=True)
    table = pd.DataFrame(found)
    ratios = np.exp(np.log(table.rdiv(table["lacre"], axis=0)).mean())
    print("Lacre's error over each one's, in the geometric mean:", ratios.round(3).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
