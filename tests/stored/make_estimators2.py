"""Made format2/estimators.tar.xz. Run it only with the second release, commit c5746fd."""

import io
import sys
import tarfile
import warnings

import cloudpickle
import numpy as np
import pandas as pd
from sklearn import ensemble
from support.fits import model_of, typed_task

from lacre.learners.catalogue import LEARNERS, no_parameters
from lacre.learners.learner import Learner

FEW = {"n_estimators": 4}
PARAMS = {
    **dict.fromkeys(["random_forest", "extra_trees", "lightgbm", "lightgbm_extra", "xgboost"], FEW),
    "catboost": {"iterations": 4},
    "hist_gradient_boosting": {"max_iter": 4},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 20},
}


def third_party(kind):
    def build(task, params, seed):
        name = kind + ("Regressor" if task == "regression" else "Classifier")
        return getattr(ensemble, name)(random_state=seed, **FEW)

    return Learner(kind, ("multiclass", "regression"), build)


warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
rows = pd.DataFrame({"a": rng.normal(size=90), "b": rng.normal(size=90)}).round(3)
rows["colour"] = rng.choice(["red", "green", "blue"], 90)
value = rows["a"] + (rows["colour"] == "red") + rng.normal(size=90) / 2
rows.loc[::9, "b"] = None
targets = {"regression": value, "multiclass": pd.qcut(value, 3, labels=list("xyz")).astype(str)}
LEARNERS.built_in |= {k: third_party(k) for k in ("Bagging", "AdaBoost", "GradientBoosting")}
files = {"rows.csv": rows.to_csv(index=False).encode()}
for task, y in targets.items():
    spec, typed = typed_task(rows.assign(y=y), task)
    for name, learner in LEARNERS.built_in.items():
        if task in learner.tasks and learner.build is not no_parameters:
            model = model_of(spec, typed, name, **PARAMS.get(name, {}))
            files[f"{name}-{task}.pkl"] = cloudpickle.dumps(model)
            files[f"{name}-{task}.csv"] = model.predict(rows[:30]).to_csv(index=False).encode()
with tarfile.open(sys.argv[1], "w:xz") as archive:
    for name, content in files.items():
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
