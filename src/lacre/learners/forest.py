"""Extremely randomised trees, grown in batches until the deadline."""

from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from lacre.learners.request import FitRequest, Setting


def extra_trees(request: FitRequest) -> tuple[Any, Setting]:
    forest = (ExtraTreesClassifier if request.classes else ExtraTreesRegressor)(
        n_estimators=2,
        max_features=0.5,
        min_samples_leaf=1 + request.rows // 8000,
        warm_start=True,
        random_state=request.seed,
        **({"criterion": "entropy"} if request.classes else {}),
    )
    most, start = 64 if request.watch else 96, request.deadline.now()
    while True:
        forest.fit(request.train.matrix, request.train.truth, request.train.weight)
        each = (request.deadline.now() - start) / forest.n_estimators
        more = int(
            min(
                most - forest.n_estimators,
                3 * forest.n_estimators,
                0.75 * request.deadline.left / each,
            )
        )
        if more < 1:
            return forest, {"trees": forest.n_estimators}
        forest.n_estimators += more
