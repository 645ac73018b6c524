"""Extremely randomised trees, grown in batches until the deadline."""

import time
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from lacre.learners.job import Job, Setting


def extra_trees(job: Job) -> tuple[Any, Setting]:
    forest = (ExtraTreesClassifier if job.classes else ExtraTreesRegressor)(
        n_estimators=2,
        max_features=0.5,
        min_samples_leaf=1 + job.rows // 8000,
        warm_start=True,
        random_state=job.seed,
        **({"criterion": "entropy"} if job.classes else {}),
    )
    most, start = 64 if job.watch else 96, time.perf_counter()
    while True:
        forest.fit(job.train.matrix, job.train.truth, job.train.weight)
        each = (time.perf_counter() - start) / forest.n_estimators
        more = int(
            min(
                most - forest.n_estimators, 3 * forest.n_estimators, 0.75 * job.deadline.left / each
            )
        )
        if more < 1:
            return forest, {"trees": forest.n_estimators}
        forest.n_estimators += more
